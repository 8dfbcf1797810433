#: before cd /w; mkdir -p dir{1,2,3,4,5}/in src/sub shared; touch file{1,2,3,4} src/{a,sub/b} dir5/in/x; mkfifo fifo{1,2,3}; chgrp adm shared; chmod 2775 shared
#: before for n in 1 2 3 4 5; do ln -s file1 link$n; done; ln -s src via; echo old >saved; chmod 4750 saved; echo older >saved.bak; echo old >stays
#: between cd /w; chmod 777 shared/*; chown bin file4; ln -sfn elsewhere link3; rm farm/a; touch gone
#: fails File[/w/dir2] is a directory
#: fails File[/w/orphan] Could not find user nobody-such
file { '/w/dir1': ensure => absent }
file { '/w/dir2': content => 'x' }
file { '/w/dir3': content => 'x', force => true }
file { '/w/dir4': ensure => present, content => 'x' }
file { '/w/dir5': ensure => absent, force => true, backup => '.bak' }
file { '/w/fifo1': content => 'x' }
file { '/w/fifo2': mode => '0600', owner => 'daemon' }
file { '/w/fifo3': ensure => false, backup => true }
file { '/w/link1': ensure => directory, mode => 'go-rx' }
file { '/w/link2': owner => 'daemon', group => 54321, mode => '0600' }
file { '/w/link3': target => 'file2', owner => 'bin' }
file { '/w/link4': ensure => file, content => 'x', replace => false }
file { '/w/link5': ensure => link }
file { '/w/file2': ensure => absent, replace => false }
file { '/w/file3': ensure => present, target => 'file1' }
file { '/w/file4': owner => ['daemon', 'root'], mode => ['0600', '0644'] }
file { '/w/farm': ensure => link, target => '/w/src', recurse => true }
file { '/w/via/made': content => 'x', mode => 'a+X,g+ws' }
file { '/w/shared/plain': ensure => directory }
file { '/w/shared/octal': ensure => directory, mode => '750' }
file { '/w/shared/letters': ensure => directory, mode => 'o=,+t' }
file { '/w/shared/file': ensure => file, mode => 'g=u' }
file { '/w/saved': content => "new\n", backup => '.bak' }
file { '/w/orphan': content => 'x', owner => 'nobody-such', group => 'adm', mode => '0640' }
file { 'by another name': path => '/w//x/../gone/', ensure => absent, seltype => 'etc_t' }
file { '/w/stays': content => "new\n", validate_cmd => '/bin/grep -q new @', validate_replacement => '@', staging_location => '/w/src' }
