# A dpkg that a run left interrupted is put right, with its hold, but not under noop and not if it is another's.
#: manifest package { 'other': ensure => $facts['other'] } package { 'slow': ensure => $facts['slow'] }
mkdir -p /tmp/repo
deb() { mkdir -p /tmp/$1/DEBIAN; printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: lab\nDescription: d\n' $1 $2 >/tmp/$1/DEBIAN/control
  for s in preinst postinst postrm; do printf '#!/bin/sh\nif rm /tmp/stall-%s 2>/dev/null; then touch /tmp/begun; until rm /tmp/go 2>/dev/null; do sleep 0.1; done; fi\n' $s >/tmp/$1/DEBIAN/$s; chmod +x /tmp/$1/DEBIAN/$s; done
  dpkg-deb -b /tmp/$1 /tmp/repo >/dev/null; }
deb other 1; for v in 1 2 3 4; do deb slow $v; done
(cd /tmp/repo && for f in *.deb; do dpkg-deb -f $f; printf 'Filename: %s\nSize: %s\nSHA256: %.64s\n\n' $f $(stat -c %s $f) "$(sha256sum $f)"; done >Packages)
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo 'deb [trusted=yes] file:/tmp/repo ./' >/etc/apt/sources.list; apt-get -qq update 2>/dev/null
family() { echo $1; for child in $(pgrep -P $1); do family $child; done; }
# interrupt SCRIPT COMMAND...: as a power loss would, while that script of the package runs
interrupt() { rm -f /tmp/begun; touch /tmp/stall-$1; shift; "$@" >>/tmp/log 2>&1 & local top=$!
  await 120 test -e /tmp/begun || fail "the install did not begin"
  local all; all=$(family $top); kill -STOP $all; kill -9 $all; for pid in $all; do await 20 gone $pid; done; }
is() { local found; found=$(dpkg-query -Wf '${db:Status-Abbrev}${Version}' slow); [[ $found == "$1" ]] || fail "slow is '$found', not '$1'"; }
export FACTER_other=absent FACTER_slow=1

interrupt postinst puppet agent --test
run 0 --noop; is 'iF 1'
FACTER_other=1; run 2; is 'ii 1'; run 0

# apt itself mends neither half a removal nor a first unpacking.
FACTER_slow=absent; interrupt postrm puppet agent --test; is 'rH 1'
run 2; is 'rc 1'
FACTER_slow=1; interrupt preinst puppet agent --test; is 'iHR1'
FACTER_slow=purged; run 2
FACTER_slow=1; interrupt preinst puppet agent --test
run 2; is 'ii 1'

apt-mark hold slow >/dev/null; FACTER_slow=2
interrupt preinst puppet agent --test
FACTER_slow=present; run 2; run 0
[[ -z $(dpkg --audit) ]] || fail "dpkg is not whole after an unpacking was cut short"

# The hold is lifted, and apt has not got as far as dpkg.
apt-get -y --allow-downgrades --allow-change-held-packages install slow=1 >/dev/null 2>&1; apt-mark hold slow >/dev/null
echo 'DPkg::Pre-Invoke { "/tmp/slow/DEBIAN/preinst"; };' >/etc/apt/apt.conf.d/stall; FACTER_slow=3
interrupt preinst puppet agent --test; is 'ii 1'
FACTER_slow=1; run 2; is 'hi 1'; run 0

# Only the agent dies, and the next run meets its dpkg at work.
rm /tmp/begun; touch /tmp/stall-postinst; FACTER_slow=2; start --test
await 120 test -e /tmp/begun || fail "the install did not begin"
# The run is a process of its own, and holds the run's lock until it has reported.
worker=$(pgrep -P $agent) || fail "the run was not under way"
kill -9 $agent; await 20 logged 'broken off' && await 20 gone $worker || fail "the run did not end"
start --test; await 60 logged 'Waiting up to' || fail "it did not wait for the lock"
touch /tmp/go; wait $agent; [[ $? == 2 ]] || fail "the run after the wait failed"
run 0; [[ -z $(dpkg --audit) ]] || fail "dpkg is not whole"

interrupt postinst dpkg -i /tmp/repo/slow_4_all.deb
FACTER_other=absent FACTER_slow=4; run 4; run 4; is 'iF 4'
logged "not in a run of this agent; run 'dpkg --configure -a'" || fail "the error has no remedy"
