#: before cd /w; seq 40 >edit; echo a >a; echo a >audited; mkdir -p d/sub; touch d/sub/x; ln -s a link; printf 'a\0' >binary
#: before printf '[a]\nx=1\n\n[b]\nx=1\n\n[c]\nx=1\n' >blocks
#: between cd /w; echo b >audited; chmod 600 audited; chown daemon audited; ln -sfn edit link
file { '/w/edit': content => Array(Integer[1, 40]).map |$n| { $n ? { 2 => "b\n", 9 => '', 17 => "17\nq\n", 40 => '40', default => "${n}\n" } }.join }
file { '/w/blocks': content => "[a]\nx=1\n\n[new]\nx=1\n\n[b]\nx=1\n" }
file { '/w/binary': content => "text\n" }
file { '/w/a': noop => true, mode => 'u+x', owner => 'nobody-such', group => 54321 }
file { '/w/d': noop => true, ensure => directory, recurse => true, purge => true, force => true, mode => '600' }
file { '/w/new': noop => true, ensure => '/w/a' }
file { '/w/audited': audit => [mode, type, content, owner] }
file { '/w/link': audit => [ensure, target] }
