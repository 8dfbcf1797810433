# `check` says not safe where the site has patched a module that is built in, and its remedy makes the node safe while Ruby stays.
#: modules stdlib
#: patch stdlib/lib/puppet/provider/file_line/ruby.rb found = line.chomp == resource[:line] => found = line.strip == resource[:line]
#: manifest exec { '/bin/true': unless => '/w/no-such-guard' }
#: manifest -> file_line { 'indented': path => '/w/conf', line => 'a = 1' }
#: manifest file_line { 'plain': path => '/w/conf', line => 'b = 2' }
printf '  a = 1\nb = 2\n' >/w/conf
checks 2
logged '^  File_line\[indented\]: the Ruby agent would change nothing, and poppet would change ensure; .*add file_line to ruby_types$' || fail "the drift or its remedy was not named"
logged '^Verdict: not safe to switch: the agents would not do the same to File_line\[indented\]$' || fail "the verdict is wrong"
setting 'ruby_types = file_line'
checks 0
logged '^Verdict: safe to switch while Ruby stays, for 2 resources of type file_line$' || fail "the remedy did not make it safe"
