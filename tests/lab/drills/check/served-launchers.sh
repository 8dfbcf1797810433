# A job that runs the Ruby agent, or a script in Ruby, is found though its text is not in the catalog.
#: no_ruby
#: manifest file { '/etc/cron.d/converge': source => '/w/served/job' }
#: manifest file { '/w/converge': source => '/w/served/converge' }
#: manifest file { '/w/tool': source => '/w/served/tool' }
#: manifest file { '/etc/cron.d/other': source => '/w/served/other' }
mkdir -p /w/served /etc/cron.d; cd /w/served || exit
echo '0 0 31 2 * root /w/converge' >job; echo '0 0 31 2 * root /bin/true' >other
printf '#!/bin/sh\nexec /opt/puppetlabs/bin/puppet agent -t\n' >converge; echo '#!/usr/bin/env ruby' >tool
run 2
checks 2
logged '^Verdict: not safe to switch: File\[/etc/cron.d/converge\]: it keeps the Ruby agent running, which would undo the switch$' || fail "the job was not named, or not alone"
logged '^  File\[/w/tool\]$' || fail "the script was not said to need Ruby"
