# A change is repaired whether its writer keeps the file open, maps it, gives it away or mounts over it; a class is refreshed once.
#: manifest class conf { ['open', 'mapped', 'owned', 'm/covered', 'held/d'].each |$n| { file { "/w/${n}": ensure => $n ? { 'held/d' => directory, default => file }, owner => 'root',
#: manifest   content => $n ? { 'held/d' => undef, default => 'right' } } } }
#: manifest class app { exec { '/bin/sh -c "echo x >>/w/told; ls -l /proc/self/fd/ >/w/descriptors"': refreshonly => true } file { '/w/late': content => Deferred('sprintf', ['%s', 'right']) } }
#: manifest include conf, app  Class['conf'] ~> Class['app']
told() { [[ $(wc -l </w/told) == "$1" ]]; }
repaired() { await 30 grep -qx right /w/$1 2>/dev/null || fail "$1 was not repaired"; await 30 told $2 || fail "$(wc -l </w/told) refreshes after $1"; }
mkdir /w/m /w/held
setting 'watch = true'; daemon; await 90 logged 'Watching [1-9]' || fail "no first run"
exec 7<>/w/open; echo junk >&7; repaired open 2
/usr/bin/python3 -c "import mmap; f = open('/w/mapped', 'r+b'); m = mmap.mmap(f.fileno(), 0); m[0:1] = b'x'"; repaired mapped 3
chown nobody /w/owned; repaired owned 4; [[ $(stat -c %U /w/owned) == root ]] || fail "the owner was not repaired"
mount -t tmpfs tmpfs /w/m; repaired m/covered 5
cd /w/held/d && rmdir /w/held/d; await 30 test -d /w/held/d || fail "a directory in use was not made again"
await 30 told 6 || fail "no refresh for the directory"
echo junk >/w/late; repaired late 6
! grep -E 'inotify|memfd|mounts' /w/descriptors || fail "a command got the daemon's descriptors"
