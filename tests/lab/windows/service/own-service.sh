# A catalog that restarts the agent's own service does not deadlock, and runtimeout ends a run with its command.
#: manifest exec { 'C:/windows/system32/probe.exe hold first': creates => 'C:/w/first-ended' }
#: manifest file { 'C:/w/a': content => 'a' } ~> service { 'poppet': ensure => running }
#: manifest exec { 'C:/windows/system32/probe.exe hold a': }
service install --runtimeout 15; service start
await 60 test -e $w/first-began || fail "no run started"
first=$(pgrep -of 'poppet.exe.* service run'); touch $w/first-go
await 60 test -e $w/a-began && gone $first && is running || fail "it did not restart itself"
reported "r['resource_statuses']['File[C:/w/a]']['changed']" || fail "the first run was not reported"
running 'hold a' && await 30 ended 'hold a' && await 10 reported "r['status'] == 'failed'" && is running || fail "runtimeout did not end the run alone"
