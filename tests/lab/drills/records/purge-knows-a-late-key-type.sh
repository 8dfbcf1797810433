# An sshkey's type is part of its name, so a purge must know it though other Deferred values wait.
#: modules sshkeys_core
#: manifest sshkey { 'kept': type => Deferred('join', [['ssh-', 'rsa']]), key => 'AAAA' }
#: manifest resources { 'sshkey': purge => true }
mkdir -p /etc/ssh; printf '%s ssh-rsa AAAA\n' kept stray >/etc/ssh/ssh_known_hosts
run 2 --no-preprocess_deferred
[[ $(grep -v '^#' /etc/ssh/ssh_known_hosts) == 'kept ssh-rsa AAAA' ]] || fail "the purge left $(cat /etc/ssh/ssh_known_hosts)"
run 0 --no-preprocess_deferred
