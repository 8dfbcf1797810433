# A stop takes effect at once during start-up, and while a server stalls. Bad settings fail the start, and say why.
#: manifest file { 'C:/w/a': content => 'a' }
stall 9001; setting 'serverport = 9001'
service install
for _ in 1 2 3 4 5; do
  wine probe flicker poppet >>/tmp/states
  await 2 ended poppet.exe && is stopped || fail "it did not stop just after starting"
done
grep -qxE '[124]{5}' /tmp/states || fail "not every stop was accepted"
rm -f /tmp/stalled; service start
await 20 test -s /tmp/stalled || fail "it never called the server"
control 1 >/dev/null
await 2 ended poppet.exe && is stopped || fail "it did not stop while the server stalled"

setting 'runinterval = soon'
! poppet service start >/dev/null && is stopped || fail "it started with bad settings"
grep -q "Invalid value 'soon' for runinterval" /tmp/events || fail "the Event Log does not say why"
