# KILL at each rename, sync, link and unlink of a whole run: files are old or new, and the next run converges and leaves no litter.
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
reset() { rm -rf /w/* /w/.[a-z]* $cache/clientbucket; mkdir /w/x; for f in a b d fl c; do echo old >/w/$f; done; ln -s old /w/l; echo '[s]' >/w/ini; }
shot() { (cd /w || exit; find . -printf '%p %y %m %u %l\n'; find . -type f -exec md5sum {} +; find $cache $ssl -name '*.tmp' -o -name '*.lock') | sort; }
reset; run 2; shot >/tmp/want; bad=0 kills=0
for call in renameat rename fsync symlinkat unlinkat mkdirat fchown; do
  for n in $(seq 60); do
    ((SECONDS < 160)) || break 2
    reset
    strace -f -b execve -o /tmp/trace -e trace=$call -e inject=$call:signal=KILL:when=$n puppet agent -t --use_cached_catalog >/dev/null 2>&1
    grep -q 'killed by SIGKILL' /tmp/trace || break
    ((kills++))
    for f in a b c; do grep -qxE 'old|new' /w/$f || { echo "$call $n: /w/$f is neither"; bad=1; }; done
    test -L /w/l || { echo "$call $n: no link"; bad=1; }
    puppet agent -t --use_cached_catalog >/tmp/log 2>&1
    shot | diff /tmp/want - >/tmp/diff || { echo "$call $n:"; grep '^[<>]' /tmp/diff | head -5; grep -E 'Err|Warn' /tmp/log; bad=1; }
  done
  echo "$call: $((n - 1)) points"
done
((kills > 10 && !bad)) || fail "of $kills kills, some left a mark"
