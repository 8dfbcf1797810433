# A repair waits for a run by hand, and HUP turns watching on and off.
#: manifest file { '/w/a': content => 'right' } -> exec { '/bin/sh -c "touch /w/began; while test -e /w/hold; do sleep 0.05; done; cp /w/a /w/seen"': }
is_watching() { readlink /proc/$agent/fd/* | grep -q inotify; }
runs() { [[ $(grep -c 'Applied catalog' /tmp/log) == "$1" && -z $(cat /proc/$agent/task/$agent/children) ]]; }
daemon; await 90 runs 1 || fail "no first run"; ! is_watching || fail "it watches unasked"
setting 'watch = true'; kill -HUP $agent; await 90 logged 'Watching [1-9]' || fail "HUP did not start the watching"
rm /w/began; touch /w/hold; run 2 & manual=$!
await 90 test -e /w/began; echo junk >/w/a
wakings() { awk '/^voluntary/ {print $2}' /proc/$agent/status; }; before=$(wakings)
has_tried() { (($(wakings) > before + 10)); }; await 60 has_tried || fail "the daemon did not try for the lock"
rm /w/hold; wait $manual
grep -qx junk /w/seen || fail "it repaired while another run had the lock"
await 30 grep -qx right /w/a || fail "it did not repair after that run"
sed -i /^watch/d $conf; kill -HUP $agent; await 90 runs 4 || fail "no run after HUP"; ! is_watching || fail "it still watches"
