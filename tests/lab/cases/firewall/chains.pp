# Chains are made and removed, policies set, and a chain's purge spares what it is told to; new rules find their place among foreign ones.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: before apt-get install -y --no-install-recommends iptables >/dev/null 2>&1
#: before iptables -N f2b; iptables -N OLD; iptables -N STRAY; ip6tables -N STRAY; iptables -A INPUT -j f2b; iptables -A INPUT -s 10.0.0.1 -j DROP; iptables -A INPUT -m comment --comment 'Keep me' -j ACCEPT; iptables -A INPUT -m comment --comment '500 stray'
#: before iptables -A OUTPUT -d 10.0.0.1 -m comment --comment docker -j ACCEPT; iptables -A OUTPUT -m comment --comment '501 stray'; iptables -A OUTPUT -d 10.0.0.2; ip6tables -A INPUT -p udp -j DROP; ip6tables -A FORWARD -j DROP
#: between iptables -P INPUT ACCEPT; iptables -I INPUT 2 -p udp -j DROP; iptables -D OUTPUT 1
#: inspect iptables -S; iptables -t nat -S; ip6tables -S
$verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
firewallchain {
  'INPUT:filter:IPv4': policy => drop, purge => true, ignore => ['-j f2b', '--comment "[^"]*(?i:keep)'];
  'OUTPUT:filter:IPv4': policy => accept, purge => true, ignore_foreign => true;
  'INPUT:filter:IPv6': purge => true;
  'FORWARD:filter:IPv6': policy => drop;
  'POSTROUTING:nat:IPv4':;
  'WEB:filter:IPv4': purge => true;
  'OLD:filter:IPv4': ensure => absent;
  'STRAY:filter:IPv6': ensure => absent;
}
firewall {
  '999 last': proto => all, * => { $verdict => 'reject' };
  '200 web': dport => 80, jump => 'WEB';
  '100 ssh': dport => 22, * => { $verdict => 'accept' };
  '150 going': dport => 81, goto => 'WEB';
  '100 inside': chain => 'WEB', * => { $verdict => 'accept' };
  '900 out': chain => 'OUTPUT', dport => 25;
  '950 out': chain => 'OUTPUT', dport => 26;
}
