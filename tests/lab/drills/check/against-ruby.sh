# `check` says safe when the catalog is the Ruby agent's, and shows what a Ruby fact would change without Ruby, until it is made external.
#: manifest file { '/w/a': content => "${facts['raid']}" }
ruby_run() { /usr/bin/puppet agent --test >/tmp/log 2>&1; [[ $? == 2 ]] || fail "the Ruby agent changed nothing, or failed"; }
check() { puppet check "${@:2}" >/tmp/log 2>&1; [[ $? == "$1" ]]; }
export FACTERLIB=/w/facter; mkdir $FACTERLIB
echo "Facter.add(:raid) { setcode { File.exist?('/proc/mdstat') } }" >$FACTERLIB/raid.rb
ruby_run
check 0 && logged 'the facts in raid.rb' || fail "an equal catalog was not called safe"
setting 'ruby = none'
check 2 && logged 'raid: Ruby has' && logged 'File\[/w/a\]: differs in content' || fail "the fact's effect was not shown"
run 2
check 2 && logged 'cached catalog: not compared' || fail "poppet's own catalog passed for the Ruby agent's"
ruby_run
mkdir -p /etc/facter/facts.d
printf '#!/bin/sh\nif [ -e /proc/mdstat ]; then echo "raid: true"; else echo "raid: false"; fi\n' >/etc/facter/facts.d/raid.sh; chmod +x /etc/facter/facts.d/raid.sh
check 0 --json && logged '"safe": true' || fail "the external fact did not make it safe"
