# Where there is Ruby, one value or live rule that poppet cannot deal with sends all rules and chains to it.
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest firewallchain { 'OWN:filter:IPv4': }
#: manifest firewall { '100 a': chain => 'OWN', dport => 22 }
#: manifest $faults = { lacking => { jump => 'NFLOG', nflog_range => 5 }, form => { proto => 'udp', dport => 53, limit => Deferred('join', [['1', 'sec'], '/']) } }
#: manifest if $facts['fault'] in $faults { firewall { "200 ${facts['fault']}": * => $faults[$facts['fault']] } }
install_packages iptables
by_ruby() { logged 'Ruby was used for.*Firewall' && logged 'Ruby was used for.*Firewallchain'; }
FACTER_fault=none run 2; ! logged 'Ruby was used for.*Firewall' || fail "a plain catalog went to Ruby"
for fault in form lacking; do
  : >/tmp/log; FACTER_fault=$fault run 2
  by_ruby && iptables -S | grep -q "200 $fault" || fail "$fault: Ruby did not take over"
done
iptables -R OWN 1 -p tcp -m multiport --dports 22 -m ttl --ttl-gt 1 -m comment --comment '100 a'
: >/tmp/log; FACTER_fault=none puppet agent --test >/tmp/log 2>&1
by_ruby && ! logged '^Error' || fail "a live rule that only Ruby reads did not go to it"
