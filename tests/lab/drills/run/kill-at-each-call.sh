# KILL at each call by which a run renames, syncs, links, unlinks, makes a directory, or sets an owner or mode:
# files are old or new, and the next run converges and leaves no litter. A traced run says which calls there are.
#: packages strace
#: modules stdlib concat inifile archive
#: manifest File { notify => Exec['r'] }
#: manifest file { '/w/a': content => "new\n", mode => '0640', backup => '.bak' }
#: manifest file { '/w/b': content => "new\n", backup => puppet }
#: manifest file { '/w/l': ensure => link, target => '/w/a' }
#: manifest file { '/w/d': ensure => directory, owner => nobody, mode => '0700' }
#: manifest file { '/w/t': source => '/tmp/src', recurse => true }
#: manifest file_line { 'x': path => '/w/fl', line => 'new', notify => Exec['r'] }
#: manifest ini_setting { 'x': path => '/w/ini', section => 's', setting => 'k', value => 'v' }
#: manifest concat { '/w/c': } concat::fragment { 'f': target => '/w/c', content => "new\n" }
#: manifest archive { '/w/x.tar': source => '/tmp/x.tar', extract => true, extract_path => '/w/x', creates => '/w/x/src', cleanup => false }
#: manifest exec { 'r': command => '/bin/touch /w/refreshed', refreshonly => true }
install_packages strace
mkdir -p /tmp/src/s; echo 1 >/tmp/src/s/1; echo 2 >/tmp/src/2; tar -C /tmp -cf /tmp/x.tar src
calls='/^(rename|f(data)?sync|(sym)?link|unlink|rmdir|mkdir|[fl]?ch(own|mod))'
mkdir /w/x; for f in a b d fl c; do echo old >/w/$f; done; ln -s old /w/l; echo '[s]' >/w/ini
cp -a /w /tmp/w

# A line for each path in /w and each file's content, and for any litter in the agent's own directories.
shot() { find /w -printf '%y %p %m %u %l\n' -type f -exec md5sum {} + && find $cache $ssl -name '*.tmp' -o -name '*.lock'; }
reset() { rm -rf /w $cache && cp -a /tmp/w /w && cp -a /tmp/cache $cache; }
traced() { reset && strace -f -y -b execve -o /tmp/trace -e "trace=$calls" "$@" >/tmp/log 2>&1; }

shot >/tmp/old
run 2; shot | sort >/tmp/new; sort -u /tmp/old /tmp/new >/tmp/either
# A cached catalog that is the same as the new one would not be written.
echo >>$cache/client_data/catalog/$node.json
rm -r $cache/clientbucket; cp -a $cache /tmp/cache

# points FLAG...: each call of such a run, as `NAME N ARGUMENTS` for the Nth of that name
points() {
  traced puppet agent --test "$@"; [[ $? == 2 ]] || fail "the traced run failed"
  awk '$2 ~ /^[a-z0-9]+\(/ { if (pid && $1 != pid) exit 1; pid = $1; sub(/\(/, " "); $1 = ""; $3 = ++seen[$2] " " $3; print }' /tmp/trace >/tmp/points ||
    fail "more than one process makes these calls"
}

# kill_at_each FLAG...: takes the points from standard input, and counts them in $kills
kill_at_each() {
  local call n at
  while read -r call n _; do
    at="$call $n"
    traced -e inject=$call:signal=KILL:when=$n puppet agent --test "$@" </dev/null
    awk -v call="$call(" -v n=$n 'index($2, call) == 1 { seen[$1]++ } /killed by SIGKILL/ { landed = seen[$1] == n; exit } END { exit !landed }' /tmp/trace &&
      logged 'ended by signal 9' || fail "$at: the kill did not land there"
    [[ -f /w/a && -f /w/b && -f /w/c && -f /w/fl && -f /w/ini && -L /w/l ]] || fail "$at: a file is missing"
    shot | grep -vE '^d |\.tmp( |$)|\.lock$' | grep -vxFf /tmp/either >/tmp/neither && fail "$at: neither old nor new: $(xargs </tmp/neither)"
    puppet agent --test "$@" </dev/null >/tmp/log 2>&1
    [[ $? == [02] ]] || fail "$at: the next run failed"
    shot | sort | diff /tmp/new - >/tmp/diff || fail "$at: the next run left: $(grep '^[<>]' /tmp/diff | xargs)"
    kills=$((kills + 1))
  done
}

# Puts the points from the first call in /w to the last in /tmp/applying, and the others in /tmp/around.
divide() {
  awk 'NR == FNR { if (/[<"]\/w[\/>]/) { last = FNR; if (!first) first = FNR }; next }
    { print >(FNR >= first && FNR <= last ? "/tmp/applying" : "/tmp/around") }' /tmp/points /tmp/points
}
names() { awk '{ print $1 }' /tmp/applying; }

points; divide; all=$(wc -l </tmp/points) applying=$(names) kills=0
for call in rename fsync symlink unlink mkdir chown chmod; do
  grep -qE "^ *f?$call(at2?)? " /tmp/points || fail "the run makes no $call"
done
for file in /catalog last_run_report state.yaml; do
  grep -q "rename.*$file" /tmp/around || fail "the writing of $file is not among the points"
done
kill_at_each </tmp/around

# The server is the costly part of a run, and the calls in between are the same without it.
points --use_cached_catalog --no-report; divide
[[ $(names) == "$applying" ]] || fail "a run from the cache makes other calls"
kill_at_each --use_cached_catalog --no-report </tmp/applying
((kills == all)) || fail "$kills of $all points were tried"
echo "$kills kills landed"
