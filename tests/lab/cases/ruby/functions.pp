# Each Deferred function of either API is called once: before the first run's resources, and at its turn in the second.
#: modules vault
#: secret hunter2
#: before echo 'preprocess_deferred = true' >>/etc/puppet/puppet.conf
#: between sed -i '/^preprocess_deferred/s/true/false/' /etc/puppet/puppet.conf; rm /w/early /w/modern /w/legacy
file { '/w/early': ensure => file }
file { '/w/modern': content => Deferred('vault::fetch', ['a']) }
file { '/w/legacy': content => Deferred('vault_legacy', ['b', 2]) }
file { '/w/nested': content => Deferred('join', [Deferred('vault::fetch', ['c', { fallback => [1, true, 'é'] }]), '-']) }
file { '/w/outer': content => Deferred('vault::fetch', [Deferred('sprintf', ['d%d', 4])]) }
exec { '/bin/sh -c "printenv KEY >>/w/key"': environment => Deferred('vault::export', ['KEY', Sensitive('hunter2')]) }
