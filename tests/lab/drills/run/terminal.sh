# A terminal gets coloured diffs and a progress line that names the resource; NO_COLOR turns the colour off.
#: manifest file { '/w/a': content => "new\n" } exec { '/bin/sleep 1.2': } -> exec { 'slow one': command => '/bin/sleep 0.2' }
on_terminal() { echo old >/w/a; TERM=xterm script -qc 'puppet agent --test --color ansi' /dev/null >/tmp/log; }
on_terminal
grep -qF $'\e[0;32m+new' /tmp/log && grep -q '\[[0-9]*/[0-9]*\] Exec\[slow one\]' /tmp/log || fail "no coloured diff, or no progress line"
NO_COLOR=1 on_terminal
grep -qF +new /tmp/log && ! grep -q $'\e\[[0-9;]*m' /tmp/log || fail "NO_COLOR was not honoured"
