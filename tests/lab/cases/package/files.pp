#: before lab_repo; cp $debs/*.deb /tmp; apt-get install -y lab-hello=1.0; echo edited >/etc/lab-hello.conf
#: between dpkg -i --force-confold /tmp/lab-hello_1.0_all.deb; dpkg -r lab-other
#: inspect dpkg-query -W -f '${Package} ${Version} ${Status}\n' 'lab-*'
#: fails Package[lab-mta] Failed to update to version 2.0, got version 1.0
#: fails Package[lab-no-source] (needs|without) a source
package { 'lab-hello': ensure => latest, provider => dpkg, source => '/tmp/lab-hello_2.0~rc1-3_all.deb' }
package { 'lab-other': ensure => '1.0', source => '/tmp/lab-other_1.0_all.deb', mark => none }
package { 'lab-mta': ensure => '2.0', source => '/tmp/lab-mta_1.0_all.deb' }
package { 'lab-virtual': ensure => absent, provider => dpkg, allow_virtual => true }
package { 'lab-no-source': provider => dpkg }
