# KILL between a change and its refresh: the next run delivers it, once, and passes it on.
#: manifest class conf { file { '/w/conf': content => 'c' } }
#: manifest include conf
#: manifest exec { '/bin/sh -c "touch /w/began; sleep 30"': creates => '/w/began', require => Class['conf'] }
#: manifest -> exec { 'restart': command => '/bin/sh -c "echo x >>/w/restarts"', refreshonly => true, subscribe => Class['conf'] }
#: manifest ~> exec { '/bin/sh -c "echo y >>/w/restarts"': refreshonly => true }
start --test
await 60 test -e /w/began || fail "the run never began"
kill -9 $agent "$(cat $cache/state/agent_catalog_run.lock)"; sleep 0.5
run 2
run 0
[[ $(xargs </w/restarts) == 'x y' ]] || fail "the refresh did not happen exactly once"
