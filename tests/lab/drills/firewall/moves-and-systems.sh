# A rule that moves overwrites no other, a chain in use is not flushed, and other systems get their rules saved.
#: only 8 the older module neither moves rules nor flushes chains
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest $places = { input => {}, output => { chain => 'OUTPUT' }, six => { protocol => 'IPv6' }, own => { chain => 'OWN' } }
#: manifest firewall { '100 a': dport => 22, jump => accept, * => $places[$facts['place']] }
#: manifest resources { 'firewallchain': purge => $facts['place'] == 'own' }
install_packages iptables
iptables -A OUTPUT -p udp; ip6tables -A INPUT -p udp
places() { { iptables -S | sed 's/^/4 /'; ip6tables -S | sed 's/^/6 /'; } | awk '/-A/ {print $1, $3, $5}' | xargs; }
FACTER_place=input run 2
FACTER_place=output run 2; [[ $(places) == '4 OUTPUT tcp 4 OUTPUT udp 6 INPUT udp' ]] || fail "after a change of chain: $(places)"
FACTER_place=six run 2; [[ $(places) == '4 OUTPUT udp 6 INPUT tcp 6 INPUT udp' ]] || fail "after a change of protocol: $(places)"

iptables -N OWN; iptables -N USED; iptables -A USED -p icmp; iptables -A FORWARD -p icmp -j USED; iptables -P FORWARD DROP
FACTER_place=own run 6
logged 'OWN: it holds Firewall\[100 a\]' && logged 'USED: a rule in FORWARD leads to it' || fail "no reasons were given"
[[ $(places) == '4 FORWARD icmp 4 OUTPUT udp 4 OWN tcp 4 USED icmp 6 INPUT udp' ]] && iptables -S | grep -q 'P FORWARD DROP' || fail "a chain was flushed: $(places)"

mkdir -p /etc/iptables /usr/libexec/iptables /etc/facter/facts.d
printf '#!/bin/sh\necho "$*" >/tmp/saved\n' >/usr/libexec/iptables/iptables.init; chmod +x /usr/libexec/iptables/iptables.init
on() { echo "{\"os\": {\"family\": \"$1\"}}" >/etc/facter/facts.d/os.json; FACTER_place=$2 run 2; }
on Archlinux input; grep -q '^-A INPUT.*100 a' /etc/iptables/iptables.rules || fail "the rules were not saved for Arch"
on RedHat output; [[ $(cat /tmp/saved) == save ]] || fail "the rules were not saved for Red Hat"
