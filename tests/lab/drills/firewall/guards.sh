# While a rule is missing, nothing that takes access away is done; a rule or a table that cannot be read is left alone.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest $verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
#: manifest resources { ['firewall', 'firewallchain']: purge => true }
#: manifest firewallchain { 'INPUT:filter:IPv4': policy => drop; 'OUTPUT:filter:IPv4': purge => true }
#: manifest $faults = { lacking => { condition => 'x' }, form => { icmp => 'ping' }, refused => { ipset => 'none src' }, skipped => { require => Exec['false'] } }
#: manifest if $facts['fault'] == 'skipped' { exec { 'false': path => '/bin' } }
#: manifest firewall { '100 ssh': dport => 22, * => { $verdict => 'accept' } + pick($faults[$facts['fault']], {}) }
#: manifest firewall { '001 server': iniface => 'lo', proto => all, * => { $verdict => 'accept' } }
#: manifest firewall { '200 web': dport => 80, * => { $verdict => 'accept' } }
#: manifest firewall { '999 rest': proto => all, * => { $verdict => 'drop' } }
install_packages iptables
iptables -A INPUT -p tcp --dport 22 -j ACCEPT; iptables -A OUTPUT -p udp; iptables -N STRAY
has() { iptables -S | grep -qe "$1"; }
for fault in lacking form refused skipped; do
  export FACTER_fault=$fault; : >/tmp/log
  if [[ $fault == lacking || $fault == form ]]; then checks 2; logged 'Firewall\[100 ssh\].*does not support' || fail "check did not name the $fault rule"; fi
  run 6
  has '200 web' || fail "$fault: a sound rule was not applied"
  has 'dport 22 -j ACCEPT' && has 'A OUTPUT -p udp' && has 'N STRAY' || fail "$fault: something was purged"
  has 'P INPUT ACCEPT' && ! has '999 rest' && ! has '100 ssh' || fail "$fault: the door was shut"
  logged 'Skipping because Firewall\[100 ssh\].*lock people out' || fail "$fault: no reason was given"
  iptables -D INPUT 2
done

export FACTER_fault=none; before=$(iptables -S)
for broken in 'exit 1' '/usr/sbin/xtables-nft-multi iptables-save | head -n 6' "echo \"# Table \\\`filter' is incompatible, use 'nft' tool.\""; do
  printf '#!/bin/sh\n%s\n' "$broken" >/usr/local/sbin/iptables-save; chmod +x /usr/local/sbin/iptables-save
  PATH=/usr/local/sbin:$PATH run 4
  [[ $(iptables -S) == "$before" ]] || fail "the tables were changed though iptables-save did this: $broken"
done
rm /usr/local/sbin/iptables-save

run 2; run 0
has 'P INPUT DROP' && has '999 rest' && ! has 'dport 22 -j ACCEPT' && ! has 'A OUTPUT' && ! has STRAY || fail "what was held back did not follow"

iptables -R INPUT 2 -p tcp -m multiport --dports 23 -m quota --quota 500 -m comment --comment '100 ssh' -j ACCEPT; iptables -A OUTPUT -p udp
before=$(iptables -S); run 4
[[ $(iptables -S) == "$before" ]] && logged "cannot read 'quota' in the live rule" || fail "a rule that cannot be read was not left alone, with the strays"
