# Built-in types and known fact files start no Ruby. The settings choose a Ruby, turn it off, and give it a built-in type.
#: modules stdlib
#: manifest file { '/w/a': content => "${facts['root_home']}\n" } -> file_line { 'b': path => '/w/lines', line => 'b' }
printf '#!/bin/sh\necho >>/w/starts; exec /usr/bin/ruby "$@"\n' >/usr/local/bin/counted; chmod +x /usr/local/bin/counted
setting 'ruby = /usr/local/bin/counted'; touch /w/lines
run 2
[[ $(cat /w/a) == /root && ! -e /w/starts && ! -e $cache/lib/facter ]] || fail "Ruby was started, or plugins were synced"
: >/w/lines
run 4 --ruby_types file_line --ruby none
run 4 --ruby_types file_line --ruby /usr/bin/perl
logged 'since /usr/bin/perl cannot be used' || fail "the wrong Ruby was not named"
run 2 --ruby_types file_line
[[ $(cat /w/lines) == b && -e /w/starts ]] && logged 'Ruby was used for File_line\[b\]' || fail "the type did not go to Ruby"
/usr/bin/puppet agent --test >/tmp/log 2>&1 && ! logged 'File\[/var/cache/puppet/lib' || fail "the Ruby agent found something to change"
# A file that adds a stand-in's fact is weighed against the real file.
mkdir -p $cache/facts; echo "Facter.add(:root_home) { has_weight 5; setcode { '/elsewhere' } }" >$cache/facts/mine.rb
run 2
[[ $(cat /w/a) == /elsewhere ]] || fail "the stand-in won"
