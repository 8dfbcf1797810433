# A catalog restarts the agent's own systemd unit, by service and by exec: no deadlock, and each report arrives.
#: systemd
#: copies contrib
#: manifest file { '/w/by-service': content => 'a' } ~> service { 'poppet': ensure => running }
#: manifest exec { '/bin/sh -c "rm /w/by-exec; systemctl restart poppet"': onlyif => '/usr/bin/test -e /w/by-exec' }
ln -s puppet /usr/local/bin/poppet; cp /tmp/contrib/init/poppet.service /etc/systemd/system/
starts() { journalctl -u poppet >/tmp/log; [[ $(grep -c 'Starting Puppet client' /tmp/log) == "$1" ]]; }
reports() { [[ $(grep -c 'Applied catalog\|remaining resources' /tmp/log) == "$1" ]] && ! logged 'Error|timed out'; }
systemctl start poppet || fail "it never said that it was ready"
await 30 eval 'starts 2 && reports 2' || fail "the service resource did not restart it cleanly"
sleep 1; touch /w/by-exec; systemctl kill --kill-who main -s USR1 poppet
await 30 eval 'starts 3 && reports 4' || fail "the exec did not restart it cleanly"
systemctl reload poppet; await 30 eval 'starts 4 && reports 5' || fail "reload did not work"
systemctl -q is-active poppet && ! logged 'not sent|Could not send' || fail "the unit is down, or a report was lost"
