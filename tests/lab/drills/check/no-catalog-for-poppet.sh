# A catalog that compiles only with the Ruby agent's facts is not safe, and the server is left with that agent's facts. One that compiles for neither is an error.
#: manifest if $facts['poppet_version'] or $facts['broken'] { fail('no way') }
checks 2
logged '^Verdict: not safe to switch: The whole catalog: the Ruby agent gets one, and poppet does not$' && logged 'no way' || fail "the cause was not named"
! grep -q poppet_version $state/server/var/server_data/facts/$node.json || fail "the server was left with poppet's facts"
FACTER_broken=1 checks 1
logged 'no way' && ! logged Verdict || fail "a broken catalog got a verdict"
