# With no augtool the resource goes to Ruby's binding, waits for the package, or names it; and check says which.
#: debian puppetlabs-augeas-core
#: packages augeas-tools
#: manifest augeas { 'vars': incl => '/w/vars', lens => 'Shellvars.lns', changes => 'set A 1' }
#: manifest if $facts['installs'] { package { 'augeas-tools': ensure => installed } }
run 2
[[ $(cat /w/vars) == A=1 ]] || fail "Ruby did not apply it"
puppet check >/tmp/log 2>&1
logged 'ruby.*augeas|augeas.*ruby' || fail "check does not say that it needs Ruby"

rm /w/vars; find /usr/lib -name _augeas.so -delete
run 4
logged 'install the package augeas-tools' || fail "with no binding, the package is not named"
FACTER_installs=yes run 2
[[ $(cat /w/vars) == A=1 ]] || fail "with no binding, it did not wait for the package"

rm /w/vars /usr/bin/ruby*; dpkg -r augeas-tools >/dev/null; : >/tmp/log
run 4
logged 'install the package augeas-tools' || fail "with no Ruby, the package is not named"
puppet check >/tmp/log 2>&1 && fail "check finds it safe"
logged 'does not support augeas without augtool' || fail "check does not name the package"
FACTER_installs=yes puppet check >/tmp/log 2>&1
! logged 'does not support augeas' || fail "check overlooks that the run installs it"
FACTER_installs=yes run 2
[[ $(cat /w/vars) == A=1 ]] || fail "with no Ruby, it did not wait for the package"
