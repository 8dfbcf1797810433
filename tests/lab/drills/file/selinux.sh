# Labels are kept on replacement, and set only where SELinux is on. Here they are plain attributes on a tmpfs.
#: manifest file { '/w/t/replaced': content => 'new' }
#: manifest file { '/w/t/made': content => 'new' }
#: manifest file { '/w/t/link': ensure => link, target => 'made' }
#: manifest file { '/w/t/typed': seltype => 'wanted_t', selrange => 'High' }
#: manifest file { '/w/t/d': ensure => directory, seluser => 'wanted_u' }
mkdir /w/t; mount -t tmpfs tmpfs /w/t; mkdir /w/t/d; touch /w/t/{replaced,typed}
label() { /usr/bin/python3 -c "import os,sys; print(os.getxattr(sys.argv[1], 'security.selinux', follow_symlinks=False).decode().strip('\0'))" "$1"; }
/usr/bin/python3 -c "
import os
for name in 'replaced', 'typed', 'd': os.setxattr('/w/t/' + name, 'security.selinux', b'u:r:old_t:s0\0')" || fail "no labels here"
run 2
[[ $(label /w/t/replaced) == u:r:old_t:s0 && $(label /w/t/typed) == u:r:old_t:s0 ]] || fail "a label changed with SELinux off"

mount -t tmpfs tmpfs /sys/fs; mkdir -p /sys/fs/selinux /etc/selinux/targeted; echo 0 >/sys/fs/selinux/enforce
echo 's0:c0.c1023 = High' >/etc/selinux/targeted/setrans.conf; echo SELINUXTYPE=targeted >/etc/selinux/config
printf '#!/bin/sh\necho policy_u:r:$4_t:s0\n' >/usr/local/sbin/matchpathcon; chmod +x /usr/local/sbin/matchpathcon
echo drift >/w/t/replaced; rm /w/t/{made,link}
run 2
labels="$(label /w/t/replaced) $(label /w/t/typed) $(label /w/t/d)"
[[ $labels == 'u:r:old_t:s0 u:r:wanted_t:s0:c0.c1023 wanted_u:r:old_t:s0' ]] || fail "wrong labels: $labels"
labels="$(label /w/t/made) $(label /w/t/link)"
[[ $labels == 'policy_u:r:file_t:s0 policy_u:r:lnk_file_t:s0' ]] || fail "wrong labels on what is new: $labels"
run 0
