# The augeas resources of five of Debian's modules, with no Ruby. Their other resources are left out by tag.
#: no_ruby
#: debian puppetlabs-augeas-core camptocamp-kmod camptocamp-postfix joshuabaird-ipaclient voxpupuli-corosync
#: modules stdlib ntp mailalias
#: packages augeas-tools
#: args --include_legacy_facts --tags augeas
#: before apt-get install -y augeas-tools >/dev/null 2>&1; mkdir -p /etc/modprobe.d /etc/postfix /etc/ssh /etc/dhcp; touch /etc/postfix/virtual
#: before sed -i 's/, "augeas"//' /etc/facter/facter.conf
#: before printf '# main\nbiff = no\nrelayhost = old\nmydomain = x\n' >/etc/postfix/main.cf; printf 'gone.test smtp:x\n' >/etc/postfix/transport
#: before printf 'GSSAPIAuthentication no\nX11Forwarding yes\n' >/etc/ssh/sshd_config; echo START=no >/etc/default/corosync
#: before printf 'request subnet-mask, ntp-servers;\n' >/etc/dhcp/dhclient.conf; printf 'loop\nfloppy\n' >/etc/modules
#: before mkdir -p /etc/facter/facts.d; echo ipa_enrolled=true >/etc/facter/facts.d/ipa.txt
#: between sed -i 's/^relayhost.*/relayhost = drifted/' /etc/postfix/main.cf; echo START=no >/etc/default/corosync
include kmod
kmod::load { 'floppy': ensure => absent }
kmod::alias { 'bond0': source => 'bonding' }
kmod::option { 'bonding mode': module => 'bonding', option => 'mode', value => '1' }
kmod::blacklist { 'pcspkr': }
kmod::install { 'cramfs': }

# Augeas has these lenses by now.
define augeas::lens ($ensure, $lens_content, $test_content, $stock_since = undef) {}
include postfix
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

class { 'ipaclient': sudo => false }
include ipaclient::debian_fixes
class { 'ntp': disable_dhclient => true }
class { 'corosync':
  cluster_name => 'lab', bind_address => '127.0.0.1', enable_secauth => false, test_corosync_config => false, set_votequorum => false,
  package_corosync => false, package_pacemaker => false, package_crmsh => false, package_pcs => false,
  manage_pacemaker_service => false,
}
