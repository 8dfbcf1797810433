# `resource` lists the entries that Ruby lists, and is not stopped by one that no manifest could have made.
#: manifest notify { 'unused': }
mkdir -p /w/m '/w/a b' /etc/ssh /etc/yum.repos.d; mount -t tmpfs tmpfs /w/m; mount -t tmpfs tmpfs /w/m; mount -t tmpfs tmpfs '/w/a b'
printf '%s\n' 'tmpfs /w/n/ tmpfs noauto 0 0' '/dev/a none swap sw 0 0' '/dev/b none swap sw 0 0' 'tmpfs /w/a\040b tmpfs rw 1 2' 'x /short' >/etc/fstab
printf '%s\n' '10.0.0.1 one b c # note' '10.0.0.2 twice' '10.0.0.3 twice' >>/etc/hosts
printf '%s\n' 'root: a, b' 'x: "|/bin/a b"' 'y: :include:/a/b' 'x: other' >/etc/aliases
printf '%s\n' 'h,alias ssh-rsa AAAA' 'h ssh-ed25519 BBBB' '[h]:22 ssh-rsa CCCC note' >/etc/ssh/ssh_known_hosts
listing() { "$1" resource "$2" --modulepath /usr/share/puppet/modules 2>>/tmp/log; }
for type in mount host mailalias sshkey; do
  listing /usr/bin/puppet $type >/tmp/ruby || fail "Ruby could not list $type"
  listing puppet $type | diff /tmp/ruby - >/tmp/diff || fail "$type: $(head -40 /tmp/diff)"
done

echo 'x /odd ext4 rw 2 0' >>/etc/fstab; echo '10.0.0.999 -odd' >>/etc/hosts; echo 'odd: :include:here' >>/etc/aliases
echo 'odd ssh-newer AAAA' >>/etc/ssh/ssh_known_hosts; printf '[odd]\nbaseurl=s3://a\nenabled=on\n' >/etc/yum.repos.d/a.repo
for type in mount host mailalias sshkey yumrepo; do
  listing puppet $type | grep -q "^$type { '.\?odd" || fail "an odd $type is not listed"
done
