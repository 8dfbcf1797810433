# Two resources build one script, each reading what the other wrote.
#: debian openstacklib
#: before rm /usr/sbin/policy-rc.d
policy_rcd { 'keystone': ensure => present, set_code => '101' }
policy_rcd { 'nova-api': ensure => present, set_code => '104' }
