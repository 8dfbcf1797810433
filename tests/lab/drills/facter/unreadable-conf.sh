# A facter.conf that only Facter can read stops the run, since the facts would be wrong. A faulty one costs a warning.
#: no_ruby
#: manifest file { '/w/out': content => Deferred('$facts', ['kernel']) }
echo 'include "more.conf"' >>/etc/facter/facter.conf
run 1
[[ ! -e /w/out ]] && logged 'Error: .*/etc/facter/facter.conf: line 2: poppet does not support include' || fail "it did not refuse"
echo 'facts {' >/etc/facter/facter.conf
run 2
logged 'Warning: .*facter.conf: line 2: expected' || fail "it did not warn"

# A catalog that is compiled already still has the core facts.
echo 'include "more.conf"' >/etc/facter/facter.conf; rm /w/out
run 2 --use_cached_catalog
[[ $(cat /w/out) == Linux ]] && logged 'Error: All but the core facts are missing' || fail "the cached catalog"

# Facter reads past a comment in Latin-1 and a semicolon.
printf '# caf\xe9\nfacts { blocklist: [kernel]; }\n' >/etc/facter/facter.conf
[[ $(puppet facts show kernel --value-only) == "" ]] || fail "kernel was not blocked"
[[ $(puppet facts show kernel --value-only --no-block) == Linux ]] || fail "--no-block had no effect"
