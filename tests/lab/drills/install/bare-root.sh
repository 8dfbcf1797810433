# It enrols and applies a catalog with only itself and /etc/hosts: no libc, shell, /proc, /dev, /tmp or passwd file.
#: modules fixtures
#: manifest file { '/motd': source => 'puppet:///modules/fixtures/motd', owner => 'root', mode => '0600' }
#: manifest ~> exec { '/puppet --version': refreshonly => true }
mkdir -p /w/root/etc; cp /usr/local/bin/puppet /w/root/; echo '127.0.0.1 puppet' >/w/root/etc/hosts
name=new-$RANDOM$RANDOM.lab.test
bare() { chroot /w/root /puppet agent --test --certname $name --environment $environment >>/tmp/log 2>&1; [[ $? == "$1" ]]; }
bare 2 && [[ -s /w/root/motd && $(stat -c %a /w/root/motd) == 600 ]] && logged "Triggered 'refresh'" || fail "the first run failed"
bare 0 && ! logged '^Warning' || fail "the second run was not clean"
