# The OpenRC script starts, reloads and stops the daemon, restarts a dead one, and `status` sees it.
#: packages openrc 8:systemd-sysv-
#: copies contrib
#: manifest file { '/w/a': content => 'a' }
for deb in "$state"/archives/{openrc_,librc1,libeinfo1_}*.deb; do dpkg-deb --fsys-tarfile $deb | tar -xC / --keep-directory-symlink --exclude './etc/init.d/*' --exclude './etc/runlevels/*/*'; done
ldconfig; mkdir -p /run/openrc; echo default >/run/openrc/softlevel
cp /usr/local/bin/{puppet,poppet}; install /tmp/contrib/init/poppet.openrc /etc/init.d/poppet
mkdir -p /etc/conf.d; echo 'POPPET_OPTIONS="--logdest /tmp/log"' >/etc/conf.d/poppet
rc-update -u
pidfile=$(poppet agent --configprint pidfile)
# started COUNT: the daemon has started that many times, and its pid is now in $pid
started() { [[ $(grep -c 'Starting Puppet client' /tmp/log) == "$1" ]] && pid=$(cat $pidfile) && ! gone $pid; }
rc-service poppet start && await 30 started 1 && await 60 logged 'Applied catalog' || fail "it did not start"
first=$pid
[[ $(poppet status) == *"the daemon is process $pid"* ]] || fail "status does not see it"
rc-service poppet reload && await 30 started 2 && [[ $pid == "$first" ]] || fail "it did not reload"
rc-service poppet stop && gone $pid || fail "it did not stop"
rc-service poppet start && await 30 started 3 || fail "it did not start again"
kill -9 $pid; await 10 test ! -e /proc/$pid
rc-service poppet restart >>/tmp/log 2>&1 && await 30 started 4 || fail "it did not restart after KILL"
