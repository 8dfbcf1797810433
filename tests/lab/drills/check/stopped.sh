# A `check` that is stopped gives no verdict, clears up, and says what the server was left with.
#: manifest notify { 'a': }
mkdir -p /etc/facter/facts.d; stored=$state/server/var/server_data/facts/$node.json
# The first reading is poppet's, for the first catalog.
printf '#!/bin/sh\nmkdir /w/read 2>/dev/null || { touch /w/waiting; exec sleep 987; }\n' >/etc/facter/facts.d/wait.sh; chmod +x /etc/facter/facts.d/wait.sh
puppet check >/tmp/log 2>&1 & check=$!
await 120 test -e /w/waiting || fail "the Ruby agent's facts were never asked for"
kill $check; wait $check; code=$?
[[ $code == 1 ]] && ! logged Verdict || fail "it ended with $code, or gave a verdict"
grep -q poppet_version $stored && logged "server may keep poppet's facts" || fail "what the server has was not told"
! compgen -G "$cache/poppet-scratch-*" || fail "the scratch directory is left"
