# `check` says safe when the catalog is the Ruby agent's, and shows what a Ruby fact would change until it is made external.
#: manifest file { '/w/a': content => "${facts['raid']}" }
/usr/bin/puppet agent --test >/dev/null 2>&1
puppet check >/tmp/log 2>&1 || fail "an equal catalog was not called safe"
export FACTERLIB=/w/facter; mkdir $FACTERLIB
echo "Facter.add(:raid) { setcode { File.exist?('/proc/mdstat') } }" >$FACTERLIB/raid.rb
/usr/bin/puppet agent --test >/dev/null 2>&1
puppet check >/tmp/log 2>&1
[[ $? == 2 ]] && logged 'raid: Ruby has' && logged 'File\[/w/a\]: differs in content' || fail "the fact's effect was not shown"
run 2; puppet check >/tmp/log 2>&1
[[ $? == 2 ]] || fail "poppet's own catalog passed for the Ruby agent's"
/usr/bin/puppet agent --test >/dev/null 2>&1
mkdir -p /etc/facter/facts.d
printf '#!/bin/sh\nif [ -e /proc/mdstat ]; then echo "raid: true"; else echo "raid: false"; fi\n' >/etc/facter/facts.d/raid.sh; chmod +x /etc/facter/facts.d/raid.sh
puppet check --json >/tmp/log 2>&1 && logged '"safe": true' || fail "the external fact did not make it safe"
