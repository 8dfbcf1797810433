# Live rules that differ are replaced where they stand, with the module's events; a later drift is corrective.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: before apt-get install -y --no-install-recommends iptables >/dev/null 2>&1
#: before add() { name=$1; shift; iptables -A INPUT "$@" -m comment --comment "$name"; }; iptables -A INPUT -s 10.9.9.9 -j DROP
#: before add() { name=$1; shift; iptables -A INPUT "$@" -m comment --comment "$name"; }; add '100 a' -p tcp --dport 1 -s 10.0.0.1 -j DROP; add '200 b' -p udp -m multiport --dports 1:3,5 -m state --state NEW -j ACCEPT; add '300 c' -j LOG --log-uid -m limit --limit 1/min --limit-burst 7; add '400 d' -p icmp --icmp-type 0; add '500 e' -p tcp -m conntrack --ctorigsrc 10.0.0.1/32 -m connlimit --connlimit-above 3 -m recent --set -m mark --mark 1 -m addrtype --src-type LOCAL; add '600 gone'; add '700 f' -p tcp -m multiport --dports 7 -s 10.0.0.7
#: between iptables -R INPUT 2 -p tcp -m multiport --dports 2,3 -j ACCEPT -s 10.0.0.3 -m comment --comment '100 a'; iptables -D INPUT 3
#: inspect iptables -S
$verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
firewall {
  '100 a': dport => [2, 3], source => '10.0.0.2', * => { $verdict => 'accept' };
  '200 b': dport => ['1-4', 5], state => ['NEW', 'ESTABLISHED'], sport => 9, iniface => 'lo', * => { $verdict => 'reject' };
  '300 c': proto => all, jump => 'LOG', log_uid => false, log_ip_options => true, log_level => 'info', log_prefix => 'c ', limit => '2/min', burst => 8;
  '400 d': proto => icmp, icmp => 'echo-request', destination => '! 10.0.0.0/8';
  '500 e': recent => 'rcheck', match_mark => '0x2', src_type => 'UNICAST', rseconds => 5;
  '600 gone': ensure => absent;
  '650 never': ensure => absent;
  '700 f': dport => 7;
}
