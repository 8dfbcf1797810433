# A site's type takes part in ordering, purging, noop, failure and refresh as a built-in one does.
#: modules acme
#: between echo 7 >/w/flags/a; echo 1 >/w/flags/stray
#: fails Acme_flag[bad] no such level
acme_flag { 'a': ensure => present, level => '3', subscribe => File['/w/conf'] }
~> exec { '/bin/sh -c "echo x >>/w/told"': refreshonly => true }
acme_flag { 'quiet': ensure => present, level => 1, noop => true }
acme_flag { 'bad': ensure => present, level => 13 } -> file { '/w/skipped': ensure => file }
resources { 'acme_flag': purge => true }
file { '/w/flags': ensure => directory }
file { '/w/conf': content => 'c' }
