# A failed start shows the journal. An agent that restarts its own unit, even by an alias, still sends its report.
#: systemd
#: manifest service { 'broken': ensure => running }
#: manifest file { '/w/conf': content => 'x' } ~> service { 'alias': ensure => running }
units=/etc/systemd/system
printf '[Service]\nExecStartPre=/bin/sh -c "echo bad-$((6*7)); sleep 1; false"\nExecStart=/bin/true\n' | sed 's/\$/$$/' >$units/broken.service
cat >$units/agent.service <<UNIT
[Service]
ExecStart=/bin/sh -c 'echo >>/w/starts; test -e /w/conf && exec sleep 999; exec puppet agent --test >>/tmp/log 2>&1'
TimeoutStopSec=600
SuccessExitStatus=1 2 4 6
UNIT
ln -s agent.service $units/alias.service
touch /w/starts; systemctl daemon-reload; systemctl start agent
restarted() { [[ $(wc -l </w/starts) == 2 ]]; }
await 60 restarted || fail "the unit was not restarted"
logged 'bad-42' || fail "the failed start does not show the journal"
reported "sorted(k for k, v in r['resource_statuses'].items() if v['failed']) == ['Service[broken]']" || fail "the wrong resources failed"
reported "r['resource_statuses']['Service[alias]']['events'][0]['status'] == 'success'" || fail "the refresh was not reported"
