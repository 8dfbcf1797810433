# Keys are read and written with their user's rights, and a purge is not fooled by another user's comment.
#: modules sshkeys_core
#: manifest ssh_authorized_key { ['file', 'folder', 'plain'].map |$u| { "${u}@lab" }: type => 'rsa', key => 'AAAA' }
#: manifest ['file', 'folder', 'plain'].each |$u| { Ssh_authorized_key["${u}@lab"] { user => $u } }
#: manifest user { 'plain': purge_ssh_keys => true }
#: manifest ['closed', 'open'].each |$d| { ssh_authorized_key { $d: user => 'plain', type => 'rsa', key => 'C', target => "/w/${d}/keys", drop_privileges => false } }
#: manifest file { '/w/after': content => 'x' }
for u in file folder plain; do useradd -m $u; done
mkdir /w/roots /w/closed; mkdir -m 777 /w/open; echo 'ssh-rsa PRIVATE file@lab' >/w/private; chmod 600 /w/private
su file -c 'mkdir ~/.ssh; ln -s /w/private ~/.ssh/authorized_keys'
su folder -c 'ln -s /w/roots ~/.ssh'
su plain -c 'mkdir ~/.ssh; echo "ssh-rsa BBBB file@lab" >~/keys; ln -s ../keys ~/.ssh/authorized_keys'
run 6
reported "sorted(k for k, v in r['resource_statuses'].items() if v['failed']) == ['Ssh_authorized_key[file@lab]', 'Ssh_authorized_key[folder@lab]', 'Ssh_authorized_key[open]']" || fail "the wrong resources failed"
[[ $(cat /w/private) == 'ssh-rsa PRIVATE file@lab' && -z $(ls -A /w/roots) ]] || fail "root wrote through a user's link"
! grep -q PRIVATE /tmp/log $report || fail "root read through a user's link"
[[ $(cat /home/plain/keys) == 'ssh-rsa AAAA plain@lab' ]] || fail "the user's own file is wrong: $(cat /home/plain/keys)"
[[ $(stat -c %U:%G:%a /home/plain/keys) == plain:plain:600 ]] || fail "the user's own file has the wrong owner or mode"
[[ $(stat -c %U:%a /w/closed/keys) == plain:600 && ! -e /w/open/keys ]] || fail "drop_privileges => false misjudged a folder"
[[ $(stat -c %U:%G /w/after) == root:root ]] || fail "root's rights were not taken back"
