# With Puppet 8's defaults a Deferred is resolved at its resource's turn, so it sees what an earlier resource wrote.
#: only 8 Puppet 7 resolves them all before the run
#: modules stdlib concat
#: before echo old >/w/token
#: inspect cd /w; grep -r '' . | sort
function late($name) { Deferred('file', ["/w/${name}"]) }
exec { 'rotate':
  command  => 'echo new >token; printf true >yes; printf warning >level; printf /w/copy >target; printf "/bin/touch ran" >command',
  unless   => 'grep -q new token',
  cwd      => '/w',
  provider => shell,
}
-> file { '/w/copy': content => late('token') }
-> file { '/w/link': ensure => link, target => late('target') }
-> file { '/w/fetched': source => late('target') }
-> file { '/w/shown': content => 'a', noop => late('yes') }
-> notify { 'loud': name => late('yes'), loglevel => late('level') }
-> notify { 'quiet': name => late('level') }
-> exec { 'run': command => late('command'), onlyif => late('yes'), creates => '/w/in/ran', cwd => '/w/in', path => '/bin' }
Exec['rotate'] -> file_line { 'line': path => '/w/lines', line => late('level') }
# Ruby writes an object's address for a fragment whose turn is still to come.
Exec['rotate'] -> concat_fragment { 'piece': target => '/w/joined', content => late('token') } -> concat_file { '/w/joined': }
file { '/w/in': ensure => directory }
file { '/w/lines': ensure => file }
