# With BusyBox alone it manages a user, a service and a crontab.
#: busybox
#: modules cron_core
#: manifest group { 'ops': ensure => present }
#: manifest user { 'app': ensure => present, gid => 'ops', home => '/home/app', shell => '/bin/sh' }
#: manifest service { 'app': ensure => running }
#: manifest cron { 'tidy': command => '/bin/true', user => 'app', minute => 5 }
r=/w/root; mkdir -p $r/{bin,etc/init.d,proc,dev,home,var/spool/cron/crontabs}; mount -t proc proc $r/proc; touch $r/dev/null; mount --bind /dev/null $r/dev/null
cp /tmp/busybox /usr/local/bin/puppet $r/bin/; chroot $r /bin/busybox --install -s /bin
echo '127.0.0.1 puppet' >$r/etc/hosts; echo 'root:x:0:0::/:/bin/sh' >$r/etc/passwd; echo 'root:x:0:' >$r/etc/group
printf '#!/bin/sh\ncase $1 in start) touch /up;; status) test -e /up;; esac\n' >$r/etc/init.d/app; chmod +x $r/etc/init.d/app
name=new-$RANDOM$RANDOM.lab.test
small() { chroot $r /bin/puppet agent --test --certname $name --environment $environment >>/tmp/log 2>&1; [[ $? == "$1" ]]; }
small 2 && [[ -e $r/up ]] && grep -q ^ops: $r/etc/group && grep -q ^app: $r/etc/passwd && grep -q '^5 .*/bin/true' $r/var/spool/cron/crontabs/app || fail "the first run failed"
small 0 || fail "the second run was not clean"
