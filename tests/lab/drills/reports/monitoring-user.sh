# A user who may read the agent's records, but not the spool, gets the same verdict from status while reports wait.
#: manifest file { '/w/a': content => 'a' }
as_monitor() { setpriv --reuid nobody --regid root --clear-groups puppet status --config $conf --publicdir $cache/public --rundir /tmp --ssldir /tmp/none --vardir $cache "$@"; }
run 2
as_monitor >>/tmp/log 2>&1 || fail "status fails with nothing waiting"
run 0 --report_server localhost --report_port 1
as_monitor >>/tmp/log 2>&1 || fail "a waiting report changed the verdict"
[[ $(as_monitor --json | tr -d ' ') == *'"reports_waiting":null'* && $(as_monitor --prometheus) != *reports_waiting* ]] || fail "it gives a count that it cannot know"
[[ $(puppet status) == *"1 waiting"* ]] || fail "root does not see the report"
