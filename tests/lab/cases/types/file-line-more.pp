#: modules stdlib inifile
#: args --show_diff
#: before printf 'a 1\na 2\n\nkeep 1\nlock: 0\nmark\nmid\nmark\nb 1\nb 2\ngone\ngone\nno end' >/w/conf; chown daemon /w/conf; chmod 640 /w/conf; ln -s conf /w/link
#: before printf '# c\n\n[a]\n\tx=1  \n\t# y : 2\n\t#y=2\n\n\n[solo]\nonly = 1\n[list]\nq = "-Xmx1 -Xms2"\nc = a,b=1,c\none = z\n' >/w/a.ini
#: before printf '[s]\nk = 1\n' | tee /w/b.ini >/w/r.ini; printf 'Port 22\ndefault {\n  Key  old value\n' >/w/spaced
#: between sed -i 's/^a 3/a 4/' /w/conf; sed -i 's/x=.*/x=drift/' /w/a.ini
#: fails File_line[ambiguous] 2 lines of /w/link match|More than one line
File_line { path => '/w/link' }
file_line { 'ambiguous': line => 'mark 2', match => '^mark' }
file_line { 'all': line => 'a 3', match => '^a ', multiple => true }
file_line { 'blank': ensure => absent, match => '^\s*$', match_for_absence => true }
file_line { 'no replace': line => 'keep 2', match => '^keep', replace => false }
file_line { 'no append': line => 'new', match => '^nothing', append_on_no_match => false }
file_line { 'odd pattern': line => 'lock: 1', match => '^*lock\:\ ' }
file_line { 'after each': line => 'each', after => '^mark$', multiple => true }
file_line { 'after first': line => 'first', match => '^first', after => '^mark$' }
file_line { 'after none': line => 'none', after => '^nothing' }
file_line { 'others': line => 'b 1', match => '^b ', multiple => true, replace_all_matches_not_matching_line => true }
file_line { 'gone': ensure => absent, line => 'gone', match => '^mid' }
file_line { 'noop': path => '/w/none', line => 'x', noop => true }
Ini_setting { path => '/w/a.ini' }
ini_setting { 'x': section => 'a', setting => 'x', value => 1 } ~> anchor { 'relay': }
~> ini_setting { 'refreshed': path => '/w/r.ini', section => 's', setting => 'k', value => true, refreshonly => true }
ini_setting { 'idle': path => '/w/r.ini', section => 's', setting => 'idle', value => 1, refreshonly => true }
ini_setting { 'y': section => 'a', setting => 'y', value => ' padded ', indent_char => "\t" }
ini_setting { 'z': section => 'a', setting => 'z', indent_width => 3 }
ini_setting { 'only': ensure => absent, section => 'solo', setting => 'only' }
ini_setting { 'global': setting => 'g', value => 1 }
ini_setting { 'header': section => 'empty' }
ini_setting { 'not forced': section => 'never', setting => 'k', value => 1, force_new_section_creation => false }
ini_setting { 'first': path => '/w/b.ini', setting => 'g', value => 1 }
ini_setting { 'md5': path => '/w/b.ini', section => 's', setting => 'k', value => 2, show_diff => 'md5' }
ini_setting { 'hidden': path => '/w/spaced', setting => 'Port', value => 2, key_val_separator => ' ', show_diff => false }
ini_setting { 'braces': path => '/w/spaced', section => 'default', setting => 'Key', value => Sensitive('new'), key_val_separator => ' ', section_prefix => '', section_suffix => ' {' }
ini_setting { 'new file': path => '/w/new.ini', section => 's', setting => 'k', value => 'v' }
Ini_subsetting { path => '/w/a.ini', section => 'list' }
ini_subsetting { 'change': setting => 'q', subsetting => '-Xmx', value => '9' }
ini_subsetting { 'before': setting => 'q', subsetting => '-X', use_exact_match => true, insert_type => 'start' }
ini_subsetting { 'after': setting => 'q', subsetting => '-D', value => 'a', insert_type => 'after', insert_value => '-Xmx' }
ini_subsetting { 'index': setting => 'c', subsetting => 'd', value => '2', subsetting_separator => ',', subsetting_key_val_separator => '=', insert_type => 'index', insert_value => -2 }
ini_subsetting { 'last': ensure => absent, setting => 'one', subsetting => 'z' }
ini_subsetting { 'quoted': setting => 'fresh', subsetting => 'a', quote_char => "'" }
