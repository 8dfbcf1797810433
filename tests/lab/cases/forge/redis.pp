#: systemd
#: modules stdlib redis
#: packages redis-server
#: ignore /var/lib/redis/*
#: inspect systemctl is-active redis-server
$no_ulimit = $facts['os']['release']['major'] ? { '12' => { ulimit => false }, default => { ulimit_managed => false } }
class { 'redis': bind => '127.0.0.1', port => 16379, maxmemory => '32mb', * => $no_ulimit }
