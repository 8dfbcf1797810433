# A repair leaves alone a file that a Ruby type fills in, spares one that Ruby's concat makes, and refreshes a Ruby subscriber.
#: debian richardc-datacat
#: modules concat stdlib
#: manifest datacat { '/w/filled': template_body => '<%= @data["k"] %>' } datacat_fragment { 'f': target => '/w/filled', data => { 'k' => 'v' } }
#: manifest file { '/w/d': ensure => directory, recurse => true, purge => true } concat { '/w/d/joined': } concat::fragment { 'j': target => '/w/d/joined', content => 'j' }
#: manifest file { '/w/conf': content => 'right' } ~> exec { '/bin/sh -c "echo x >>/w/told"': refreshonly => true }
setting 'watch = true' 'ruby_types = concat_file, exec'; daemon; await 200 logged 'Watching [1-9]' || fail "no first run"
grep -qx v /w/filled && grep -qx j /w/d/joined || fail "the run did not make the files"
echo junk >/w/filled; touch /w/d/stray
await 30 logged 'Repaired /w' || fail "no repair"
[[ ! -e /w/d/stray && -e /w/d/joined ]] || fail "the purge left $(ls /w/d)"
grep -qx junk /w/filled || fail "the file has: $(cat /w/filled)"
echo junk >/w/conf; await 120 logged 'Repaired /w/conf' || fail "the file with a Ruby subscriber was not repaired"
[[ $(wc -l </w/told) == 2 ]] || fail "the Ruby subscriber was refreshed $(wc -l </w/told) times in all"
