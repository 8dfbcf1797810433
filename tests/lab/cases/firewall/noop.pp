# Under noop each change is only shown, and a purge names foreign rules as the module does.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: before apt-get install -y --no-install-recommends iptables >/dev/null 2>&1
#: before iptables -A INPUT -p tcp -m multiport --dports 1 -m comment --comment '100 a'; iptables -A INPUT -s 10.0.0.1 -j DROP; iptables -A OUTPUT -m comment --comment 'by hand'; ip6tables -A INPUT -p udp
#: args --noop
#: inspect iptables -S; ip6tables -S
resources { 'firewall': purge => true }
firewall { '100 a': dport => [2, 3], iniface => 'lo' }
firewall { '200 b': dport => 22 }
firewallchain { 'INPUT:filter:IPv4': policy => drop }
firewallchain { 'NEW:filter:IPv4': }
