# Types generate resources before the run and at their turn, and change the parameters of others.
#: modules depot
#: before mkdir /w/parts
#: between echo worn >/w/parts/bolt; echo worn >/w/parts/wheel; echo worn >/w/index
exec { 'reindex': command => '/bin/sh -c "cat /w/index >>/w/journal"', refreshonly => true, require => File['/w/index'] }
exec { 'after the kit': command => '/bin/sh -c "ls /w/parts >>/w/journal"', refreshonly => true, subscribe => Depot_kit['late'] }
depot_kit { 'early': parts => ['bolt', 'nut'] }
depot_kit { 'late': list => '/w/list', require => File['/w/list'] }
file { '/w/list': content => "wheel axle\n" }
file { '/w/index': content => "replaced by the index\n" }
depot_index { '/w/index': edition => 'first', require => Depot_kit['early', 'late'] }
