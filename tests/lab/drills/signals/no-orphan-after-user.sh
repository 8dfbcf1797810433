# A run that has written a file with a user's rights still ends when its agent is killed.
#: modules sshkeys_core
#: manifest ssh_authorized_key { 'k': user => 'keyed', type => 'ssh-ed25519', key => 'AAAA' }
#: manifest -> exec { '/bin/sh -c "echo \$\$ >/w/began; exec sleep 999"': }
useradd -m keyed
start --test
await 60 test -s /w/began || fail "the run never began"
grep -q AAAA /home/keyed/.ssh/authorized_keys || fail "the key was not written"
worker=$(pgrep -P $agent)
kill -9 $agent
await 30 eval 'gone $worker && gone $(cat /w/began)' || fail "the run or its command outlived the agent"
