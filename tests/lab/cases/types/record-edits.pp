#: modules host_core mailalias sshkeys_core cron_core
#: before echo '7 7 * * * /bin/adopted' | crontab -
#: ignore /var/spool/cron/*
#: inspect crontab -l
#: before printf '10.0.0.1\tbare.test\n10.0.0.2\tfull.test\ta b\t# old\n10.0.0.3\tmoved.test\tm\n10.0.0.4\teither.test\n10.0.0.5\tshown.test\tx\n' >>/etc/hosts
#: before printf 'team: a,"|/bin/x a,b"\nlist: :include: /etc/old\nwas: :include: /etc/was\nsame: a,b\n' >/etc/aliases
#: before mkdir -p /etc/ssh; printf '# ours\na.test,a ssh-rsa OLD\na.test ssh-ed25519 KEEP\nb.test ssh-rsa B\nstray.test ssh-dss S\n' >/etc/ssh/ssh_known_hosts
#: between sed -i 's/\tone two/\tdrift/; s/10.0.0.2/10.9.9.9/' /etc/hosts; sed -i '/^team/d; s/^same: a,b/same: b/' /etc/aliases
host { 'bare.test': host_aliases => ['one', 'two'], comment => 'new' }
host { 'full.test': ip => '10.0.0.2', host_aliases => [], comment => '' }
host { 'moved.test': target => '/w/hosts' }
host { 'either.test': ip => ['10.0.0.9', '10.0.0.4'] }
host { 'shown.test': ip => '::1', host_aliases => 'y', noop => true }
host { 'untouched.test': }
cron { 'adopted': command => '/bin/adopted', minute => 7, month => '*' }
mailalias { 'team': recipient => ['|/bin/x a,b', 'c+d@lab.test'] }
mailalias { 'list': file => '/etc/new' }
mailalias { 'was': recipient => 'root' }
mailalias { 'same': recipient => ['a', 'b'] }
mailalias { 'fresh': file => '/etc/fresh', target => '/w/aliases' }
resources { 'sshkey': purge => true }
sshkey { 'a.test@ssh-rsa': key => 'NEW', host_aliases => [] }
sshkey { 'a.test@ssh-ed25519': key => 'KEEP', host_aliases => ['a', '10.0.0.1'] }
sshkey { 'b.test@ssh-rsa': ensure => absent }
