# On a full disk, reports of runs that failed and so changed nothing make room for one with changes.
#: manifest file { '/w/a': content => 'a' }
spool=$cache/state/report_spool
offline() { puppet agent --test --exclude_unchanged_resources --report_port 1 "$@" >>/tmp/log 2>&1; }
record_reports
run 2 --job-id first
mkdir $spool; mount -t tmpfs -o size=64k,mode=700 tmpfs $spool
for n in 1 2 3 4; do offline --job-id failed$n --serverport 1; done
! cat /dev/zero >$spool/filler 2>/dev/null || fail "the disk did not fill"
rm /w/a; offline --job-id repair
run 0 --job-id newest
[[ $(arrived) == *'failed4:failed repair:changed newest:unchanged' && $(arrived) != *failed1* ]] || fail "the server got: $(arrived)"
