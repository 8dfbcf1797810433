# Augeas edits files through its native library, where its conditions hold.
#: debian puppetlabs-augeas-core
#: before printf '# kept\nA=1\nB=2\n' >/w/vars
augeas { 'vars': incl => '/w/vars', lens => 'Shellvars.lns', changes => ['rm A', 'set B 3'] }
~> exec { '/bin/sh -c "echo x >>/w/told"': refreshonly => true }
augeas { 'host':
  incl    => '/etc/hosts',
  lens    => 'Hosts.lns',
  changes => ['set 01/ipaddr 192.0.2.9', 'set 01/canonical nine'],
  onlyif  => "match *[canonical = 'nine'] size == 0",
}
