# Trees, links, fragments and archives are checked and repaired with no server, and a converged run writes nothing to the store.
#: modules fixtures stdlib concat archive
#: manifest $m = 'puppet:///modules/fixtures'
#: manifest file { '/w/odd': source => ["${m}/none", "${m}/odd name é+%#?.txt"], source_permissions => use }
#: manifest file { '/w/empty': source => "${m}/empty", checksum => md5 }
#: manifest file { '/w/dated': source => "${m}/latin1", checksum => mtime }
#: manifest file { '/w/lite': source => "${m}/binary", checksum => sha256lite }
#: manifest file { '/w/tree': source => ["${m}/tree", "${m}/none", "${m}/other"], sourceselect => all, recurse => true, purge => true, ignore => '*.bak' }
#: manifest file { '/w/followed': source => "${m}/tree", recurse => true, recurselimit => 1, links => follow }
#: manifest concat { '/w/joined': } concat::fragment { 'f': target => '/w/joined', source => ["${m}/none", "${m}/motd"] }
#: manifest archive { '/w/many.tar': source => "${m}/many/7", extract => true, extract_path => '/w', extract_command => 'cp %s /w/extracted', creates => '/w/extracted' }
store=$cache/client_data/sources
shot() { find /w -mindepth 1 -printf '%y %p %m %l\n' -type f -exec md5sum {} + | sort; }
marks() { find $store -printf '%p %i %C@\n' | sort; }
offline() { : >/tmp/log; run "$@" --use_cached_catalog --no-report --serverport 1; }
run 2; shot >/tmp/right; marks >/tmp/marks
[[ -z $(find $store -perm /077) ]] || fail "others may read the store"
run 0; offline 0
(($(grep -c 'Using remembered sources' /tmp/log) == 1)) || fail "it was not said once that the sources are remembered"

restores() { rm -r /w/*; mkdir /w/tree; touch /w/tree/stray; offline 2; shot | diff /tmp/right - >/tmp/diff || fail "$1: $(xargs </tmp/diff)"; }
restores "after a first run"
marks | cmp -s /tmp/marks || fail "the store was rewritten"

rm -r $store; run 0
restores "from files that were right already"

run 0 --source_cache_size 0
[[ $(ls -A $store) == index ]] || fail "content is kept with a size of 0"
offline 0 --source_cache_size 0
echo junk >/w/tree/sub/b.conf; offline 4 --source_cache_size 0
logged 'tree/sub/b.conf.*no copy of its content is kept' || fail "the damaged file did not fail by name"
