#: modules cron_core
#: before printf 'MAILTO=ops\n8 8 * * * /bin/stray  now\n# Puppet Name: times\nA=1\n1 2,3 4 * * /bin/old\n# Puppet Name: boot\n5 * * * * /bin/boot\n# Puppet Name: back\nB=2\nA=1\n@daily /bin/back\n' | crontab -
#: before printf '# Puppet Name: stale\n@hourly /bin/stale\n9 9 * * * /bin/theirs\n' | crontab -u daemon -
#: between crontab -l | sed 's/^10-20/11-20/; s/^C=3/C=4/; s,/bin/boot,/bin/drift,' | crontab -
#: ignore /var/spool/cron/*
#: inspect for u in root daemon bin; do crontab -l -u $u | grep -v '^# HEADER'; done
resources { 'cron': purge => true }
cron { 'times': command => ' /bin/new ', minute => '10-20/5', hour => absent, month => ['Jan', 'december'], environment => ['C=3', 'D=4'] }
cron { 'boot': command => '/bin/boot', special => 'reboot', environment => 'E=5' }
cron { 'back': special => absent, weekday => [0, 'sat'], environment => ['A=1', 'B=2'] }
cron { 'shown': command => '/bin/shown', noop => true }
cron { 'by target': command => 'date +\%F', monthday => '01', target => 'bin' }
