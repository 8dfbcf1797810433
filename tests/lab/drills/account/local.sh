# forcelocal and members need no libuser, a hash reaches no command line, and a converged run starts no tool.
#: manifest group { 'far': forcelocal => true, gid => 4500 }
#: manifest user { 'far': forcelocal => true, uid => 4500, gid => 'far', managehome => true, groups => ['adm'], password => '$6$pepper$x', password_max_age => 9 }
#: manifest user { 'gone': ensure => absent } group { 'gone': ensure => absent }
#: manifest group { 'some': members => ['far'], require => User['far'] }
#: manifest group { 'only': members => ['far', 'bin'], auth_membership => true, require => User['far'] }
#: manifest group { 'new': members => 'bin' }
mkdir /etc/userdb
echo '{"userName":"far","uid":4400,"gid":4400}' >/etc/userdb/far.user
echo '{"groupName":"far","gid":4400}' >/etc/userdb/far.group
getent passwd far >/dev/null || fail "NSS does not know the user"
groupadd -U daemon some; groupadd -U daemon only; useradd gone
for tool in useradd usermod userdel chage chpasswd groupadd groupmod groupdel gpasswd getent; do
  printf '#!/bin/sh\necho %s "$@" >>/w/calls\nexec %s "$@"\n' $tool "$(type -P $tool)" >/usr/local/sbin/$tool
  chmod +x /usr/local/sbin/$tool
done
run 2 --debug
grep -q '^far:x:4500:4500::/home/far:' /etc/passwd && [[ $(stat -c %u /home/far) == 4500 ]] || fail "no local user was made"
grep -q '^far:$6$pepper$x:[0-9]*:0:9:' /etc/shadow || fail "the password was not set"
[[ $(grep -E '^(some|only|new):' /etc/group | cut -d: -f4 | xargs) == 'daemon,far bin,far bin' ]] || fail "wrong members"
logged 'members changed daemon to daemon,far' || fail "the change of members was not logged"
! grep -q ^gone: /etc/passwd /etc/group || fail "an account was not removed"
grep -q ^useradd /w/calls || fail "the tools' command lines were not recorded"
cat /w/calls /tmp/log $report $cache/state/last_run_report.yaml $cache/state/*.yaml >/tmp/shown
! grep -q pepper /tmp/shown || fail "the hash was shown"
rm /w/calls; run 0
[[ ! -e /w/calls ]] || fail "a converged run started $(head -1 /w/calls)"
