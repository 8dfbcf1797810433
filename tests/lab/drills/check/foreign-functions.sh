# Under noop neither agent calls a site's Deferred function, and `check` says what that leaves out. It names a function that nobody has, at any depth.
#: modules acme stdlib concat
#: manifest class keeper($word) { exec { 'use it': command => $word, unless => '/bin/touch /w/guarded' } file_line { 'a': path => '/w/conf', line => $word } }
#: manifest class { 'keeper': word => Deferred('acme::secret', [Sensitive('hunter2-hunter2')]) }
#: manifest concat { '/w/joined': } concat::fragment { 'one': target => '/w/joined', content => Deferred('join', [[Deferred('acme::secret', ['word'])]]) }
#: manifest file { '/w/conf': mode => Deferred('acme::secret', ['word']) }
#: manifest if $facts['unknown'] { notify { 'a': message => Deferred('join', [[Deferred('acme::nothing', [])]]) } }
touch /w/conf
checks 0
logged '^Verdict: safe to switch while Ruby stays, for .*the function acme::secret' || fail "the verdict is wrong"
logged '^  Exec\[use it\], .* is never called$' && logged 'differently: none' || fail "what was left out was not told"
[[ $(ls /w) == conf ]] && ! logged hunter2 || fail "the function or the guard was called, or a secret was shown"
FACTER_unknown=1 checks 2
logged "^  Notify\[a\]: .*acme::nothing" || fail "the inner function was not named"
