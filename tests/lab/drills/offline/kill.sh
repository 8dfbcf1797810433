# KILL at each call by which a run changes the store: a run with no server then writes only right content, and the next run mends it all.
#: packages strace
#: modules fixtures
#: manifest file { '/w/a': source => 'puppet:///modules/fixtures/motd' }
#: manifest file { '/w/b': source => "puppet:///modules/fixtures/many/${facts['part']}" }
install_packages strace
store=$cache/client_data/sources
offline() { puppet agent --test --use_cached_catalog --no-report --serverport 1 >>/tmp/log 2>&1; }
export FACTER_part=1; run 2; cp -a $cache /tmp/cache; cp -a /w /tmp/w
export FACTER_part=2
traced() { rm -rf $cache /w; cp -a /tmp/cache $cache; cp -a /tmp/w /w
  strace -f -y -b execve -o /tmp/trace -e 'trace=/^(write$|rename|fsync|unlink|utimens|fchmod)' "$@" puppet agent --test --no-report >/tmp/log 2>&1; }
traced; [[ $? == 2 ]] || fail "the traced run failed"
ls -A $store >/tmp/right
# Each as `NAME N`, for the Nth call of that name. Those for the cached catalog count too, since the store belongs to it.
awk '$2 ~ /^[a-z0-9]+\(/ { name = $2; sub(/\(.*/, "", name); n = ++seen[$1 name]; if (/client_data/) print name, n }' /tmp/trace >/tmp/points
for call in write rename fsync unlink utimens; do grep -q "^$call" /tmp/points || fail "the run makes no $call there"; done

while read -r call n <&3; do
  at="$call $n"
  traced -e "inject=$call:signal=KILL:when=$n"
  logged 'ended by signal 9' || fail "$at: the kill did not land"
  echo junk | tee /w/a >/w/b; offline
  grep -q 'served by the lab' /w/a || fail "$at: what was kept before is lost"
  part=$(grep -o 'many/[12]' $cache/client_data/catalog/$node.json)
  grep -qxE "junk|file ${part#*/}" /w/b || fail "$at: wrong content was written: $(cat /w/b)"
  puppet agent --test --no-report >>/tmp/log 2>&1; [[ $? == [02] ]] || fail "$at: the next run failed"
  ls -A $store | cmp -s /tmp/right || fail "$at: the next run left $(ls -A $store)"
  rm /w/b; offline; grep -qx 'file 2' /w/b || fail "$at: the store was not mended"
done 3</tmp/points
