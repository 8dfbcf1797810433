# A mount behind a link is remounted and unmounted as any other, and is no stray under its real path.
#: modules mount_core
#: manifest Mount { device => 'tmpfs', fstype => 'tmpfs' }
#: manifest mount { ['/w/link/a/', '/w/last', '/w/link/../real/c']: ensure => $facts['state'], options => $facts['size'] }
#: manifest file { '/w/real/new': ensure => directory } -> mount { '/w/link/new': ensure => $facts['state'] }
#: manifest mount { '/w/real/d': ensure => mounted } mount { '/w/link/d': ensure => absent }
mkdir -p /w/real/{a,b,c,d}; ln -s real /w/link; ln -s link/b /w/last
mounts() { grep -c " /w/real/.*$1" /proc/mounts; }
export FACTER_state=mounted FACTER_size=size=1m
run 2; run 0
[[ $(mounts) == 5 ]] || fail "$(mounts) mounts, not 5"
FACTER_size=size=2m run 2
[[ $(mounts) == 5 && $(mounts size=2048k) == 3 ]] || fail "a change of options did not remount"
puppet resource mount >/tmp/listed 2>>/tmp/log || fail "the listing failed"
grep -A1 "'/w/last'" /tmp/listed | grep -q "'mounted'" && ! grep -q /w/real/b /tmp/listed || fail "the listing takes one mount for two"
FACTER_state=unmounted run 2
[[ $(mounts) == 1 ]] || fail "$(mounts) mounts after unmounting, not 1"
mount /w/last
export FACTER_state=absent
run 2
[[ $(mounts) == 1 && $(grep -c /w/ /etc/fstab) == 1 ]] || fail "absent left something behind"
