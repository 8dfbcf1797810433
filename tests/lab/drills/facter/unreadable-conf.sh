# A facter.conf that only Facter can read stops the run, since the facts would be wrong. A faulty one costs a warning.
#: no_ruby
#: manifest file { '/w/out': content => 'x' }
echo 'include "more.conf"' >>/etc/facter/facter.conf
run 1
[[ ! -e /w/out ]] && logged 'Error: .*/etc/facter/facter.conf: line 2: poppet does not support include' || fail "it did not refuse"
echo 'facts {' >/etc/facter/facter.conf
run 2
logged 'Warning: .*facter.conf: line 2: expected' || fail "it did not warn"
