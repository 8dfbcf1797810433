#: modules sshkeys_core
#: secret pepper
#: before groupadd -g 4300 team; groupadd -g 4310 named; for u in moved aged plain shown watched emptied either kept; do useradd -m -G adm,mail $u; done; useradd -u 4350 first
#: before chage -E 2040-01-01 -M 30 aged; usermod -p '$6$pepper$old' aged
#: before mkdir /etc/userdb; echo '{"userName":"far","uid":4400,"gid":4400,"realName":"Far","homeDirectory":"/","shell":"/bin/sh"}' >/etc/userdb/far.user
#: before echo '{"groupName":"remote","gid":4400}' >/etc/userdb/remote.group; ln -s far.user /etc/userdb/4400.user; ln -s remote.group /etc/userdb/4400.group
#: before useradd -m keyed; printf '# mine\nssh-rsa AAAAold old@lab\n' >/home/keyed/keys; chown keyed: /home/keyed/keys
#: between usermod -g users -G '' moved; usermod -p '!' -e 2041-01-01 aged; usermod -c Changed watched; groupmod -g 4399 numbered; userdel twin
#: fails Group[clash] GID '4' already exists
#: fails Group[first] cannot remove the primary group
#: fails User[no-group] group 'none' does not exist|Could not find group\(s\) none
#: fails User[no-shell] Shell /bin/none must exist
#: fails User[taken] UID 4350 is not unique
user { 'moved': uid => '4301', gid => 'team', home => '/srv/moved', comment => "It's me", shell => '/bin/bash', groups => 'audio' }
user { 'aged': password => Sensitive('$6$pepper$new'), expiry => absent, password_min_age => 2, password_max_age => -1, password_warn_days => '10' }
user { 'plain': password => '', comment => '', groups => [], expiry => '2040-02-29', gid => 4300, roles => ['ignored'], salt => 'ignored' }
user { 'emptied': groups => [], membership => inclusive, comment => Sensitive('private') }
user { 'either': shell => ['/bin/bash', '/bin/sh'], gid => ['none', 'team'] }
user { 'shown': groups => ['audio'], gid => 'team', password => '$6$pepper$x', expiry => '2040-01-01', noop => true }
user { 'watched': audit => ['comment', 'uid'] }
user { 'kept': ensure => absent, shell => '/bin/none' }
user { 'twin': uid => 4350, allowdupe => true, gid => 4320, expiry => absent, password_max_age => 60, password_min_age => 1, password => '!' }
user { 'named': ensure => present, comment => '--help' }
user { 'far': ensure => present, uid => 4400, gid => 'remote', comment => 'Far' }
user { 'near': ensure => present, gid => 'remote' }
user { 'keyed': purge_ssh_keys => ['%h/keys', '/w/none'] }
user { 'keyless': home => '/home/keyless', purge_ssh_keys => true }
user { 'unmanaged': managehome => true }
user { 'no-shell': shell => '/bin/none' }
user { 'no-group': gid => 'none' }
user { 'taken': uid => 4350 }
group { 'numbered': gid => 4320 }
group { 'remote': gid => '4400' }
group { 'alias': gid => 4310, allowdupe => true }
group { 'clash': gid => 4 }
group { 'first': ensure => absent }
