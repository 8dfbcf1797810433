# The augeas resources of five of Debian's modules, with no Ruby. The classes here stand in for daemons.
#: no_ruby
#: debian puppetlabs-augeas-core camptocamp-kmod camptocamp-postfix joshuabaird-ipaclient michaeltchapman-galera voxpupuli-corosync
#: modules stdlib
#: packages augeas-tools
#: args --include_legacy_facts
#: before apt-get install -y augeas-tools >/dev/null 2>&1; mkdir -p /etc/postfix /etc/ssh /etc/corosync
#: before sed -i 's/, "augeas"//' /etc/facter/facter.conf
#: before printf '# main\nbiff = no\nrelayhost = old\nmydomain = x\n' >/etc/postfix/main.cf; printf 'gone.test smtp:x\n' >/etc/postfix/transport
#: before printf 'GSSAPIAuthentication no\nX11Forwarding yes\n' >/etc/ssh/sshd_config; echo START=no >/etc/default/corosync
#: before printf 'ssh 22/tcp\nother 9200/tcp\n' >/etc/services; printf 'loop\nfloppy\n' >/etc/modules
#: between sed -i 's/^relayhost.*/relayhost = drifted/' /etc/postfix/main.cf; sed -i /mysqlchk/d /etc/services
include kmod
kmod::load { 'floppy': ensure => absent }
kmod::alias { 'bond0': source => 'bonding' }
kmod::option { 'bonding mode': module => 'bonding', option => 'mode', value => '1' }
kmod::blacklist { 'pcspkr': }
kmod::install { 'cramfs': }

class postfix { $confdir = '/etc/postfix' file { '/etc/postfix/main.cf': } }
class postfix::service { exec { '/bin/sh -c "echo x >>/w/restarted"': refreshonly => true } }
class postfix::augeas { augeas::lens { ['postfix_transport', 'postfix_virtual']: } }
define augeas::lens () {}
include postfix, postfix::service
postfix::config {
  'relayhost': value => '[mail.test]:587';
  'smtpd_banner': value => '$myhostname ESMTP "lab"';
  'biff': ensure => absent;
  'mydomain': ensure => blank;
}
postfix::transport {
  'a.test': destination => 'smtp', nexthop => 'relay.test';
  'b.test': destination => 'local';
  'gone.test': ensure => absent;
}
postfix::virtual { 'all@a.test': destination => ['one', 'two@b.test'] }

class ipaclient { $ssh = true $mkhomedir = false }
include ipaclient, ipaclient::debian_fixes

class galera {
  $status_password = 'x' $status_allow = '%' $status_host = 'localhost' $status_user = 'check' $status_port = 9200
  $status_available_when_donor = 0 $status_available_when_readonly = -1 $create_status_user = false
  $status_log_on_success_operator = '=' $status_log_on_success = '' $status_log_on_failure = ''
  anchor { 'mysql::server::end': }
}
class mysql::server::install {}
define xinetd::service ($server, $port, $user, $flags, $log_on_success, $log_on_success_operator, $log_on_failure) {}
include galera, mysql::server::install, galera::status

class { 'corosync':
  cluster_name => 'lab', enable_secauth => false, test_corosync_config => false, set_votequorum => false,
  package_corosync => false, package_pacemaker => false, package_crmsh => false, package_pcs => false,
  manage_pacemaker_service => false,
}
Service <| title == 'corosync' |> { provider => base, enable => undef, hasrestart => false, start => '/bin/true', status => '/bin/true', restart => '/bin/true' }
