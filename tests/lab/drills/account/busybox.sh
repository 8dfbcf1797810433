# With only BusyBox, accounts are added, changed and removed. Debian builds it without these applets, so a script
# stands in for them.
#: manifest group { 'ops': gid => 4100 } group { 'old': gid => 4290, members => ['bin'] } group { 'gone': ensure => absent }
#: manifest user { 'new': uid => 4100, gid => 'ops', groups => ['adm'], membership => inclusive, managehome => true, comment => 'New', password => '$6$pepper$x', expiry => '2040-01-01' }
#: manifest user { 'robot': ensure => present, system => true }
#: manifest user { 'one': uid => 4111, home => '/srv', shell => '/bin/bash', comment => 'One', groups => ['audio'], membership => inclusive, password_max_age => -1, password => '!!' }
#: manifest user { 'two': ensure => absent, managehome => true }
#: manifest user { 'squatter': ensure => absent, managehome => true }
groupadd gone; groupadd -g 4200 old; useradd -g old -G mail one; useradd -m -G mail two; useradd -d /srv squatter
mkdir /w/shadow; mv /usr/sbin/{user,group}{add,mod,del} /w/shadow
rm -f /usr/sbin/{add,del}{user,group}
cat >/usr/bin/busybox <<'SCRIPT'
#!/bin/bash
PATH=/w/shadow:$PATH options=() home=-m
case ${0##*/} in
  addgroup) exec groupadd "${@/#-S/-r}";;
  delgroup) exec groupdel "$@";;
  deluser) exec userdel "${@/#--remove-home/-r}";;
esac
while getopts DSHg:s:u:h:G: option; do
  case $option in
    S) options+=(-r);; H) home=-M;; g) options+=(-c "$OPTARG");; h) options+=(-d "$OPTARG");;
    s | u) options+=("-$option" "$OPTARG");; G) options+=(-g "$OPTARG" -G "$OPTARG");; \?) exit 1;;
  esac
done
exec useradd $home "${options[@]}" "${@:OPTIND}"
SCRIPT
chmod +x /usr/bin/busybox
for applet in {add,del}{user,group}; do ln -s /usr/bin/busybox /usr/sbin/$applet; done
touch -d '1 hour ago' /etc/passwd+; touch -d '1 year' /etc/group+
has() { grep -qx "$2" "/etc/$1" || fail "/etc/$1 has $(grep "^${2%%:*}:" "/etc/$1")"; }
run 6
reported "sorted(k for k, v in r['resource_statuses'].items() if v['failed']) == ['User[squatter]']" || fail "the wrong resources failed"
has passwd 'new:x:4100:4100:New:/home/new:/bin/sh'; has shadow 'new:$6$pepper$x:[0-9]*:0:99999:7::25567:'
has passwd 'one:x:4111:4290:One:/srv:/bin/bash'; has shadow 'one:!!:[0-9]*:0::7:::'
has passwd 'robot:x:[0-9]\{3\}:[0-9]\{3\}::/home/robot:/bin/sh'
has group 'ops:x:4100:'; has group 'old:x:4290:bin'; has group 'mail:x:8:'; has gshadow 'mail:.*::'; has gshadow 'audio:.*one'
[[ $(id -Gn new) == 'ops adm' && -d /home/new && ! -e /home/robot && ! -e /home/two ]] || fail "wrong groups or homes"
! grep -qE '^(two|gone):' /etc/{passwd,shadow,group} || fail "an account was not removed"
[[ $(stat -c %a:%G /etc/shadow) == 640:shadow && ! -e /etc/passwd+ ]] || fail "a mode changed, or a lock was left"
[[ -d /srv ]] && logged 'not a folder of its own' || fail "a home that is not the user's was not spared"
/w/shadow/userdel squatter; run 0
