# Each resource sees the files that it would see in an Augeas of its own, as they are at its turn.
#: no_ruby
#: debian puppetlabs-augeas-core
#: packages augeas-tools
#: before apt-get install -y augeas-tools >/dev/null 2>&1; mkdir -p /root/.ssh; echo 'Port 22' >/root/.ssh/config
#: before cd /w; printf 'A=1\nB=2\n' | tee one two three added /etc/default/lab >/dev/null
Augeas { show_diff => false }
$one = { incl => '/w/one', lens => 'Shellvars.lns' }
$two = { incl => '/w/two', lens => 'Shellvars.lns' }
$three = { incl => '/w/three', lens => 'Shellvars.lns' }
augeas {
  'directory': context => '/files/etc/default', changes => ['set lab/A 2', 'set /files/etc/login.defs/UMASK 027'];
  'top': context => '/files', changes => 'set etc/default/lab/B 3';
  'relative': changes => 'set etc/default/lab/C 4';
  'two slashes': context => '/files//etc/default/lab', changes => 'set A 2', onlyif => 'match B size == 1';
  'sibling': context => '/files/etc/default/lab', changes => 'set ../useradd/SHELL /bin/dash';
  'wildcard': context => '/files/etc', changes => ['defvar all default/*[C = "4"]', 'setm $all D 5'];
  'home': context => '/files/root/.ssh/config', changes => 'set Port 23';
  'own transform': * => $one, changes => ['set /augeas/load/More/lens Shellvars.lns', 'set /augeas/load/More/incl /w/added', 'set /files/w/added/C 3'];
  'keeps one': * => $one, changes => 'set A 1';
  'keeps three': * => $three, changes => 'rm Z';
}
exec { 'breaks one': command => '/bin/sh -c "echo A=\\\\\" >/w/one; rm -f /w/three"' }
augeas { 'beside them': * => $two, changes => 'set A 1' }
exec { 'mends one': command => '/bin/sh -c "echo C=3 >/w/one"' }
augeas { 'saves beside them': * => $two, changes => 'set N[last()+1] 1' }
augeas { 'mended': * => $one, changes => 'set D 4'; 'gone': * => $three, changes => 'rm A' }
exec { 'a guard creates it': command => '/bin/true', onlyif => '/bin/sh -c "echo E=5 >/w/three; false"' }
augeas { 'created': * => $three, changes => 'set F 6'; 'converged': * => $three, changes => 'set F 6' }
