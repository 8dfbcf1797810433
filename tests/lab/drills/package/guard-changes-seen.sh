# What a guard does to the packages and the accounts is seen by the resources after it.
#: manifest package { 'bash': } -> user { 'root': shell => '/bin/bash' }
#: manifest -> exec { 'guarded': command => '/bin/false', unless => '/bin/sh /tmp/guard' }
#: manifest -> package { 'lab-mta': provider => dpkg, ensure => absent }
#: manifest -> user { 'guest': ensure => absent, forcelocal => true }
echo "export PATH=/usr/sbin:/usr/bin; dpkg -i $state/repo/lab-mta_1.0_all.deb && useradd guest" >/tmp/guard
run 2
logged 'Package\[lab-mta\]/ensure: removed' || fail "the package that the guard installed was not seen"
logged 'User\[guest\]/ensure: removed' || fail "the user that the guard added was not seen"
