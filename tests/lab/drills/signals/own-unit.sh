# A catalog restarts the agent's own systemd unit, by service and by exec: no deadlock, and each report arrives.
#: systemd
#: copies contrib
#: manifest exec { 'each run waits for a go': command => '/bin/false', unless => '/bin/sh -c "until rm /tmp/go; do sleep 0.2; done"' }
#: manifest file { '/w/by-service': content => 'a' } ~> service { 'poppet': ensure => running }
#: manifest exec { 'restart': command => '/bin/sh -c "rm /w/by-exec; systemctl restart poppet"', onlyif => '/usr/bin/test -e /w/by-exec' }
ln -s puppet /usr/local/bin/poppet; cp /tmp/contrib/init/poppet.service /etc/systemd/system/
# has STARTS RUNS: the daemon has started that often, and ended that many runs without an error
has() { sleep 0.3; journalctl -u poppet >/tmp/log
  [[ $(grep -c 'Starting Puppet client' /tmp/log) == "$1" && $(grep -c 'Applied catalog\|remaining resources' /tmp/log) == "$2" ]] &&
    ! logged 'Error|timed out|not sent|Could not send'; }
idle() { ! pgrep -P "$(systemctl show -P MainPID poppet)" && reported "r['status'] == 'unchanged'"; }
changed() { reported "r['resource_statuses']['$1']['changed']" || fail "the report of the run that changed $1 did not arrive"; }

touch /tmp/go; systemctl start poppet || fail "it never said that it was ready"
await 60 has 2 1 || fail "the service resource did not restart it cleanly"
changed 'File[/w/by-service]'
touch /tmp/go; await 60 has 2 2 && await 30 idle || fail "no run followed the restart"

touch /w/by-exec /tmp/go; systemctl kill --kill-who main -s USR1 poppet
await 60 has 3 3 || fail "the exec did not restart it cleanly"
changed 'Exec[restart]'
touch /tmp/go; await 60 has 3 4 && await 30 idle || fail "no run followed the restart"

touch /tmp/go; systemctl reload poppet
await 60 has 4 5 && await 30 idle && has 4 5 && systemctl -q is-active poppet || fail "reload did not work"
