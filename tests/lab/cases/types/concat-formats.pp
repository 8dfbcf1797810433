#: modules stdlib concat fixtures
# Left to a resource's turn, a Deferred reaches Ruby's concat unresolved, and its address is written.
#: before echo 'preprocess_deferred = true' >>/etc/puppet/puppet.conf
#: before echo old | tee /w/gone /w/kept /w/checked >/w/backed; echo local >/tmp/local
#: fails File[/w/checked] /bin/false .* returned 1
$one = { 'b' => { 'list' => [1, 'two', { 'k' => undef }], 'e' => {}, 'l' => [] }, 'same' => 1.5, 'clash' => 'first', 'texts' => [
  '', 'y', 'No', '1.10', '010', '08', '1,000', '12:30', '2020-01-02', '1.2.3', '/path', 'a: b', "it's #1", '"q"', 'é', "tab\t", "one\ntwo\n", "end\n", ' pad',
  join(range(1000, 1030), ' '), "/${join(range(1000, 1030), ' ')}", [[1], []]] }
$two = { 'b' => { 'list' => ['two', 3], 'n' => true }, 'same' => 1.5, 'clash' => 'second' }
['yaml', 'json', 'json-pretty', 'json-array', 'json-array-pretty'].each |$format| {
  concat { "/w/${format}": format => $format, force => true }
  concat::fragment { "${format} 1": target => "/w/${format}", content => to_json($one) }
  concat::fragment { "${format} 2": target => "/w/${format}", content => to_json($two) }
}
concat { '/w/gone': ensure => absent }
concat { '/w/empty': owner => 'daemon', group => 'daemon', mode => '0600' }
concat { '/w/kept': replace => false, warn => '# mine' }
concat { '/w/checked': validate_cmd => '/bin/false %', warn => true } -> notify { 'skipped': }
concat { '/w/backed': backup => '.bak', warn => true, show_diff => false }
concat { '/w/noop': noop => true }
concat::fragment { 'orphan': target => '/w/nowhere', content => 'x' }
concat_file { 'bare': path => '/w/made/bare', tag => 'mine' }
file { '/w/made': ensure => directory }
concat_fragment { '10': tag => 'mine', source => ['puppet:///modules/fixtures/none', 'puppet:///modules/fixtures/motd', '/tmp/local'] }
concat_fragment { '9': target => 'bare', source => ['/tmp/none', '/tmp/local'] }
concat_fragment { 'early': target => '/w/made/bare', content => "early\n", order => '009' }
file { '/w/twin': ensure => file, mode => '0604' }
concat_file { '/w/twin': mode => '0600' }
concat_fragment { 'twin': target => '/w/twin', content => Deferred('join', [['a', 'b'], '-']) }
