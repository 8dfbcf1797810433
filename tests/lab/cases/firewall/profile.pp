# The module's class, with the classes that its README puts before and after all rules; the rules are saved.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: systemd
#: packages iptables iptables-persistent
#: before DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends iptables-persistent >/dev/null 2>&1; iptables -A INPUT -p udp -j ACCEPT; ip6tables -A INPUT -p tcp -j ACCEPT
#: between iptables -D INPUT 3
#: ignore /etc/iptables/rules.v*
#: inspect iptables -S; ip6tables -S; grep -h -e '^-A' /etc/iptables/rules.v4 /etc/iptables/rules.v6
$verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
class pre {
  Firewall { require => undef }
  firewall { '000 accept all icmp': proto => 'icmp', * => { $verdict => 'accept' } }
  -> firewall { '001 accept all to lo interface': proto => 'all', iniface => 'lo', * => { $verdict => 'accept' } }
  -> firewall { '002 reject local traffic not on loopback interface': iniface => '! lo', proto => 'all', destination => '127.0.0.1/8', * => { $verdict => 'reject' } }
  -> firewall { '003 accept related established rules': proto => 'all', state => ['RELATED', 'ESTABLISHED'], * => { $verdict => 'accept' } }
}
class post {
  firewall { '999 drop all': proto => 'all', before => undef, * => { $verdict => 'drop' } }
}
resources { 'firewall': purge => true }
Firewall { before => Class['post'], require => Class['pre'] }
class { ['pre', 'post']: }
class { 'firewall': }
firewall { '100 ssh': dport => 22, * => { $verdict => 'accept' } }
