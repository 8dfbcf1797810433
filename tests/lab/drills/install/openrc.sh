# The OpenRC script starts, reloads and stops the daemon, restarts a dead one, and `status` sees it.
#: packages openrc
#: copies contrib
#: manifest file { '/w/a': content => 'a' }
for p in openrc librc1 libeinfo1; do dpkg-deb --fsys-tarfile $state/archives/${p}_*.deb | tar -xC / --keep-directory-symlink --exclude './etc/init.d/*' --exclude './etc/runlevels/*/*'; done
ldconfig; mkdir -p /run/openrc; echo default >/run/openrc/softlevel
cp /usr/local/bin/{puppet,poppet}; install /tmp/contrib/init/poppet.openrc /etc/init.d/poppet
mkdir -p /etc/conf.d; echo 'POPPET_OPTIONS="--logdest /tmp/log"' >/etc/conf.d/poppet
rc-update -u
rc-service poppet start && await 30 logged 'Applied catalog' || fail "it did not start"
! poppet status | grep -q 'no daemon' || fail "status does not see it"
rc-service poppet reload && await 10 logged 'Caught HUP' || fail "it did not reload"
rc-service poppet stop && ! pgrep -r R,S -x poppet || fail "it did not stop"
rc-service poppet start && await 30 pgrep -r R,S -x poppet || fail "it did not start again"
pkill -9 -x poppet; await 5 eval '! pgrep -r R,S -x poppet'
rc-service poppet restart >>/tmp/log 2>&1 && await 30 pgrep -r R,S -x poppet || fail "it did not restart after KILL"
