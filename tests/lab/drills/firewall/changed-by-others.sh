# The tables are read a few times however many rules there are, and others' changes make us hit no wrong rule.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest range(100, 159).each |$n| { firewall { "${n} rule": dport => $n + Integer($facts['shift']) * Integer($n == 130) } }
#: manifest resources { 'firewall': purge => $facts['purge'] == 'yes' }
install_packages iptables
export PATH=/usr/local/sbin:$PATH FACTER_shift=0 FACTER_purge=no
printf '#!/bin/sh\necho >>/tmp/reads; exec /usr/sbin/iptables-save "$@"\n' >/usr/local/sbin/iptables-save
# Another process changes the chain just before our next command.
printf '#!/bin/sh\n[ "$1" = --wait ] && [ -e /tmp/meddle ] && { sh /tmp/meddle; rm /tmp/meddle; }; exec /usr/sbin/iptables "$@"\n' >/usr/local/sbin/iptables
chmod +x /usr/local/sbin/*
ours() { iptables -S INPUT | grep -o '1[0-9][0-9] rule' | xargs; }
in_order=$(printf '%s rule\n' {100..159} | xargs)
run 2; (($(wc -l </tmp/reads) < 30)) && [[ $(ours) == "$in_order" ]] || fail "the first run read the tables $(wc -l </tmp/reads) times"
: >/tmp/reads; run 0; [[ $(wc -l </tmp/reads) == 1 ]] || fail "a run with no change read the tables more than once"

echo '/usr/sbin/iptables -I INPUT -s 10.0.0.1 -j DROP; /usr/sbin/iptables -I INPUT -s 10.0.0.2 -j DROP' >/tmp/meddle
iptables -D INPUT 50; FACTER_shift=1000 run 2
[[ $(ours) == "$in_order" && $(iptables -S INPUT | grep -c DROP) == 2 ]] && iptables -S | grep -q ' 1130 ' || fail "a replacement went astray"

echo '/usr/sbin/iptables -D INPUT -s 10.0.0.2 -j DROP; /usr/sbin/iptables -I INPUT -s 10.0.0.3 -j DROP' >/tmp/meddle
FACTER_shift=1000 FACTER_purge=yes run 2
[[ $(ours) == "$in_order" && $(iptables -S INPUT | grep DROP) == '-A INPUT -s 10.0.0.3/32 -j DROP' ]] || fail "a purge hit the wrong rule"

# As a run leaves it that is killed between inserting a rule and deleting the one that it replaces.
iptables -I INPUT 33 -p tcp --dport 130 -m comment --comment '130 rule'; FACTER_shift=1000 run 2
[[ $(ours) == "$in_order" ]] && iptables -S | grep -q ' 1130 ' || fail "two rules of one name were not made one"
