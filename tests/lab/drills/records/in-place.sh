# A file that cannot be replaced is edited in place, and a full disk leaves it as it was.
#: modules sshkeys_core
#: manifest ssh_authorized_key { 'added': user => 'ann', target => '/w/closed/keys', type => 'rsa', key => 'AAAA' }
useradd -m ann; mkdir /w/closed /w/small; mkdir -m 777 /w/open; mkdir -m 1777 /w/sticky
add() { "${as[@]}" puppet resource file_line a path="$1" line="$2" >>/tmp/log 2>&1; }

as=(setpriv --reuid ann --regid ann --clear-groups env HOME=/home/ann)
for file in /w/{closed,open,sticky}/file; do
  echo old >$file; chown root:ann $file; chmod 664 $file
  add $file added || fail "a user could not edit $file"
  [[ $(echo $(cat $file; stat -c %U:%G:%a $file; ls -A ${file%/*})) == 'old added root:ann:664 file' ]] || fail "$file is wrong"
done
chmod 644 /w/open/file
! add /w/open/file more && logged 'Could not write /w/open/file: Permission denied' || fail "a user changed a file that is closed to them"

echo '# old' >/w/closed/keys; chown root:ann /w/closed/keys; chmod 660 /w/closed/keys
run 2
[[ $(echo $(cat /w/closed/keys; stat -c %U:%a /w/closed/keys)) == '# old ssh-rsa AAAA added root:660' ]] || fail "the shared keys are wrong"

as=(env)
mount -t tmpfs -o size=16k tmpfs /w/small; seq 1000 >/w/small/file; touch /w/point; mount --bind /w/small/file /w/point
cat /dev/zero >/w/small/filler 2>/dev/null
long=$(printf '%05000d' 0)
! add /w/point $long && logged 'Could not write /w/point: No space left' || fail "the full disk was not reported"
seq 1000 | cmp -s - /w/point || fail "the full disk damaged the file"
rm /w/small/filler
add /w/point $long && [[ $(tail -2 /w/small/file) == 1000$'\n'$long ]] || fail "the mount point was not edited"
