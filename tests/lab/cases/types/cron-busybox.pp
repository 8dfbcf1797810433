#: modules cron_core
#: packages busybox-static
#: before apt-get install -y busybox-static; ln -s /bin/busybox /usr/local/bin/crontab
#: before printf '# Puppet Name: job\n1 * * * * /bin/old\n' | crontab -; echo '2 2 * * * /bin/own' | crontab -u daemon -
#: inspect for u in root daemon; do crontab -u $u -l | grep -v '^# HEADER'; done
#: ignore /var/spool/cron/*
cron { 'job': command => '/bin/new', hour => 4 }
cron { 'theirs': command => '/bin/theirs', minute => [0, 30], user => 'daemon' }
