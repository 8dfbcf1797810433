# `check` judges by the settings that a run would use, while the Ruby agent keeps its own defaults; and it names a key that poppet cannot use.
#: manifest if $facts['osfamily'] { file { '/w/legacy': content => '' } }
#: manifest file { '/w/key': content => 'new' } -> file { '/w/copy': content => Deferred('file', ['/w/key']) }
#: manifest service { 'puppet': ensure => state_for($facts['poppet_version']), provider => base, start => '/bin/true', stop => '/bin/true', status => '/bin/false' }
#: manifest function state_for($agent) { if $agent { 'stopped' } else { 'running' } }
echo old >/w/key
if /usr/bin/puppet --version | grep -q ^7; then other=8 side="the Ruby agent's"; else other=7 side="poppet's"; fi
setting '[agent]' "follow_puppet = $other"
checks 2 --preprocess_deferred
logged "File\[/w/legacy\]: only in $side catalog, because of the fact osfamily" || fail "the legacy fact's effect was not shown"
logged 'File\[/w/copy\]: .* before File\[/w/key\] has made what it reads' || fail "the stale Deferred was not named"
! logged 'Service\[puppet\]' || fail "the branch that hands the node over was held against it"
key=$ssl/private_keys/node.lab.test.pem; openssl ecparam -name secp521r1 -genkey -noout -out $key
checks 2
logged '^Verdict: not safe to switch: This node: poppet cannot use its certificate' || fail "the key was not named"
