# A home that does not fit is finished once there is room, with either set of tools. Half a removal or a change of owner is refused.
#: busybox
#: manifest user { 'ann': ensure => $facts['wish'], uid => $facts['number'], managehome => true, home => '/w/small/ann', password => '!x', provider => $facts['tools'] }
mkdir /w/small /etc/skel/deep; head -c 200000 /dev/urandom >/etc/skel/deep/big; ln -s deep /etc/skel/link
cp /tmp/busybox /usr/local/sbin; for applet in {add,del}{user,group}; do ln -s busybox /usr/local/sbin/$applet; done
export FACTER_wish FACTER_tools FACTER_number
whole() { diff -r --no-dereference -x .profile /etc/skel /w/small/ann >>/tmp/log && [[ -z $(find /w/small/ann ! -user ann) ]] || fail "the home of $FACTER_tools is not whole"; }
for FACTER_tools in busybox useradd; do
  # The lab's BusyBox takes no uid.
  [[ $FACTER_tools == busybox ]] || FACTER_number=4100
  for limit_of_disk in size=64k nr_inodes=1; do
    userdel ann 2>/dev/null; umount /w/small 2>/dev/null; mount -t tmpfs -o $limit_of_disk,mode=755 none /w/small
    FACTER_wish=present; run 4; run 4
    mount -o remount,size=9m,nr_inodes=99 /w/small
    [[ ! -d /w/small/ann ]] || { echo own >/w/small/ann/.profile; chown ann /w/small/ann/.profile; }
    run 2; whole; run 0
    [[ $limit_of_disk == nr* || $(</w/small/ann/.profile) == own ]] || fail "the user's own file was replaced"
    [[ $(id -gn ann) == ann ]] || fail "the user has no group"
    grep -q '^ann:!x:' /etc/shadow || fail "the password was not set"
  done
done

# An older useradd makes the home first, and may then fail to write the account.
userdel -r ann 2>/dev/null; printf '#!/bin/sh\nmkdir /w/small/ann; rm $0; exit 1\n' >/usr/local/sbin/useradd; chmod +x /usr/local/sbin/useradd
run 4; run 2; whole

# Neither tool can change what is mounted read-only.
mount --bind -o ro /w/small/ann/deep /w/small/ann/deep
FACTER_number=4101; run 4; run 4; logged 'chown -hR --from=4100 4101' || fail "the change of owner has no remedy"
umount /w/small/ann/deep; chown -hR --from=4100 4101 /w/small/ann; run 0
mount --bind -o ro /w/small/ann/deep /w/small/ann/deep
FACTER_wish=absent; run 4; run 4; logged 'could not remove all of /w/small/ann' || fail "half a removal passed for whole"
umount /w/small/ann/deep; rm -r /w/small/ann; run 0
