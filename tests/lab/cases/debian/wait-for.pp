# A refresh polls a command until its output or its exit code is right.
#: debian heini-wait-for
file { '/w/conf': content => "new\n" }
~> wait_for { 'third try': query => 'echo x >>/w/tries; wc -l </w/tries', regex => '^3$', polling_frequency => 0.01, refreshonly => true }
~> wait_for { 'echo $WORD >>/w/word; exit 3': exit_code => 3, environment => ['WORD=ready'], refreshonly => true }
-> file { '/w/after': ensure => file }
