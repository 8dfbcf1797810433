# Only the lenses are synced for it, stale ones go, and a cached catalog and apply find them too.
#: debian puppetlabs-augeas-core
#: modules lenses
#: packages augeas-tools
#: copies tests/lab/modules/lenses
#: manifest augeas { 'pairs': context => '/files/w/a.pairs', changes => 'set a 1' }
install_packages augeas-tools
reset() { echo 'a:0;' >/w/a.pairs; }
lib=$(puppet config print plugindest)
mkdir -p "$lib/augeas/lenses" /tmp/modules; echo nonsense >"$lib/augeas/lenses/stale.aug"
reset; run 2
[[ $(cd "$lib" && find . -type f) == ./augeas/lenses/pairs.aug ]] || fail "it synced $(find "$lib" -type f)"
reset
puppet agent --onetime --no-daemonize --use_cached_catalog >>/tmp/log 2>&1
[[ $(cat /w/a.pairs) == 'a:1;' ]] || fail "a cached catalog does not find the lens"

rm -r "$lib"; reset
puppet check >/tmp/log 2>&1
! logged 'no loaded file|could not' || fail "check does not find the lens"
[[ ! -e $lib/augeas && $(cat /w/a.pairs) == 'a:0;' ]] || fail "check wrote something"

mv /tmp/lenses /tmp/modules
puppet apply --environment production --modulepath /tmp/modules:/lab/debian/puppetlabs-augeas-core \
  -e "augeas { 'pairs': context => '/files/w/a.pairs', changes => 'set a 2' }" >>/tmp/log 2>&1
[[ $(cat /w/a.pairs) == 'a:2;' ]] || fail "apply does not find the lens"

reset
puppet apply --environment production --modulepath /tmp/modules --catalog "$cache/client_data/catalog/$node.json" >>/tmp/log 2>&1
[[ $(cat /w/a.pairs) == 'a:1;' ]] || fail "apply --catalog does not find the modules' lens"
run 0; reset; rm /usr/bin/ruby*
puppet apply --detailed-exitcodes --catalog "$cache/client_data/catalog/$node.json" >/tmp/log 2>&1
[[ $? == 2 && $(cat /w/a.pairs) == 'a:1;' ]] && ! logged 'error|warning' || fail "with no Ruby, apply --catalog does not find the synced lens"
