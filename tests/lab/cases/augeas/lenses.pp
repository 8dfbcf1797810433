# Lenses are found in a module, in load_path, and where the same run puts or changes them.
#: no_ruby
#: debian puppetlabs-augeas-core
#: modules lenses
#: packages augeas-tools
#: before apt-get install -y augeas-tools >/dev/null 2>&1; printf 'a:1;\n' | tee /w/a.pairs /w/named /w/late /w/own >/dev/null; mkdir /w/lenses
#: fails Augeas[missing] Save failed|Can not find lens Nonesuch
#: fails Augeas[unparsed] Save failed|line 2, character 1
augeas {
  'by context': context => '/files/w/a.pairs', changes => 'set b 2';
  'by name': incl => '/w/named', lens => 'Pairs.lns', changes => 'set b 2';
  'missing': incl => '/w/named', lens => 'Nonesuch.lns', changes => 'set c 3';
}
$lens = 'let lns = [ key /[a-z]+/ . Util.del_str ":" . store /[0-9]+/ . Util.del_str ";\n" ]*'
file { '/usr/share/augeas/lenses/late.aug': content => "module Late =\nautoload xfm\n${lens}\nlet xfm = transform lns (incl \"/w/late\")\n" }
-> augeas { 'late': context => '/files/w/late', changes => 'set b 2' }
file { '/w/lenses/own.aug': content => "module Own =\n${lens}\n" }
-> augeas {
  'colons': incl => '/w/own', lens => 'Own.lns', load_path => '/w/none:/w/lenses', changes => 'set b 2';
  'array': incl => '/w/own', lens => 'Own.lns', load_path => ['/w/none', '/w/lenses'], changes => 'set c 3';
}
file { '/w/broken.pairs': content => "a:1;\nb;\n" }
-> augeas {
  'unparsed': context => '/files/w/broken.pairs', changes => 'set c 3';
  'beside it': context => '/files/w/a.pairs', changes => 'set c 3';
}
