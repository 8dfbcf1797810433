# On a full disk a report with changes takes the room of those with none, one that finds no room is told of, and the rest still go.
#: manifest file { '/w/a': content => 'a' }
spool=$cache/state/report_spool
offline() { puppet agent --test --exclude_unchanged_resources --report_port 1 "$@" >>/tmp/log 2>&1; }
record_reports
run 2 --job-id first
mkdir $spool; mount -t tmpfs -o size=64k,mode=700 tmpfs $spool
offline --job-id quiet1; offline --job-id quiet2; offline --job-id quiet3
! cat /dev/zero >$spool/filler 2>/dev/null || fail "the disk did not fill"
for n in 1 2 3 4; do rm /w/a; offline --job-id repair$n; done
logged 'disk is full; dropping .* no change' && logged 'not kept: .*No space left' || fail "the losses were not told"
[[ $(cat /w/a) == a && -z $(find $spool -name '*.tmp') ]] || fail "the run suffered, or left litter"
run 0 --job-id newest
[[ $(arrived) == 'first:changed repair1:changed '*'newest:unchanged' && $(arrived) != *quiet[12]* ]] || fail "the server got: $(arrived)"
[[ $(ls -A $spool) == filler ]] || fail "left in the spool: $(ls -A $spool)"
