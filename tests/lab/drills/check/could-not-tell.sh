# A Ruby agent that hangs or crashes, or a run at work, is no agreement: `check` says what it could not compare, and exits with 1.
#: manifest exec { '/bin/true': unless => '/w/guard' }
printf '#!/bin/sh\n[ ! -e /w/crash ] || ! grep -q ruby /proc/$PPID/comm || kill -9 $PPID\n[ ! -e /w/busy ] || touch %s\n' $cache/public/last_run_summary.yaml >/w/guard; chmod +x /w/guard
mkdir -p $cache/public /etc/facter/facts.d
touch /w/crash
checks 1
logged '^Verdict: not safe to switch, since .* the Ruby agent gave up at or after Exec\[/bin/true\]' || fail "the crash was not told"
mv /w/crash /w/busy
checks 1
logged '^Verdict: not safe .*a run was at work' || fail "the run was not noticed"
printf '#!/bin/sh\nexec sleep 987\n' >/etc/facter/facts.d/stuck.sh; chmod +x /etc/facter/facts.d/stuck.sh
checks 1 --external_fact_timeout 1
logged "^Verdict: not safe .*Ruby agent's facts: Ruby was ended" && logged "last was made with poppet's facts" || fail "the hang was not told"
! compgen -G "$cache/poppet-scratch-*" || fail "the scratch directory is left"
