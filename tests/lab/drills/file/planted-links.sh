# The owner of a managed folder cannot use links to make root write, chown or delete elsewhere.
#: manifest file { '/w/home/tree': ensure => directory, recurse => true, owner => 'daemon', mode => '0666' }
#: manifest file { '/w/home/followed': links => follow, owner => 'daemon' }
#: manifest file { '/w/home/exit/written': content => 'x' }
#: manifest file { '/w/home/exit/secret': ensure => absent }
#: manifest file { '/w/home/purged': recurse => true, purge => true, links => follow }
#: manifest file { '/w/home/hard': content => 'x', owner => 'daemon', backup => '.bak' }
#: manifest file { '/w/home/copy': source => '/w/home/followed', links => follow }
#: manifest file { '/w/home/own/allowed': content => 'x' }
#: manifest tidy { '/w/home/exit/sub': recurse => true }
mkdir -p /w/root/sub /w/home/{tree,purged,real}; echo secret | tee /w/root/secret >/w/root/sub/kept; chmod 600 /w/root/secret
cd /w/home || exit
for name in exit tree/exit purged/exit; do ln -s /w/root $name; done
ln -s /w/root/secret followed; ln -s /w/root/secret hard.bak; ln -s real own
chown -hR daemon /w/home
ln /w/root/secret tree/hard; ln /w/root/secret hard
state() { find /w/root -printf '%p %u %m\n' -type f -exec md5sum {} + | sort; }
before=$(state)
run 6
for name in followed exit/written exit/secret copy; do
  reported "r['resource_statuses']['File[/w/home/$name]']['failed']" || fail "$name was not refused"
done
[[ $(state) == "$before" ]] || fail "root's files changed: $(state)"
[[ ! -e copy ]] || fail "a secret was copied through a user's link"
[[ -f real/allowed ]] || fail "a user's link to their own folder was not followed"
logged 'other hard links' && logged 'belongs to uid 1' || fail "the refusals were not explained"
