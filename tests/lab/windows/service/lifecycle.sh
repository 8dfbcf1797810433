# It is its own service, runs on schedule, and obeys pause, interrogate, continue and stop.
#: manifest exec { 'slow': command => 'C:/windows/system32/probe.exe hold a' }
#: manifest exec { 'count': command => 'C:/windows/system32/cmd.exe /c echo run>>C:\w\runs' }
runs() { cat $w/runs 2>/dev/null | wc -l; }
has_run() { (($(runs) >= $1)); }
is 'not installed' || fail "it was installed already"
service install --runinterval 2 --logdest 'C:\w\the log.txt'
registry 'HKLM\System\CurrentControlSet\Services\poppet' /v ImagePath | grep -qF '    "C:\Program Files\Poppet Agent\poppet.exe" service run' ||
  fail "the image path is not the quoted executable"
registry 'HKLM\System\CurrentControlSet\Services\EventLog\Application\poppet' | grep -q EventMessageFile || fail "no event source"
service start
await 60 test -e $w/a-began || fail "no run started"

control 2 >/dev/null
pending() { sleep 0.5; local now; now=$(control 4) && [[ ${now% *} == 6 ]] && ((${now#* } >= 2)); }
await 30 pending || fail "with a run going on, it was not pause-pending with checkpoints"
touch $w/a-go
await 20 is paused && has_run 1 || fail "the run did not finish, or the service did not pause"
[[ $(control 4) == '7 0' ]] || fail "interrogate did not say paused"
# More than two intervals, in which nothing may happen.
sleep 5
is paused && [[ $(runs) == 1 && $(agents) == 1 ]] || fail "a run started while it was paused"
service continue
[[ $(control 4) == '4 0' ]] || fail "interrogate did not say running"
await 30 has_run 3 || fail "runs did not go on"
service pause; is paused || fail "pause did not wait"
service stop; is stopped && await 5 ended poppet.exe || fail "it did not stop while paused"

grep -q 'ReportEventW.*Applied catalog\|eventlog.*Applied catalog' /tmp/events || fail "nothing reached the Event Log"
grep -q 'Applied catalog' "$w/the log.txt" || fail "nothing reached the log file"
service uninstall
is 'not installed' && ! registry 'HKLM\System\CurrentControlSet\Services\EventLog\Application\poppet' | grep -q EventMessageFile || fail "it was not removed"
