#: packages rpm dnf createrepo-c
#: before apt-get install -y --no-install-recommends rpm dnf createrepo-c; ln -s dnf /usr/bin/yum
#: before mkdir -p /etc/rpm /etc/yum.repos.d /etc/dnf/vars /tmp/r; echo 9 >/etc/dnf/vars/releasever
#: before printf '%%_dbpath /var/cache/rpmdb\n%%_rpmdir /tmp/r\n%%_topdir /tmp/top\n' >/etc/rpm/macros
#: before build() { printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: s\nLicense: l\nBuildArch: noarch\n%s\n%%description\n%%files\n' "$@" >/tmp/s; rpmbuild -bb /tmp/s; }
#: before for v in 1.0 2.0; do for n in up down file; do build $n $v; done; build many $v 'Provides: installonlypkg(kernel)'; done
#: before for v in 1.9 1.10 2.0; do build range $v; done; build epoch 1.0 'Epoch: 3'; build mta 1.0 'Provides: mail'
#: before build base 1.0; build needy 1.0 'Requires: base'; build gone 1.0; build new 1.0; createrepo_c /tmp/r
#: before printf '[lab]\nname=lab\nbaseurl=file:///tmp/r\ngpgcheck=0\nenabled=0\n' >/etc/yum.repos.d/lab.repo
#: before cd /tmp/r/noarch; rpm -i up-1* down-2* file-1* many-1* base* needy* gone*
#: before dnf --enablerepo=lab makecache; sleep 2
#: between rpm -e mta
#: inspect rpm -qa | sort
#: ignore /var/lib/dnf* /var/lib/rpm* /etc/ssl/* /usr/lib/python3*
# The cache is aged first: while it is under a second old dnf prints no line about it, and Ruby then finds no versions.
#: fails Package[no-such] Unable to find a match
Package { provider => dnf, install_options => [{ '--enablerepo' => 'lab' }] }
package { 'up': ensure => latest }
package { 'down': ensure => '1.0', provider => yum }
package { 'range': ensure => '>1.0 <2.0' }
package { 'epoch': ensure => '1.0-1', allow_virtual => false }
package { 'many': ensure => '2.0-1', install_only => true }
package { 'mail': }
package { 'gone-1.0': ensure => absent }
package { 'base': ensure => purged }
package { 'no-such': }
package { 'file': ensure => latest, provider => rpm, source => '/tmp/r/noarch/file-2.0-1.noarch.rpm', install_options => [] }
package { 'new': ensure => '1.0', provider => rpm, source => '/tmp/r/noarch/new-1.0-1.noarch.rpm', install_options => ['--nodeps'] }
