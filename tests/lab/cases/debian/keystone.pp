# The provider inherits from openstacklib's. It sets lists and secrets, and purges other settings.
#: modules inifile
#: debian keystone openstacklib
#: before mkdir /etc/keystone; printf '[DEFAULT]\ndebug=False\nstray=1\n[token]\nexpiration=60\n[database]\nconnection=old\n' >/etc/keystone/keystone.conf
keystone_config {
  'DEFAULT/debug': value => true;
  'token/expiration': value => '<SERVICE DEFAULT>';
  'cache/backend_argument': value => ['a:1', 'b:2'];
  'database/connection': value => 'sqlite://hunter2', secret => true;
}
resources { 'keystone_config': purge => true }
