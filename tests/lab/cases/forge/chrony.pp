#: systemd
#: before printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d
#: modules stdlib chrony
#: packages chrony
#: ignore /var/lib/chrony/*
#: between echo 'server drift.test' >>/etc/chrony/chrony.conf
#: inspect systemctl show chrony -p LoadState,UnitFileState,ActiveState
# The service stays stopped: a host may not set the clock.
class { 'chrony': servers => ['127.0.0.1'], queryhosts => ['127/8'], chrony_password => 'lab', service_ensure => 'stopped' }
