#: before lab_repo; apt-get install -y lab-hello=1.0 lab-mta lab-other; apt-get remove -y lab-other
#: before apt-mark hold lab-hello; apt-mark auto lab-hello lab-mta; echo edited >/etc/lab-hello.conf
#: between apt-mark unhold lab-hello; apt-get install -y lab-other; apt-mark hold lab-other
#: inspect dpkg-query -W -f '${Package} ${Version} ${Status}\n' 'lab-*'; apt-mark showauto 'lab-*'; debconf-show unknown | grep lab
#: fails Package[sed] >=99
package { 'lab-hello': ensure => '>1.0 <1:3', mark => hold, configfiles => replace, responsefile => '/w/answers' }
file { '/w/answers': content => "unknown lab/answer string yes\n" }
package { 'lab-other': ensure => purged, uninstall_options => ['--no-such-option'] }
package { 'lab-virtual': ensure => installed, allow_virtual => true }
package { 'bash': ensure => [absent, present], audit => ensure }
package { 'sed': ensure => '>=99' }
package { 'tar': ensure => absent, noop => true }
package { 'lab-no-such': ensure => latest, noop => true }
