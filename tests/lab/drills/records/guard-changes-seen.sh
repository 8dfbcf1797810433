# A repository, a mount and a membership that a guard makes are seen, though their like were read just before.
mkdir /etc/yum.repos.d /w/one /w/two; useradd ann
cat >/tmp/guard <<'END'
export PATH=/usr/sbin:/usr/bin
printf '[late]\nname=Old\n' >/etc/yum.repos.d/vendor.repo && mount -t tmpfs tmpfs /w/two && usermod -aG users ann
END
cat >/w/catalog.json <<'END'
{"resources": [
 {"type": "Group", "title": "users"},
 {"type": "Mount", "title": "/w/one", "parameters": {"ensure": "mounted", "device": "tmpfs", "fstype": "tmpfs", "options": "size=1m"}},
 {"type": "Yumrepo", "title": "early", "parameters": {"descr": "Early"}},
 {"type": "Exec", "title": "guarded", "parameters": {"command": "/bin/false", "unless": "/bin/sh /tmp/guard"}},
 {"type": "Yumrepo", "title": "late", "parameters": {"descr": "New"}},
 {"type": "Mount", "title": "/w/two", "parameters": {"ensure": "absent"}},
 {"type": "User", "title": "ann", "parameters": {"groups": "users"}}]}
END
puppet apply --detailed-exitcodes --catalog /w/catalog.json >>/tmp/log 2>&1; [[ $? == 2 ]] || fail "the exit code is not 2"
grep -qx name=New /etc/yum.repos.d/vendor.repo && [[ ! -e /etc/yum.repos.d/late.repo ]] || fail "the guard's repository was not seen"
mountpoint -q /w/one && ! mountpoint -q /w/two || fail "the guard's mount was not seen"
! logged 'User\[ann\]' || fail "the guard's change to the group was not seen"
