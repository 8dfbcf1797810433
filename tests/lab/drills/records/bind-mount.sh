# A read-only bind mount leaves the file system behind it writable.
#: modules mount_core
#: manifest mount { '/w/view': ensure => mounted, device => '/w/data', fstype => 'none', options => 'bind,ro' }
mkdir /w/data /w/view; mount -t tmpfs tmpfs /w/data
run 2
touch /w/data/file || fail "the source became read-only"
[[ -e /w/view/file && ! -w /w/view/file ]] || fail "the view is not a read-only one"
run 0
