# What is remembered is not used for a catalog that the Ruby agent has cached since, and a purge then removes nothing.
#: modules fixtures
#: manifest file { '/w/tree': source => 'puppet:///modules/fixtures/tree', recurse => true, purge => true }
offline() { run "$@" --use_cached_catalog --no-report --serverport 1; }
run 2; offline 0
/usr/bin/puppet agent --test >>/tmp/log 2>&1 || fail "the Ruby agent failed"
touch /w/tree/stray; offline 4
logged 'nothing is remembered' && [[ -e /w/tree/stray && -e /w/tree/a.conf ]] || fail "the old listing was used"
run 2; touch /w/tree/stray; offline 2
[[ ! -e /w/tree/stray ]] || fail "the new listing was not used"
