# Rules wait for iptables, are saved once and before other resources, and by the next run after a kill or a failure.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest firewall { ['100 a', '200 b', '300 c']: dport => 22 } ~> exec { 'cp /tmp/saved /w/seen': path => '/bin', refreshonly => true }
#: manifest package { 'iptables': }
printf '#!/bin/sh\necho "$*" >>/tmp/saves; [ -e /tmp/trouble ] && . /tmp/trouble; iptables-save >/tmp/saved\n' >/usr/sbin/service; touch /tmp/saved
touch /etc/init.d/netfilter-persistent
saves() { grep -cx 'netfilter-persistent save' /tmp/saves; }
run 2; grep -q '300 c' /w/seen && [[ $(saves) == 1 ]] || fail "the rules were not saved once, before what follows them"
run 0; [[ $(saves) == 1 ]] || fail "a run with no change saved"

iptables -D INPUT 1; : >/tmp/saved; echo 'touch /tmp/saving; until [ -e /tmp/killed ]; do sleep 0.05; done; exit' >/tmp/trouble
start --test; await 60 test -e /tmp/saving || fail "no save began"
kill -9 $agent; wait $agent
unlocked() { ! pgrep -f 'puppet agent' >/dev/null; }; await 30 unlocked || fail "the run lives on"
touch /tmp/killed
puppet agent --test --noop >>/tmp/log 2>&1; [[ $(saves) == 2 ]] || fail "noop saved"
echo 'exit 1' >/tmp/trouble; puppet agent --test >>/tmp/log 2>&1; logged 'Unable to persist' || fail "a save that failed was passed over"
rm /tmp/trouble; run 0; grep -q '100 a' /tmp/saved || fail "the next run did not save"
run 0; [[ $(saves) == 4 ]] || fail "the save was not taken as done"

# Nothing in this catalog tells the generations apart, and they match a port in different ways.
before=$(iptables -S); iptables -D INPUT 1
run 2 --use_cached_catalog --no-report --serverport 18140
[[ $(iptables -S) == "$before" ]] || fail "with no server, the other generation's rule was made"
rm $cache/state/firewall-generation; iptables -D INPUT 1; before=$(iptables -S)
run 4 --use_cached_catalog --no-report --serverport 18140
[[ $(iptables -S) == "$before" ]] && logged 'release it cannot learn' || fail "the generation was guessed"
