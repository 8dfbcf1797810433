# A ParsedFile provider edits two files. The kernel's own values are read only.
#: debian duritong-sysctl
#: before printf '# kept\nvm.swappiness=60\nnet.ipv4.ip_forward=1\n' >/etc/sysctl.conf
sysctl { 'vm.swappiness': val => '10' }
sysctl { 'net.ipv4.ip_forward': ensure => absent }
sysctl { 'fs.file-max': ensure => present, val => '65536', target => '/w/files.conf' }
sysctl::value { 'kernel.ostype': value => 'Linux' }
