# What a guard does to mounts is seen, though the kernel's list is not read again after each guard.
#: packages strace
install_packages strace
entry() { echo "{\"type\": \"Mount\", \"title\": \"/w/$1\", \"parameters\": {\"ensure\": \"mounted\", \"device\": \"tmpfs\", \"fstype\": \"tmpfs\"}},"; }
guard() { echo "{\"type\": \"Exec\", \"title\": \"$1\", \"parameters\": {\"command\": \"/bin/false\", \"unless\": \"/bin/sh /tmp/$1\"}},"; touch /tmp/$1; }
points=(first gone bound old/moved {1..20})
for point in "${points[@]}"; do mkdir -p /w/$point; entry $point; guard ${point##*/}; done >/tmp/resources
echo "{\"resources\": [$(</tmp/resources) {\"type\": \"Anchor\", \"title\": \"end\"}]}" >/tmp/catalog.json
apply() { "${@:2}" puppet apply --detailed-exitcodes --catalog /tmp/catalog.json >>/tmp/log 2>&1; [[ $? == "$1" ]] || fail "the exit code is not $1"; }
mounts() { grep -c " /w/$1 " /proc/mounts; }
apply 2
apply 0 strace -fo /tmp/calls -e trace=open,openat
reads=$(grep -c /proc/self/mounts /tmp/calls)
((reads > 0 && reads < 4)) || fail "the list was read $reads times"

umount /w/bound; mkdir /w/source
echo 'umount /w/gone' >/tmp/first
echo 'mount --bind /w/source /w/bound' >/tmp/gone
echo 'mv /w/old /w/new; mkdir -p /w/old/moved' >/tmp/bound
apply 2
[[ $(mounts gone) == 1 ]] || fail "what a guard unmounted was not mounted again"
[[ $(mounts bound) == 1 ]] || fail "what a guard mounted was mounted over"
[[ $(mounts old/moved) == 1 ]] || fail "a mount that a guard moved away was taken to be there"
