#: modules mount_core
#: before cd /w; mkdir listed ghost down gone opts 'a b' up again top; for m in listed ghost down gone opts again; do mount -t tmpfs -o size=1m tmpfs $m; done
#: before for m in down gone opts up again; do printf 'tmpfs\t/w/%s\ttmpfs\tsize=1m\t0\t0\n' $m; done >/etc/fstab; printf 'tmpfs\t/w/short\ttmpfs\tro\n' >>/etc/fstab; touch again/lost
#: between umount /w/up; mount /w/down; sed -i s/size=2m/size=4m/ /etc/fstab
#: inspect findmnt -rno TARGET,OPTIONS -t tmpfs | grep ^/w; ls /w/again /w/top
#: fails Mount[/w/nowhere] mount point does not exist
file { '/w/top/inside': ensure => directory }
mount { '/w/top/': ensure => mounted, device => 'tmpfs', fstype => 'tmpfs', atboot => true }
mount { '/w/listed': ensure => defined, device => 'tmpfs', fstype => 'tmpfs', options => 'size=3m' }
mount { '/w/ghost': ensure => unmounted, device => 'tmpfs', fstype => 'tmpfs' }
mount { '/w/down': ensure => unmounted, options => 'noauto' }
mount { '/w/gone': ensure => absent }
mount { '/w/opts': options => 'size=2m', dump => 1, pass => '2' }
mount { '/w/a b': ensure => mounted, device => 'my tmp', fstype => 'tmpfs' }
mount { '/w/up': ensure => mounted, options => 'size=5m' }
mount { '/w/again': ensure => mounted, options => 'size=6m', remounts => false }
mount { '/w/nowhere': ensure => mounted, device => 'tmpfs', fstype => 'tmpfs' }
mount { '/w/short': ensure => present }
