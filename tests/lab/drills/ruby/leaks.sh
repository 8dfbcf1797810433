# Ruby's children get no descriptor of ours, its daemons hold up no run, and a secret is in no argument, file or log.
#: modules unruly
#: manifest unruly { 'spawns': ensure => present, code => 'File.write("/w/spawned", spawn("sleep", "4242"))' }
#: manifest unruly { 'forks': ensure => present, code => 'File.write("/w/forked", fork { sleep })' }
#: manifest unruly { 'looks': ensure => present, token => Sensitive('hunter2'), code => 'Puppet.notice("using #{token}"); system("cat /proc/*/cmdline /proc/*/environ >/w/seen; find /tmp /var/cache/puppet /dev/shm -type f ! -path \"*/catalog/*\" ! -path /tmp/drill | xargs cat >>/w/seen")' }
#: manifest unruly { 'nested': ensure => present, token => { 'key' => Sensitive('hunter2') }, code => 'raise token["key"].unwrap' }
#: manifest file { '/w/failed': content => Deferred('unruly::run', ['raise "bad #{@argument.unwrap}"', Sensitive('hunter2')]) }
exec 9</etc/passwd
run 6 --debug --no-preprocess_deferred
pattern='hunter[2]'
grep -qa 'JSON.parse' /w/seen && ! grep -qa "$pattern" /w/seen || fail "the secret was in an argument or a file"
logged 'using \[redacted\]' && logged 'bad \[redacted\]' && ! grep -q "$pattern" /tmp/log $report $cache/state/*.yaml || fail "the secret was logged"
kill "$(cat /w/spawned)" "$(cat /w/forked)"; rm /w/spawns /w/forks
run 6 --no-preprocess_deferred
held() { readlink /proc/"$(cat "$1")"/fd/* | grep -v anon_inode | xargs; }
[[ $(held /w/spawned) == '/dev/null /dev/null /dev/null' ]] || fail "a command inherited $(held /w/spawned)"
[[ $(held /w/forked) == '/dev/null /dev/null /dev/null' ]] || fail "a fork inherited $(held /w/forked)"
