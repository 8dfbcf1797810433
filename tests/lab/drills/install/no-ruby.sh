# With Ruby taken off the host, a module's types and facts still work.
#: no_ruby
#: debian puppetlabs-stdlib
#: manifest file { '/w/a': ensure => file } -> file_line { 'home': path => '/w/a', line => $facts['root_home'] }
[[ -z $(type -P ruby facter) && ! -e /usr/bin/puppet ]] || fail "the host still has Ruby"
run 2
[[ $(cat /w/a) == /root ]] || fail "the fact or the type did not work"
run 0
