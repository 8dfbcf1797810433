# Every command, and the module's way of splitting and quoting them, with no Ruby.
#: no_ruby
#: debian puppetlabs-augeas-core
#: modules lenses
#: packages augeas-tools
#: before apt-get install -y augeas-tools >/dev/null 2>&1; mkdir -p /w/root/etc /w/many; cd /w
#: before cd /w; printf '# kept\nA=1\nB=2\nC=3\nD=4' | tee vars unended quiet dry 'with space' many/a many/b >/dev/null; chmod 640 vars; ln -s unended link
#: before cd /w; printf '10.0.0.1 one a b\n10.0.0.2 two c\n' | tee hosts root/etc/hosts >/dev/null; echo 'a:x;' >text
#: between sed -i 's/^E=.*/E=drifted/' /w/vars
#: fails Augeas[unknown] Unknown command frob
#: fails Augeas[incomplete] missing string argument 2 for set
#: fails Augeas[bracket] unmatched \[
#: fails Augeas[side] Invalid value 'under'
#: fails Augeas[nowhere] Error sending command 'ins
#: fails Augeas[bad path] Error sending command 'rm
#: fails Augeas[slash] Error sending command 'ins
#: fails Augeas[unfit] Save failed
#: fails Augeas[no directory] Save failed
#: fails Augeas[foreign variable] Error sending command 'rm
$vars = { incl => '/w/vars', lens => 'Shellvars.lns' }
$hosts = { incl => '/w/hosts', lens => 'Hosts.lns' }
augeas {
  'lines': * => $vars, changes => "\n  set E 5\r\n\n\tremove A\nset 'F' \"'two words'\"  \nset G '\"it\\'s\"'\nset H ''\nset I one ignored\n";
  'nested': * => $vars, changes => [['insert J after B', ['set J 6']], '', 'touch B', 'touch B/export'], onlyif => 'match J size == 0';
  'moves': * => $vars, changes => ['mv C K', 'move /files/w/vars/K/ L', 'rename D M'], onlyif => 'match C size == 1';
  'each': * => $hosts, changes => ['setm *[alias] alias[1] first', 'setm *[canonical = "none"] "#comment" x', 'clearm *[canonical = "none"] alias'];
  'variables': * => $hosts, changes => ['defvar two *[canonical = "two"]', 'set $two/ipaddr 10.0.0.22', 'defnode new 1/alias[. = "z"] z', 'set $new z'];
  'foreign variable': * => $hosts, changes => 'rm $two/alias';
  'parent': * => $hosts, changes => 'set */canonical[. = "two"]/../alias[2] up';
  'several': * => $hosts, changes => ['set */ipaddr 10.9.9.9', 'set 1/alias[2] after'];
  'same text': * => $hosts, changes => 'rename 1 07';
  'as parsed': * => $hosts, changes => 'set 1/canonical parsed', onlyif => 'match 07 size == 0';
  'open bracket': * => $hosts, changes => "rm *[canonical = 'a[b']";
  'empty node': * => $vars, changes => 'defnode n N ""';
  'unknown': * => $vars, changes => ['set Z 1', 'frob Z'];
  'incomplete': * => $vars, changes => 'set Z';
  'bracket': * => $vars, changes => 'set Z] 1';
  'side': * => $vars, changes => 'ins Z under B';
  'nowhere': * => $vars, changes => ['set Z 1', 'ins Y after missing'];
  'bad path': * => $vars, changes => 'rm B[=]';
  'slash': * => $vars, changes => 'ins a/b after B';
  'unfit': * => $hosts, changes => 'set 1/nonsense x';
  'unharmed': * => $vars, changes => 'set O 7';
  'never read': * => $vars, changes => 'frob', onlyif => 'get B == 9';
  'nothing': * => $vars, changes => [];
  'link': incl => '/w/link', lens => 'Shellvars.lns', changes => 'set A 9';
  'space': incl => '/w/with space', lens => 'Shellvars.lns', changes => 'set A 9';
  'pattern': incl => '/w/many/*', lens => 'Shellvars.lns', context => '/files/w/many', changes => 'setm * A 9';
  'new': incl => '/w/new', lens => 'Shellvars.lns', changes => 'set A 1';
  'no directory': incl => '/w/no/new', lens => 'Shellvars.lns', changes => 'set A 1';
  'quiet': incl => '/w/quiet', lens => 'Shellvars.lns', changes => 'set A 9', show_diff => false;
  'dry': incl => '/w/dry', lens => 'Shellvars.lns', changes => 'set A 9', noop => true;
  'checked': incl => '/w/root/etc/hosts', lens => 'Hosts.lns', changes => 'set 2/canonical checked', type_check => true, loglevel => warning;
  'outside': incl => '/w/quiet', lens => 'Shellvars.lns', changes => 'set /files/w/vars/A outside';
  'text': incl => '/w/text', lens => 'Pairs.lns', changes => ["set a '# é\t\\n \\\\ \"q\" \\]x ]x [\nsave\nrm /files\u{5}\u{15}\u{7f}\r\u{1b}[A'", 'clear b', 'set b ]'];
  'root': root => '/w/root', context => '/files/etc/hosts/', changes => 'set 1/canonical rooted';
  'no context': changes => 'set /files/etc/login.defs/UMASK 027';
  'wide context': context => '/files/etc', changes => ['set default/useradd/SHELL /bin/bash', 'set login.defs/PASS_MAX_DAYS 90'];
  'other lens': context => '/files/etc/login.defs', changes => 'set /files/etc/default/useradd/SHELL /bin/false';
}
Augeas['lines'] ~> exec { '/bin/sh -c "echo x >>/w/told"': refreshonly => true }
~> augeas { 'not refreshed': * => $vars, changes => 'set B 2' }

# A change within the same second, and of the same size.
augeas { 'before': incl => '/w/new', lens => 'Shellvars.lns', changes => 'set A 1' }
-> exec { '/bin/sh -c "cp -p /w/new /tmp/was; echo A=2 >/w/new; touch -r /tmp/was /w/new"': }
-> augeas { 'after': incl => '/w/new', lens => 'Shellvars.lns', changes => 'set A 1' }
