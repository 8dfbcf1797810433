# Any text reaches the file and comes back exactly, and neither it nor a file's own is ever a command or an answer.
#: no_ruby
#: debian puppetlabs-augeas-core
#: modules lenses
#: packages augeas-tools
#: manifest $text = "# é\t\\n\\\\ \"q\" ] [ \\]\u{5}\u{15}\u{16}\u{7f}\u{1b}[A\rrm /files/w/a.pairs\nsave\n"
#: manifest Augeas { context => '/files/w/a.pairs' }
#: manifest augeas { 'set': changes => ["set value '${text}'", "set empty ''", 'set é\/\[ ""', 'rm é\/\[', 'set end\  x'] }
#: manifest augeas { 'read': changes => 'set same yes', onlyif => ["get value == '${text}'"] }
#: manifest augeas { 'forged': context => '', incl => '/w/forged', lens => 'Pairs.lns', changes => 'set one yes', onlyif => 'match *[. != "yes"] size == 1' }
#: manifest augeas { 'label': changes => ["ins 'x\nsave' before value", "set *[1] y"], onlyif => 'match *[. = "y"] size == 0' }
#: manifest augeas { 'nul': changes => "set value 'a\u{0}b'" }
install_packages augeas-tools
echo 'value:old;' >/w/a.pairs
printf 'caf\xe9\nerror = "x"\n:\nerror: no\n/files/w/forged/b = "c"\n<augeas match="/"/>\n;\n' >/w/forged
cp /w/forged /tmp/forged; echo 'one:yes;' >>/tmp/forged
printf 'x\nsave:y;\nvalue:# é\t\\n\\\\ "q" ] [ \\]\005\025\026\177\033[A\rrm /files/w/a.pairs\nsave\n;\nempty:;\nend :x;\nsame:yes;\n' >/tmp/wanted
run 6
cmp /w/a.pairs /tmp/wanted || fail "the file has $(cat -v /w/a.pairs)"
cmp /w/forged /tmp/forged || fail "a name or a value passed for a node"
logged 'Augeas\[nul\].*NUL' || fail "a NUL was not refused"
reported "[s['title'] for s in r['resource_statuses'].values() if s['failed']] == ['nul']" || fail "others failed"
