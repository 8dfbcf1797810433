#: systemd
#: modules stdlib concat haproxy
#: packages haproxy
#: ignore /var/lib/haproxy/*
#: between echo '# drift' >>/etc/haproxy/haproxy.cfg
#: inspect systemctl is-active haproxy
class { 'haproxy': merge_options => true, global_options => { 'log' => '127.0.0.1 local0' } }
haproxy::listen { 'web': collect_exported => false, ipaddress => '127.0.0.1', ports => '18082' }
haproxy::balancermember { 'web00': listening_service => 'web', server_names => ['a', 'b'], ipaddresses => ['127.0.0.1', '127.0.0.2'], ports => '18083' }
haproxy::mapfile { 'domains': mappings => [{ 'lab.test' => 'web' }] }
