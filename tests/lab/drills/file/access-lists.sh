# New content and its backup keep the access list and attributes, so nobody gains or loses access.
#: modules concat stdlib
#: manifest concat { '/w/joined': mode => '0660' } concat::fragment { 'a': target => '/w/joined', content => 'new' }
#: manifest File { content => 'new', backup => '.bak' }
#: manifest file { ['/w/kept', '/w/default/plain']: ; '/w/narrowed': mode => '0640'; '/w/symbolic': mode => 'g-w' }
#: manifest file { '/w/validated': validate_cmd => '/bin/true %'; '/w/given': owner => 'ann'; '/w/taken': owner => 'root' }
useradd -m ann; mkdir /w/default
cd /w || fail "no /w"
cat >/tmp/files.py <<'END'
import os, struct, sys
acl = struct.pack('<I' + 'HHi' * 5, 2, 1, 6, -1, 2, 6, 65534, 4, 4, -1, 16, 6, -1, 32, 0, -1)
for path in sys.argv[1:]:
    if os.path.isdir(path):
        os.setxattr(path, 'system.posix_acl_default', acl)
        continue
    os.setxattr(path, 'system.posix_acl_access', acl)
    os.setxattr(path, 'user.note', b'kept')
    os.setxattr(path, 'security.capability', struct.pack('<5I', 0x2000000, 1 << 10, 0, 0, 0))
END
for file in kept narrowed symbolic validated given taken joined default/plain; do echo old >$file; done
chown ann taken; chmod 660 default/plain
/usr/bin/python3 /tmp/files.py kept narrowed symbolic validated given taken joined default || fail "no lists were set"
rights() { setpriv --reuid $1 --regid $2 --clear-groups sh -c 'test -r $0 && printf r; test -w $0 && printf w' $3; }
attributes() { /usr/bin/python3 -c 'import os, sys; print(*sorted(os.listxattr(sys.argv[1])))' $1; }
has() {
  local found
  found="$(cat $1) $(stat -c %a $1) named:$(rights 65534 65534 $1) group:$(rights 999 0 $1) $(attributes $1)"
  [[ $found == "$2" ]] || fail "$1 is '$found', not '$2'"
}
run 2
run 0
both='system.posix_acl_access user.note'
for file in kept validated given joined; do has $file "new 660 named:rw group:r $both"; done
for file in narrowed symbolic; do has $file "new 640 named:r group:r $both"; done
for file in {kept,narrowed,taken}.bak; do has $file "old 660 named:rw group:r $both"; done
has taken "new 660 named: group:r $both"
has default/plain 'new 660 named: group:rw '
has default/plain.bak 'old 660 named: group:rw '

echo old >~ann/own; chown ann: ~ann/own
/usr/bin/python3 -c 'import os; os.setxattr("/home/ann/own", "security.note", b"only root sets this")'
setpriv --reuid ann --regid ann --clear-groups env HOME=/home/ann puppet resource file ~ann/own content=new >/tmp/log 2>&1
[[ $(cat ~ann/own) == new ]] && logged 'Not allowed to keep its attribute security.note' || fail "an attribute stopped a user, or was lost quietly"
