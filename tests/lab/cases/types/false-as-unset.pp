#: modules stdlib inifile archive vcsrepo cron_core
#: before lab_repo; cd /w; mkdir x; printf 'false\nlast\n' >f; tar --mtime=2020-01-01 -cf /tmp/a.tar f; git init -q /tmp/o
#: ignore /var/spool/cron/* */.git/*
#: inspect crontab -l | grep -v '^# HEADER'
package { 'lab-other': source => false, responsefile => false, adminfile => false, uninstall_options => false }
group { 'plain': gid => false, members => false }
cron { 'job': command => '/bin/job', user => false }
file_line { 'line': path => '/w/f', line => 'new', after => false }
ini_setting { 'k': path => '/w/ini', setting => 'k', value => false, indent_width => false }
archive { '/w/a.tar': source => '/tmp/a.tar', extract => true, extract_path => '/w/x', user => false, group => false, extract_command => false, creates => false, proxy_server => false, checksum_url => false }
vcsrepo { '/w/r': ensure => present, provider => git, source => '/tmp/o', user => false, owner => false, group => false, identity => false, depth => false, branch => false, excludes => false }
vcsrepo { '/w/new': ensure => present, provider => git, source => false }
exec { '/bin/touch /w/by-root': user => false, group => false, creates => '/w/by-root' }
file { '/w/unchecked': content => 'a', validate_cmd => false }
service { 'no-such-daemon': provider => base, ensure => stopped, status => false }
