# A purge or a policy that waits for rules breaks no manifest that relies on its order, and no other catalog runs iptables.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest $verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
#: manifest Exec { path => '/usr/sbin:/usr/bin' }
#: manifest class purge { resources { 'firewall': purge => true } }
#: manifest class policy { firewallchain { 'FORWARD:filter:IPv4': policy => drop } }
#: manifest class app { exec { 'mkdir /w/app': } }
#: manifest class ssh { firewall { '100 ssh': dport => 22, * => { $verdict => 'accept' } + pick({ refused => { ipset => 'none src' }, lacking => { condition => 'x' } }[$facts['fault']], {}) } }
#: manifest case $facts['layout'] {
#: manifest   'none': { resources { 'firewall': purge => false } }
#: manifest   'download': { include purge; exec { 'download': command => 'sh -c "! iptables -S | grep REJECT"' } -> class { 'ssh': } }
#: manifest   'stage': { stage { 'pre': before => Stage['main'] } class { 'purge': stage => 'pre' } exec { 'sh -c "! iptables -S | grep udp"': } include ssh }
#: manifest   'dependent': { include policy, app; Class['policy'] -> Class['app']; exec { 'touch /w/app/conf': } include ssh }
#: manifest   'restore': { include purge; exec { 'iptables -A FORWARD -p udp -j ACCEPT': unless => 'iptables -C FORWARD -p udp -j ACCEPT' } include ssh }
#: manifest   'between': { include purge, policy; exec { 'true': } include ssh; exec { 'sh -c "iptables -S >/w/seen"': } }
#: manifest }
install_packages iptables
reset() { iptables -F; iptables -P FORWARD ACCEPT; iptables -A FORWARD -p udp -j "$1"; }
has() { iptables -S | grep -qe "$1"; }
export FACTER_fault=none

printf '#!/bin/sh\ntouch /tmp/read\n' | tee /usr/local/sbin/ip{,6}tables-save >/dev/null; chmod +x /usr/local/sbin/*
PATH=/usr/local/sbin:$PATH FACTER_layout=none run 0; rm /usr/local/sbin/ip*
[[ ! -e /tmp/read && ! -e $cache/state/firewall-generation ]] || fail "a catalog with no rules and no purge read the tables"

reset REJECT; FACTER_layout=download run 2; has '100 ssh' || fail "a download came before the purge that it needs"
reset ACCEPT; FACTER_layout=stage run 2
reset ACCEPT; FACTER_layout=dependent run 2; [[ -e /w/app/conf ]] || fail "what depends on a policy lost its place"
FACTER_layout=restore run 2; has 'udp -j ACCEPT' || fail "a rule that was put back after the purge is gone"

reset ACCEPT; FACTER_layout=between FACTER_fault=refused run 6
has 'udp -j ACCEPT' && has 'P FORWARD ACCEPT' || fail "a resource between the purge and a failing rule lifted the guard"
FACTER_layout=between run 2
grep -q 'P FORWARD DROP' /w/seen && ! grep -q udp /w/seen || fail "the purge and the policy waited beyond the last rule"

reset ACCEPT; FACTER_layout=stage FACTER_fault=lacking run 4
has 'udp -j ACCEPT' || fail "a purge in an earlier stage went ahead of a rule with an attribute that poppet lacks"
