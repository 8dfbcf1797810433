# The init script works under BusyBox's shell, even when the catalog itself restarts the agent with it.
#: packages busybox-static
#: copies contrib
#: manifest file { '/w/a': content => 'a' } ~> exec { '/bin/busybox sh /tmp/contrib/init/poppet.init restart': refreshonly => true }
install_packages busybox-static
ln -s puppet /usr/local/bin/poppet; setting 'logdest = /tmp/log'
init() { busybox sh /tmp/contrib/init/poppet.init "$1" >/dev/null; }
init start || fail "it did not start"
first=$(cat /run/puppet/agent.pid)
await 30 reported "r['status'] == 'changed'" || fail "the report of the restarting run did not arrive"
await 30 reported "r['status'] == 'unchanged'" && gone $first && init status || fail "it was not restarted"
init reload && init stop; init status
[[ $? == 3 ]] || fail "it did not stop"
