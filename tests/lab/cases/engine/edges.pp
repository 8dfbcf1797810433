#: between chmod 600 /w/audited; echo drift >/w/twice
#: before touch /w/audited
#: fails Exec[step a] 'false' returned 1
#: fails Exec[step b] 'false' returned 1
Exec { path => '/usr/bin:/bin' }
define step($fail = false) { exec { "step ${title}": command => if $fail { 'false' } else { 'true' } } }
file { '/w/twice': content => 'a', notify => Exec['told twice'] }
exec { 'told twice': command => 'true', refreshonly => true, subscribe => File['/w/twice'], loglevel => warning }
file { '/w/audited': audit => mode } ~> exec { 'touch /w/audit-seen': refreshonly => true }
step { ['a', 'b']: fail => true } -> step { 'c': } -> step { 'd': }
step { 'named': name => 'other', noop => true } ~> step { 'after noop': }
exec { 'self and refresh': command => 'true', subscribe => File['/w/twice'] } ~> exec { 'echo x >>/w/chain': refreshonly => true }
exec { 'lines': command => 'printf "a\n\nb\n\n"', logoutput => true, returns => ['0', 2], require => Exec['told twice'] }
exec { 'noop returns': command => 'true', returns => [0, 1], noop => true }
exec { 'shell array guard': command => 'true', unless => [['test', '-e', '/w/a b']] }
notify { 'hash': message => { 'a' => [1, 2], 'b' => { 'c' => 'it\'s' } } }
notify { 'array': message => [['a', 1], 'b'] }
notify { 'late': message => Deferred('$facts', ['os', 'name']) }
schedule { 'closed': range => '0:00 - 0:00:01', period => daily }
step { 'scheduled': schedule => 'closed' }
