# `check` says safe with no Ruby, though facts and content change by themselves. It changes nothing on the disk, shows no secret, and leaves the server with the Ruby agent's facts.
#: modules stdlib concat inifile vcsrepo
#: manifest file { '/w/clock': content => "${facts['clock']} ${facts['memory']['system']['available_bytes']}" }
#: manifest file { '/w/stamp': content => "# ${Timestamp.new.strftime('%s%N')} ${generate('/bin/cat', '/proc/sys/kernel/random/uuid')}steady\n" }
#: manifest file { '/w/eager': content => 'new', noop => false, backup => 'puppet' } ~> exec { '/bin/touch /w/refreshed': refreshonly => true, noop => false }
#: manifest exec { '/bin/touch /w/ran': noop => false, unless => '/bin/false' }
#: manifest file { '/w/secret': content => Sensitive('hunter2-hunter2') }
#: manifest file { '/w/audited': audit => all }
#: manifest file { '/w/served': source => 'puppet:///modules/stdlib/../stdlib/metadata.json' } -> notify { 'after a failure': }
#: manifest tidy { '/w/old': recurse => 1, noop => false }
#: manifest ini_setting { 'a': path => '/w/a.ini', section => 's', setting => 'a', value => '2' }
#: manifest concat { '/w/joined': } concat::fragment { 'one': target => '/w/joined', content => 'one' }
#: manifest vcsrepo { '/w/clone': ensure => latest, provider => git, source => '/w/origin', revision => 'main' }
mkdir -p /w/old /etc/facter/facts.d /etc/puppetlabs/facter; echo old | tee /w/{eager,audited,old/file,joined} >/dev/null; printf '[s]\na = 1\n' >/w/a.ini
git init -qb main /w/origin; git -C /w/origin -c user.name=lab -c user.email=lab@lab.test commit -qm one --allow-empty; git clone -q /w/origin /w/clone
printf '#!/bin/sh\necho clock=$(date +%%s%%N)\n' >/etc/facter/facts.d/clock.sh; chmod +x /etc/facter/facts.d/clock.sh
echo 'facts: { ttls: [ { "timezone": 1 day } ] }' | tee /etc/{,puppetlabs/}facter/facter.conf >/dev/null
setting 'prerun_command = /bin/touch /w/prerun' 'postrun_command = /bin/touch /w/postrun' 'graph = true' 'show_diff = true' 'crl_refresh_interval = 1s' 'resubmit_facts = true'
puppet agent --disable; chmod 700 $ssl/certs
# Only the time of the directory that holds the scratch one may move.
disk() { find / /run -xdev \( -path /tmp -o -path /lab -o -path /run/reports \) -prune -o -path $cache -printf '%p %m %u\n' -o -printf '%p %m %u %s %T@ %C@\n' | sort; }
disk >/tmp/before
checks 0 --debug
disk | diff /tmp/before - >/tmp/changed || fail "check changed $(cat /tmp/changed)"
logged '^Verdict: safe to switch, with no Ruby$' || fail "the verdict is wrong"
logged 'catalogs: none' && logged 'differently: none' || fail "something was not compared"
logged 'varies with each compilation in File\[/w/stamp\]$' || fail "the content that varies was not named, or not alone"
logged 'File\[/w/served\], which both agents fail on' && ! logged 'both agents skip' || fail "the failure was not told, or hid what follows it"
! logged hunter2 || fail "a secret was shown"
[[ ! -e $report ]] || fail "a report was sent"
stored=$state/server/var/server_data/facts/$node.json
grep -q clientcert $stored && ! grep -q poppet_version $stored || fail "the server was left with poppet's facts"
