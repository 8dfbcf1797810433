# The only server is lost half way through a catalog that has not changed, and the run finishes from the store.
#: modules fixtures
#: manifest exec { '/bin/bash -c "kill -9 -- -$(cat /tmp/relay-9141)"': onlyif => '/bin/test -e /tmp/cut' }
#: manifest -> file { '/w/motd': source => 'puppet:///modules/fixtures/motd' } -> file { '/w/after': content => 'a' }
relay 9141
run 2 --serverport 9141
rm /w/*; touch /tmp/cut
run 2 --serverport 9141 --no-report
logged 'Warning: Using remembered sources' || fail "the server was not lost, or that was not said"
grep -q 'served by the lab' /w/motd && [[ -e /w/after ]] || fail "the run was not finished"
