# A crashed OpenRC service is started again or stopped, even if its own stop fails, and what needs it is left running.
#: packages openrc 8:systemd-sysv-
#: only 8 since Debian 12's OpenRC does not notice these crashes
#: manifest service { ['plain', 'strict']: ensure => $facts['wish'], provider => openrc }
for deb in "$state"/archives/{openrc_,librc1,libeinfo1_}*.deb; do dpkg-deb --fsys-tarfile $deb | tar -xC / --keep-directory-symlink --exclude './etc/init.d/*' --exclude './etc/runlevels/*/*'; done
ldconfig; mkdir -p /run/openrc; echo default >/run/openrc/softlevel
for n in plain strict needy; do printf '#!/sbin/openrc-run\ncommand=/bin/sleep command_args=999 command_background=yes pidfile=/run/%s.pid\n' $n >/etc/init.d/$n; chmod +x /etc/init.d/$n; done
echo 'stop() { kill $(cat $pidfile); }' >>/etc/init.d/strict; echo 'depend() { need plain; }' >>/etc/init.d/needy
rc-update -u &>/dev/null
is() { rc-service $1 status &>/dev/null; [[ $? == "$2" ]]; }
crash() { for n in plain strict; do kill -9 $(</run/$n.pid); await 20 is $n 32 || fail "$n did not crash"; done; }
export FACTER_wish=running
run 2; rc-service needy start &>/dev/null
crash; run 2; is plain 0 && is strict 0 && is needy 0 || fail "not all are running"; run 0
crash; FACTER_wish=stopped; run 2; is plain 3 && is strict 3 || fail "they were not stopped"; run 0
