# Two entries are registered, and the one with the lower priority is chosen.
#: debian voxpupuli-alternatives
#: inspect update-alternatives --query lab-tool
alternatives { 'lab-tool': path => '/usr/bin/false', require => Alternative_entry['/usr/bin/false'] }
alternative_entry { '/usr/bin/true': ensure => present, altlink => '/usr/local/bin/lab-tool', altname => 'lab-tool', priority => 20 }
alternative_entry { '/usr/bin/false': ensure => present, altlink => '/usr/local/bin/lab-tool', altname => 'lab-tool', priority => 10 }
