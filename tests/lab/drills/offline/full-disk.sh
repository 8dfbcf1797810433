# With no room for the store, the run succeeds with a warning, what was kept stays whole, and the next run with room catches up.
#: modules fixtures
#: manifest file { '/w/a': source => 'puppet:///modules/fixtures/motd' }
#: manifest file { '/w/b': source => 'puppet:///modules/fixtures/binary' }
store=$cache/client_data/sources
mkdir -p $store; mount -t tmpfs -o size=256k tmpfs $store
offline() { run "$@" --use_cached_catalog --no-report --serverport 1; }
# The store clears its folder of strangers, so the room goes to a file that is open and has no name.
fill() { exec 9>$store/filler; rm $store/filler; ! cat /dev/zero >&9 2>/dev/null || fail "the disk did not fill"; }
warned() { logged 'Warning: Could not keep sources' || fail "$1: no warning"; : >/tmp/log; }

fill; run 2; warned "a first run"
[[ -z $(ls -A $store) ]] || fail "a first run left $(ls -A $store)"
exec 9>&-

run 0 --source_cache_size 4k; ls -A $store >/tmp/kept
fill; run 0; warned "more content"
ls -A $store | cmp -s /tmp/kept || fail "the store now has $(ls -A $store)"
rm /w/a; offline 2
grep -q 'served by the lab' /w/a || fail "what was kept did not survive"
exec 9>&-

run 0; rm /w/b; offline 2
[[ $(stat -c %s /w/b) == 10240 ]] || fail "the store did not catch up"
