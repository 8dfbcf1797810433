# While the server hangs, one repair follows another from what was kept, and their reports go once it is back.
#: modules fixtures
#: manifest Integer[1, 6].each |$n| { file { "/w/${n}": source => "puppet:///modules/fixtures/many/${n}" } }
relay 9001
setting 'watch = true' 'serverport = 9001'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
cp -r /w /tmp/right; is_right() { diff -r /w /tmp/right >/dev/null; }
kill -STOP -- -"$(cat /tmp/relay-9001)"
# Each of these is far below the two minutes that a run would wait.
for damaged in '1 2 3 4 5 6' 1; do
  for n in $damaged; do echo junk >/w/$n; done
  await 30 is_right || fail "$damaged: not repaired"
done
waiting() { [[ $(find $cache/state/report_spool -name '[0-9]*' 2>/dev/null | wc -l) -ge $1 ]]; }
await 30 waiting 2 || fail "the reports do not wait"
kill -CONT -- -"$(cat /tmp/relay-9001)"
await 90 test ! -e $cache/state/report_spool && reported 'r["status"] == "changed"' || fail "the reports did not go"
