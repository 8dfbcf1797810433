#: systemd
#: modules stdlib xinetd
#: packages xinetd
#: between echo '# stray' >/etc/xinetd.d/stray
#: inspect systemctl is-active xinetd
class { 'xinetd': purge_confdir => true }
xinetd::service { 'lab-date': port => '18084', bind => '127.0.0.1', server => '/bin/date', service_type => 'UNLISTED', user => 'nobody', group => 'nogroup' }
