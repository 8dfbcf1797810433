# An attribute that poppet lacks sends all rules, and their purge, to Ruby. Debian 13's module uses the Resource API.
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: before apt-get install -y --no-install-recommends iptables >/dev/null 2>&1; iptables -A INPUT -p tcp --dport 23 -m comment --comment '500 stray' -j ACCEPT
#: inspect iptables -S
$verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
firewall { '900 mail': proto => tcp, dport => 25, ipvs => false, * => { $verdict => 'drop' } }
firewall { '100 web': proto => tcp, dport => 80, source => '192.0.2.0/24', * => { $verdict => 'accept' } }
resources { 'firewall': purge => true }
