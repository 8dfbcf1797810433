# An augtool that dies costs at most the resource that it works on, and none outlives a stopped or killed run.
#: no_ruby
#: debian puppetlabs-augeas-core
#: packages augeas-tools
#: manifest Augeas { lens => 'Shellvars.lns' }
#: manifest augeas { 'first': incl => '/w/first', changes => 'set A 1' }
#: manifest exec { '/bin/sh /tmp/between': }
#: manifest augeas { 'second': incl => '/w/second', changes => 'set A 1' }
#: manifest augeas { 'third': incl => '/w/third', changes => 'set A 1' }
install_packages augeas-tools
printf '#!/bin/sh\necho $$ >/tmp/augtool\nexec /usr/bin/augtool "$@"\n' >/usr/local/sbin/augtool; chmod +x /usr/local/sbin/augtool
echo 'kill -9 "$(cat /tmp/augtool)"' >/tmp/between
run 2
[[ $(cat /w/second) == A=1 ]] || fail "its death while idle failed the next resource"

# Frozen, it is still at work when the signal comes.
echo 'kill -STOP "$(cat /tmp/augtool)"' >/tmp/between
for signal in KILL TERM; do
  echo A=0 >/w/second; : >/tmp/log
  start --test --evaltrace
  await 60 logged 'Augeas\[second\]: Starting' || fail "the run did not get to the second resource"
  tool=$(cat /tmp/augtool) worker=$(cat "$cache/state/agent_catalog_run.lock")
  stopped() { kill -"$signal" "$agent" 2>/dev/null; gone "$agent"; }
  await 30 stopped && await 30 gone "$tool" && await 30 gone "$worker" || fail "something outlived $signal"
  [[ $(cd /w && echo *; cat second) == $'first second third\nA=0' ]] || fail "$signal left a trace"
done

# It dies when it is told to save.
: >/tmp/between; echo A=0 >/w/third
cat >/usr/local/sbin/augtool <<'END'
#!/bin/bash
[[ -e /tmp/crashed ]] && exec /usr/bin/augtool "$@"
touch /tmp/crashed
exec /usr/bin/augtool "$@" < <(sed -u '/save overwrite/Q')
END
run 6
logged 'Augeas\[second\].*augtool (ended unexpectedly|closed its output)' || fail "its end is not reported"
[[ $(cat /w/second /w/third) == $'A=0\nA=1' ]] || fail "the run did not go on with another"
