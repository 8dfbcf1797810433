# The reports of an outage arrive once each, oldest first, even if the clock went back; one for an environment that is gone blocks none.
#: manifest file { '/w/a': content => 'a' }
offline() { puppet agent --onetime --no-daemonize --logdest console --serverport 1 --report_port 1 "$@" >>/tmp/log 2>&1; }
record_reports
run 2 --job-id first
rm /w/a; offline --job-id repair
offline --job-id gone --environment no_such_environment
offline --job-id quiet
touch -d '10 years ago' $cache/state/report_spool/*3.*
[[ $(puppet status) == *"3 waiting to be sent"* ]] || fail "status does not show them"
[[ $(stat -c %a $cache/state/report_spool) == 700 ]] || fail "others may read the spool"
run 0 --job-id newest
run 0 --job-id next
[[ $(arrived) == 'first:changed repair:changed quiet:unchanged newest:unchanged next:unchanged' ]] || fail "the server got: $(arrived)"
logged 'no_such_environment.*dropping the report' || fail "the refusal was not told"
[[ ! -e $cache/state/report_spool ]] || fail "something still waits"
