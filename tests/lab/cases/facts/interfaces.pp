# An interface with addresses of both families and the default route is the primary one.
#: net_admin
#: before ip link add lab0 address 02:00:00:00:00:01 mtu 1400 type veth peer lab1 address 02:00:00:00:00:02
#: before ip address add 192.0.2.7/24 dev lab0; ip address add 2001:db8::7/64 dev lab0 nodad
#: before ip link set lab0 up; ip link set lab1 up; ip route add default via 192.0.2.1
#: between ip address add 198.51.100.9/25 dev lab1
$net = $facts['networking']
file { '/w/facts': content => @("END") }
  ${net['primary']} ${net['ip']} ${net['netmask']} ${net['network']} ${net['mac']} ${net['mtu']} ${net['ip6']}
  ${net['interfaces'].keys.sort} ${net['interfaces']['lab1']['bindings']}
  | END
