# The init script works under BusyBox's shell, even when the catalog itself restarts the agent with it.
#: packages busybox-static
#: copies contrib
#: manifest exec { 'each run waits for a go': command => '/bin/false', unless => '/bin/sh -c "until rm /tmp/go; do sleep 0.2; done"' }
#: manifest file { '/w/a': content => 'a' } ~> exec { '/bin/busybox sh /tmp/contrib/init/poppet.init restart': refreshonly => true }
install_packages busybox-static
ln -s puppet /usr/local/bin/poppet; setting 'logdest = /tmp/log'
init() { busybox sh /tmp/contrib/init/poppet.init "$1" >/dev/null; }
init start || fail "it did not start"
first=$(cat /run/puppet/agent.pid)
touch /tmp/go
await 60 test -s $report && reported "r['resource_statuses']['File[/w/a]']['changed']" || fail "the report of the restarting run did not arrive"
runs() { [[ $(grep -c 'Starting Puppet client' /tmp/log) == "$1" && ! -e /tmp/go ]]; }
await 30 runs 2 && gone $first && init status || fail "it was not restarted"
second=$(cat /run/puppet/agent.pid); touch /tmp/go
await 60 reported "r['status'] == 'unchanged'" || fail "the new daemon made no run"
touch /tmp/go
init reload && await 60 runs 3 && ! gone $second || fail "it did not reload"
init stop && await 5 gone $second && [[ $(init status; echo $?) == 3 ]] || fail "it did not stop"
