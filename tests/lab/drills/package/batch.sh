# With batch_packages, packages in separate containers share one call; a bad name or a broken script fails alone; and neither TERM nor KILL loses a refresh.
#: manifest define part { package { $name: ensure => installed } }
#: manifest define tell { exec { "/bin/sh -c 'echo ${name} >>/w/told'": refreshonly => true, subscribe => Part[$name] } }
#: manifest $names = $facts['wanted'].split(' ')
#: manifest part { $names: } tell { $names: }
deb() { mkdir -p /tmp/$1/DEBIAN; printf 'Package: %s\nVersion: 1\nArchitecture: all\nMaintainer: lab\nDescription: d\n' $1 >/tmp/$1/DEBIAN/control
  [[ -z $2 ]] || { printf '#!/bin/sh\n%s\n' "$2" >/tmp/$1/DEBIAN/postinst; chmod +x /tmp/$1/DEBIAN/postinst; }
  dpkg-deb -b /tmp/$1 /tmp/repo >/dev/null; }
mkdir /tmp/repo; for n in $(seq 12); do deb p$n; done; deb broken false
for name in slow1 slow2; do deb $name "touch /tmp/begun-$name; until [ -e /tmp/go-$name ]; do sleep 0.1; done"; done
(cd /tmp/repo || exit; dpkg-scanpackages . >Packages 2>/dev/null)
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo 'deb [trusted=yes] file:/tmp/repo ./' >/etc/apt/sources.list; apt-get -qq update 2>/dev/null
setting 'batch_packages = true'
want() { export FACTER_wanted="$*"; : >/w/told; : >/tmp/log; : >/var/log/apt/history.log; }
told() { [[ $(xargs </w/told) == "$*" ]] || fail "refreshed '$(xargs </w/told)', not '$*'"; }

want p1 p2 p3; run 2; told p1 p2 p3
[[ $(grep -c ^Commandline /var/log/apt/history.log) == 1 ]] || fail "apt-get was called more than once"
[[ $(grep -c 'Package.*ensure: created' /tmp/log) == 3 ]] || fail "not each package has its event"
run 0

want p4 no-such p5; run 6; told p4 p5
logged 'Package\[no-such\].*failed: .* install no-such' || fail "the bad name did not fail"

want p6 slow1 p7; start --test; await 120 test -e /tmp/begun-slow1 || fail "the install did not begin"
# Straight to the run, so that it has the signal before the install ends.
pkill -TERM -P $agent; touch /tmp/go-slow1; wait $agent
[[ $(grep -c 'Package.*ensure: created' /tmp/log) == 3 ]] || fail "a stop left an install unreported"
run 2; told p6 slow1 p7

want p8 slow2 p9; start --test; await 120 test -e /tmp/begun-slow2 || fail "the install did not begin"
process=$(pgrep -P $agent | head -n 1); kill -9 $agent $process; await 60 gone $process; touch /tmp/go-slow2
await 120 eval '! pgrep -x "dpkg|apt-get" >/dev/null' || fail "dpkg did not end"
run 2; told p8 slow2 p9

want p10 broken p11; run 6; told p10 p11
