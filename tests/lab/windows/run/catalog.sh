# A new node enrols and applies a catalog with every type that Windows has, twice; then it does without the server.
#: modules stdlib concat inifile fixtures registry
#: manifest file { 'c:\W\dir\Note.txt': content => "${facts['os']['family']} ${facts['kernel']} ${facts['os']['architecture']}\r\n" }
#: manifest file { 'C:/w/DIR/': ensure => directory }
#: manifest file { 'C:\w\tree': source => 'puppet:///modules/fixtures/tree', recurse => true, purge => true, force => true, links => follow, ignore => '*.log' }
#: manifest file { 'C:/w/copy': source => 'file:///C:/w/dir/note.txt', require => File['c:\W\dir\Note.txt'] }
#: manifest file { 'C:/w/local': source => 'C:\w\tree\sub', recurse => true, require => File['C:\w\tree'] }
#: manifest file { 'C:/w/binary': source => 'puppet:///modules/fixtures/binary', backup => '.old' }
#: manifest file { 'C:/w/secret': content => Sensitive('s'), mode => '0600' }
#: manifest file { 'C:/w/old': ensure => absent, force => true }
#: manifest notify { 'once': message => false }
#: manifest file_line { 'port': path => 'C:\w\app.conf', line => 'port 2', match => '^port' }
#: manifest ini_setting { 'b': path => 'C:/w/app.ini', section => 'a', setting => 'b', value => 'c' }
#: manifest concat { 'C:/w/joined': ensure_newline => true, notify => Service['sample'] }
#: manifest concat::fragment { 'b': target => 'C:/w/joined', source => 'puppet:///modules/fixtures/motd' }
#: manifest concat::fragment { 'a': target => 'C:/w/joined', content => 'first', order => 1 }
#: manifest exec { 'cmd /c echo %WHO%>made': path => ['C:/none', 'C:/windows/system32'], cwd => 'C:/w', creates => 'C:/w/made', environment => 'who=é' }
#: manifest service { 'sample': ensure => running, enable => true }
#: manifest registry_value { 'HKLM\Software\Lab\text': data => 'é' }
#: manifest registry_key { 'HKEY_LOCAL_MACHINE\SOFTWARE\lab': ensure => present, purge_values => true }
#: manifest registry_value { 'hklm\Software\Lab\number': type => dword, data => '0x10' }
#: manifest registry_value { 'hklm\Software\Lab\big': type => qword, data => 5000000000 }
#: manifest registry_value { 'hklm\Software\Lab\list': type => array, data => ['a', 'b'] }
#: manifest registry_value { 'hklm\Software\Lab\bytes': type => binary, data => 'CA fe' }
#: manifest registry_value { 'hklm\Software\Lab\\': type => expand, data => '%PATH%' }
#: manifest registry_key { '32:HKLM\Software\Narrow\Deep': ensure => present }
#: manifest registry_key { ['HKLM\Software\Gone', 'HKLM\Software\Gone\Too']: ensure => absent }
#: manifest registry_value { 'hklm\Software\Lab\none': type => binary, data => '' }
name=new-$RANDOM$RANDOM.lab.test; report=/run/reports/$name.json
rm -r $data/etc/ssl; sed -i "s/node.lab.test/$name/" $conf; setting 'server_list = localhost:9,localhost:8140'
mkdir -p $w/old/deep $w/tree/SUB; echo stale | tee $w/tree/KEEP.LOG $w/tree/SUB/B.CONF $w/tree/SUB/stray $w/binary $w/old/deep/a >/dev/null
chmod a-w $w/tree/SUB/stray $w/binary; printf 'name a\r\nport 1\r\n' >$w/app.conf
wine sc create sample binpath= 'C:\windows\system32\probe.exe service' start= disabled
wine reg add 'HKLM\Software\Lab' /v stray /d x; wine reg add 'HKLM\Software\Lab' /v NUMBER /d x; wine reg add 'HKLM\Software\Gone\Too'

run 2
has() { [[ $(cat "$w/$1") == "$2" ]] || fail "$1 is wrong"; }
has DIR/Note.txt $'windows windows x64\r'; has copy $'windows windows x64\r'; has local/deep/c.conf c; has binary.old stale; has tree/KEEP.LOG stale
has app.conf $'name a\r\nport 2\r'; has joined $'first\r\nserved by the lab'; has starts started
[[ $(cat $w/tree/SUB/[bB].*) == b && ! -e $w/tree/SUB/stray && ! -e $w/old && -s $w/made ]] && grep -q 'b = c' $w/app.ini || fail "a file is wrong"
cmp -s $w/binary $state/modules/fixtures/files/binary || fail "the binary file is wrong"
values=$(registry 'HKLM\Software\Lab')
for value in 'REG_DWORD    0x10' 'REG_MULTI_SZ    a\0b' 'REG_BINARY    CAFE' '(Default)    REG_EXPAND_SZ    %PATH%' 'big    REG_QWORD'; do
  [[ $values == *"$value"* ]] || fail "the registry lacks $value"
done
[[ $values != *stray* ]] && registry 'HKLM\Software\Wow6432Node\Narrow' | grep -q Deep && keys=$(registry 'HKLM\Software') &&
  [[ ${keys,,} == *lab* && $keys != *Gone* ]] || fail "a key is wrong"
for private in $w/secret $data/etc/ssl/private_keys{,/$name.pem} $data/cache $data/cache/client_data/catalog/$name.json; do
  [[ $(stat -c %a $private) == ??0 ]] || fail "$private is open to other users"
done
reported "r['status'] == 'changed' and r['server_used'] == 'localhost:8140'" || fail "the first report is wrong"

run 0
reported "r['status'] == 'unchanged'" || fail "the second report is wrong"

echo drift >$w/joined
run 2
has joined $'first\r\nserved by the lab'; has starts $'started\nstarted'

# Files that come from the server are repaired without it, and the report waits.
echo 'port 3' >$w/app.conf; echo drift | tee $w/binary $w/joined >/dev/null
run 2 --server_list localhost:9 --usecacheonfailure
has app.conf 'port 2'; has joined $'first\r\nserved by the lab'
cmp -s $w/binary $state/modules/fixtures/files/binary || fail "the binary file was not repaired"
run 0
logged 'Sent the waiting report' || fail "the report of the run with no server was lost"
