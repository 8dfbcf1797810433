# Every editor keeps a file's owner, mode, access list and other attributes, and adds no access list from its folder.
#: modules stdlib inifile host_core sshkeys_core mailalias mount_core
#: manifest ['listed', 'plain', 'linked'].each |$d| {
#: manifest   file_line { $d: path => "/w/${d}/lines", line => 'added' }
#: manifest   ini_setting { $d: path => "/w/${d}/ini", setting => 'added', value => 'v' }
#: manifest   ini_subsetting { $d: path => "/w/${d}/list", setting => 'k', subsetting => 'added' }
#: manifest   host { "added-${d}": target => "/w/${d}/hosts", ip => '10.0.0.2' }
#: manifest   sshkey { "added-${d}": target => "/w/${d}/known", type => 'rsa', key => 'AAAA' }
#: manifest   mailalias { "added-${d}": target => "/w/${d}/aliases", recipient => 'root' }
#: manifest   mount { "/added-${d}": ensure => present, target => "/w/${d}/fstab", device => 'tmpfs', fstype => 'tmpfs' }
#: manifest   ssh_authorized_key { "added-${d}": target => "/w/${d}/keys", user => 'ann', type => 'rsa', key => 'AAAA' }
#: manifest }
useradd -m ann
cat >/tmp/files.py <<'END'
import os, struct, sys
acl = struct.pack('<I' + 'HHi' * 5, 2, 1, 6, -1, 2, 6, 65534, 4, 4, -1, 16, 6, -1, 32, 4, -1)
for folder in ['listed', 'plain', 'linked']:
    for name in ['lines', 'ini', 'list', 'hosts', 'known', 'aliases', 'fstab', 'keys']:
        path = f'/w/{folder}/{name}'
        if sys.argv[1] == 'make':
            os.makedirs(f'/w/{folder}', exist_ok=True)
            open(path, 'w').write('# old\n')
            os.system(f'chown ann:daemon /w/{folder} {path}')
            os.setxattr(path, 'user.note', b'kept')
            if folder != 'plain':
                os.setxattr(path, 'system.posix_acl_access', acl)
                os.setxattr(path, 'trusted.note', b'kept')
            if folder == 'linked':
                os.link(path, path + '.link')
            if name != 'keys' and folder != 'plain':
                os.setxattr(path, 'security.capability', struct.pack('<5I', 0x2000000, 1 << 10, 0, 0, 0))
            os.chmod(path, 0o600 if name == 'keys' else 0o2754)
        stat = os.stat(path)
        print(path, stat.st_uid, stat.st_gid, oct(stat.st_mode), stat.st_nlink, [(it, os.getxattr(path, it)) for it in sorted(os.listxattr(path))])
if sys.argv[1] == 'make':
    os.setxattr('/w/plain', 'system.posix_acl_default', acl)
END
/usr/bin/python3 /tmp/files.py make >/tmp/before || fail "the files could not be made"
inode=$(stat -c %i /w/listed/lines)
run 2
[[ -z $(grep -L added /w/*/*) ]] || fail "not edited: $(grep -L added /w/*/*)"
/usr/bin/python3 /tmp/files.py show | diff /tmp/before - >/tmp/diff || fail "$(head -4 /tmp/diff)"
[[ $(stat -c %i /w/listed/lines) != "$inode" ]] || fail "a file that could be replaced was overwritten"
