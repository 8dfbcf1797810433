#: systemd
#: modules stdlib redis
#: packages redis-server
#: ignore /var/lib/redis/*
#: inspect systemctl is-active redis-server
class { 'redis': bind => '127.0.0.1', port => 16379, maxmemory => '32mb', ulimit => false }
