# The provider inherits from inifile's, and shares its file with an ini_setting.
#: modules inifile
#: debian ceph
#: before mkdir /etc/ceph; printf '[global]\nfsid = old\nretired = 1\n' >/etc/ceph/ceph.conf
ceph_config { 'global/fsid': value => 'new' }
ini_setting { 'between': path => '/etc/ceph/ceph.conf', section => 'global', setting => 'cluster', value => 'lab' }
ceph_config { 'global/retired': ensure => absent }
ceph_config { 'osd/journal_aio': value => 'TRUE' }
