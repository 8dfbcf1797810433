# A batch does not reach past a resource that depends on a firewall policy which has put off its turn.
#: no_ruby
#: net_admin
#: modules stdlib firewall
#: packages iptables
#: manifest $verdict = $facts['os']['release']['major'] ? { '12' => 'action', default => 'jump' }
#: manifest firewallchain { 'FORWARD:filter:IPv4': policy => drop }
#: manifest package { ['p1', 'p2']: }
#: manifest exec { '/bin/sh -c "! dpkg -s p3"': path => '/usr/bin', require => Firewallchain['FORWARD:filter:IPv4'] }
#: manifest package { ['p3', 'p4']: }
#: manifest firewall { '100 ssh': dport => 22, * => { $verdict => 'accept' } }
install_packages iptables
mkdir -p /tmp/repo /tmp/deb/DEBIAN; cd /tmp/repo || exit
for name in p1 p2 p3 p4; do
  printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: d\n' $name >/tmp/deb/DEBIAN/control
  dpkg-deb -b /tmp/deb . >/dev/null
done
dpkg-scanpackages . >Packages 2>/dev/null
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo 'deb [trusted=yes] file:/tmp/repo ./' >/etc/apt/sources.list; apt-get -qq update 2>/dev/null
setting 'batch_packages = true'
: >/var/log/apt/history.log; run 2
calls=$(sed -n 's/^Commandline.* install //p' /var/log/apt/history.log | paste -sd,)
[[ $calls == 'p1 p2,p3 p4' ]] || fail "the calls were for $calls"
