# KILL between a change and its refresh: the next run delivers it, once, and passes it on.
#: manifest class conf { file { '/w/conf': content => 'c' } }
#: manifest include conf
#: manifest exec { '/bin/sh -c "touch /w/began; sleep 999"': creates => '/w/began', require => Class['conf'] }
#: manifest -> exec { 'restart': command => '/bin/sh -c "echo x >>/w/restarts"', refreshonly => true, subscribe => Class['conf'] }
#: manifest ~> exec { '/bin/sh -c "echo y >>/w/restarts"': refreshonly => true }
start --test
await 60 test -e /w/began || fail "the run never began"
worker=$(cat $cache/state/agent_catalog_run.lock)
kill -STOP $agent; kill -9 $worker $agent; await 10 gone $worker
[[ -e /w/conf && ! -e /w/restarts ]] || fail "the kill did not fall between the change and its refresh"
run 2
run 0
[[ $(xargs </w/restarts) == 'x y' ]] || fail "the refresh did not happen exactly once"
