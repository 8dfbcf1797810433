#: systemd
#: before printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
#: modules stdlib concat dns
#: packages bind9
#: ignore /etc/bind/rndc.key
#: inspect systemctl show named -p LoadState,UnitFileState,ActiveState
# The service stays stopped, as it would ask the root servers.
class { 'dns': recursion => 'no', dnssec_validation => 'no', service_ensure => 'stopped' }
# In Debian 13, dns::zone needs a data type that stdlib no longer has.
if $facts['os']['release']['major'] == '12' { dns::zone { 'lab.test': soa => 'ns.lab.test', soaip => '127.0.0.1' } }
