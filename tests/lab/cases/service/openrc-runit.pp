#: packages openrc 8:systemd-sysv-
#: packages runit
#: before for deb in $debs/../archives/{openrc_,librc1,libeinfo1_,runit_}*.deb; do dpkg-deb --fsys-tarfile $deb | tar -xC / --keep-directory-symlink --exclude ./etc/runit --exclude ./etc/service --exclude ./etc/sv --exclude './etc/init.d/*' --exclude './etc/runlevels/*/*' --exclude ./usr/share; done; ldconfig
#: before mv /sbin/rc-update /w/rc-update; mkdir -p /run/openrc /etc/service /etc/sv; echo default >/run/openrc/softlevel
#: before for n in on off; do printf '#!/sbin/openrc-run\nstart() { echo start $RC_SVCNAME >>/w/calls; }\nstop() { echo stop $RC_SVCNAME >>/w/calls; }\n' >/etc/init.d/rc-$n; chmod +x /etc/init.d/rc-$n; done
#: before /w/rc-update add rc-off default; /w/rc-update -u; rc-service rc-off start
#: before for d in /etc/sv/sv-on /w/sv/sv-off; do mkdir -p $d; printf '#!/bin/sh\necho start >>starts\nexec sleep 999\n' >$d/run; chmod +x $d/run; done
#: before ln -s /w/sv/sv-off /etc/service/; setsid -f runsvdir /etc/service; until test -e /w/sv/sv-off/starts; do sleep 0.1; done
#: before setsid -f sh -c 'until test -e /etc/service/sv-on; do sleep 0.1; done; sleep 2; exec runsv /etc/service/sv-on' # Ruby gives runsvdir five seconds, and it may take six
#: between echo drift >/w/conf; rc-update del rc-on
#: inspect sleep 0.5; for n in on off; do rc-service rc-$n status || :; done; sv status /etc/sv/sv-on | cut -d: -f1; cat /etc/sv/sv-on/starts
#: ignore */supervise* */starts
# The first service waits for its provider's tool, which a later resource installs.
#: fails Service[sv-none] sv-none.*does not exist
service { 'rc-off': ensure => stopped, enable => false, provider => openrc }
file { '/usr/sbin/rc-update': ensure => link, target => '/w/rc-update' }
-> file { '/w/conf': content => "x\n" }
~> service { 'rc-on': ensure => running, enable => true, hasrestart => true, provider => openrc, require => Service['rc-off'] }
service { 'sv-on': ensure => running, enable => true, provider => runit, subscribe => File['/w/conf'] }
service { 'sv-off': ensure => stopped, enable => false, provider => runit, path => '/w/sv' }
service { 'sv-none': ensure => stopped, provider => runit }
