# A refresh survives a KILL of the repair, or of the daemon in the middle of one, and TERM lets it finish.
#: manifest file { '/w/a': content => 'right' } ~> exec { '/bin/sh -c "touch /w/began; while test -e /w/hold; do sleep 0.05; done; echo x >>/w/told"': refreshonly => true }
told() { [[ $(wc -l </w/told) == "$1" ]]; }
interrupt() { rm /w/began; touch /w/hold; echo junk >/w/a; await 30 test -e /w/began || fail "no repair"; repair=$(cat $cache/state/agent_catalog_run.lock); }
setting 'watch = true'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
summary=$(puppet config print lastrunfile); cp $summary /tmp/summary
interrupt; kill -9 $repair; await 30 logged 'ended by signal 9' || fail "the death was not logged"; rm /w/hold
await 60 told 2 || fail "the refresh was lost with the repair"
cmp -s $summary /tmp/summary || fail "the dead repair took the place of the last run"
await 30 logged 'Repaired /w/a' || fail "the second try did not end"
interrupt; kill -9 $agent; await 60 gone $repair || fail "the repair outlived the daemon"; rm /w/hold
: >/tmp/log; daemon; await 90 logged 'Watching [1-9]' && told 3 || fail "the refresh was lost with the daemon"
interrupt; kill $agent; await 30 logged 'Caught a signal' || fail "TERM was not seen"; rm /w/hold
wait $agent && told 4 || fail "TERM did not let the refresh finish"
