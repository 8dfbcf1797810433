#: before mkdir /tmp/wheels; cd /tmp/wheels
#: before wheel() { d=$1-$2.dist-info; mkdir $d; printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' $1 $2 >$d/METADATA
#: before   printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >$d/WHEEL; : >$d/RECORD
#: before   python3 -m zipfile -c $1-$2-py3-none-any.whl $d; }
#: before for n in laba labb labc LabD labe; do for v in 1.0 1.10 2.0; do wheel $n $v; done; done
#: before printf '[global]\nno-index = yes\nbreak-system-packages = yes\n' >/etc/pip.conf
#: before pip3 install -f /tmp/wheels laba==1.0 labb labc LabD==1.0
#: before printf '#!/bin/sh\nPYTHONPATH=/tmp/own PIP_TARGET=/tmp/own exec pip3 "$@"\n' >/tmp/pip; chmod +x /tmp/pip
#: inspect pip3 list --format=freeze | grep -i ^lab; ls /tmp/own
#: ignore /usr/local/lib/python3*
#: fails Package[lab-no-such] No matching distribution
Package { provider => pip3, install_options => [{ '--find-links' => '/tmp/wheels' }] }
package { 'laba': ensure => latest }
package { 'labb': ensure => absent }
package { 'labc': ensure => '>1.0 <2', provider => pip }
package { 'labd': ensure => '1.0.0' }
package { 'labe': ensure => '1.10', command => '/tmp/pip' }
package { 'lab-no-such': }
