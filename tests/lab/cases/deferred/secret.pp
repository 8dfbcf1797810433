# A Deferred that is given a Sensitive makes its parameter sensitive, so no diff shows the secret.
#: only 8 Puppet 7 shows the secret
#: secret marmalade
#: before echo old | tee /w/conf /w/nested
#: inspect cd /w; grep '' *
$bare = Deferred('unwrap', [Sensitive('marmalade')])
file { '/w/conf': content => Deferred('inline_epp', ['key=<%= $key.unwrap %>', { key => Sensitive('marmalade') }]) }
file { '/w/unwrapped': content => $bare }
file { '/w/nested': content => Deferred('join', [['a', Deferred('strip', [$bare])], '-']) }
exec { 'run': command => Deferred('sprintf', ['/bin/sh -c "echo %s >/w/ran"', $bare]), creates => '/w/ran' }
notify { 'note': message => $bare }
