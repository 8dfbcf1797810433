# The files of host, cron, ssh_authorized_key and augeas are watched too, and a repair purges nothing.
#: modules host_core cron_core sshkeys_core mailalias
#: debian puppetlabs-augeas-core
#: packages cron augeas-tools
#: manifest host { 'db.test': ip => '192.0.2.1' } cron { 'job': command => '/bin/true', minute => 1 } resources { 'mailalias': purge => true }
#: manifest ssh_authorized_key { 'me': user => 'root', type => 'ssh-rsa', key => 'AAAA' }
#: manifest augeas { 'a': context => '/files/etc/default/watched', changes => 'set KEY right' }
#: manifest host { 'late.test': ip => '192.0.2.2', target => Deferred('sprintf', ['%s', '/w/hosts']) }
install_packages cron augeas-tools
setting 'watch = true'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
echo 'stray: root' >>/etc/aliases
sed -i /db.test/d /etc/hosts 2>/dev/null || echo '127.0.0.1 localhost' >/etc/hosts
crontab -r; rm -r /root/.ssh; echo KEY=wrong >/etc/default/watched
await 30 grep -q db.test /etc/hosts || fail "the host was not repaired"
await 30 grep -qs /bin/true /var/spool/cron/crontabs/root || fail "the job was not repaired"
await 30 grep -qs AAAA /root/.ssh/authorized_keys || fail "the key was not repaired"
await 30 grep -qs right /etc/default/watched || fail "the augeas file was not repaired"
rm /w/hosts; await 30 grep -qs late.test /w/hosts || fail "the file with a Deferred path was not repaired"
grep -q stray /etc/aliases || fail "a repair purged"
