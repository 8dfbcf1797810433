# A repair that finds the disk full fails by name and is tried again; one with no room for its state or catalog uses no older catalog.
#: manifest file { '/w/small/a': content => sprintf('%9000s', 'right') } file { '/w/b': content => $facts['wanted'] }
mkdir /w/small; mount -t tmpfs -o size=64k tmpfs /w/small
mkdir -p $cache/client_data; mount -t tmpfs -o size=256k tmpfs $cache/client_data; mkdir -p $cache/state; mount -t tmpfs -o size=256k tmpfs $cache/state
FACTER_wanted=old run 2
setting 'watch = true'; export FACTER_wanted=new
cat /dev/zero >$cache/client_data/filler 2>/dev/null
daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
kill -STOP $agent; rm /w/small/a; cat /dev/zero >/w/small/filler 2>/dev/null; kill -CONT $agent
await 30 logged 'small/a.*No space left' || fail "the failure was not named"
await 30 reported 'r["status"] == "failed"' || fail "the failure was not reported"
rm /w/small/filler; await 60 grep -qs right /w/small/a || fail "it was not tried again"
await 30 reported 'r["status"] == "changed"' || fail "the repair was not reported"
cat /dev/zero >$cache/state/filler 2>/dev/null; echo junk >/w/b
await 30 reported '"File[/w/b]" in r["resource_statuses"]' || fail "no report with the state's disk full"
grep -qx new /w/b || fail "the file has: $(cat /w/b)"
