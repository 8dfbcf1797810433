#: modules sshkeys_core
#: before useradd -m keys; k=/home/keys/.ssh; mkdir $k; printf 'ssh-rsa ONE\nssh-rsa OLD change\nno-pty ssh-rsa A bare\nssh-rsa TWO\nssh-rsa B gains\nfrom="a b" ssh-dss C two words\n' >$k/authorized_keys; chown -R keys: $k
#: before mkdir /w/closed; touch /w/closed/keys; chown keys: /w/closed/keys
#: between sed -i 's/^no-pty,//; s/NEW/DRIFT/' /home/keys/.ssh/authorized_keys
user { 'keys': purge_ssh_keys => true }
ssh_authorized_key { 'change': user => 'keys', type => 'ed25519', key => 'NEW' }
ssh_authorized_key { 'bare': user => 'keys', type => 'ssh-rsa', key => 'A' }
ssh_authorized_key { 'gains': user => 'keys', options => ['no-pty', 'command="a \"b\", c"'] }
ssh_authorized_key { 'closed': user => 'keys', type => 'rsa', key => 'E', target => '/w/closed/keys' }
ssh_authorized_key { 'late': user => 'late', type => 'rsa', key => 'F' }
user { 'late': ensure => present, managehome => true }
ssh_authorized_key { 'no user': ensure => absent, user => 'missing' }
