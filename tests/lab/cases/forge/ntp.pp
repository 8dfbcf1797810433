#: systemd
#: before printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
#: modules stdlib ntp
#: packages 7:ntp ntpsec
#: inspect systemctl show ntpsec -p LoadState,UnitFileState,ActiveState
# The service stays stopped: a host may not set the clock.
$names = $facts['os']['release']['major'] ? { '12' => {}, default => { package_name => ['ntpsec'], service_name => 'ntpsec' } }
class { 'ntp': * => $names, servers => ['127.0.0.1'], restrict => ['127.0.0.1'], keys_enable => true, keys => ['1 M lab'], keys_trusted => [1], service_ensure => 'stopped', service_enable => false }
