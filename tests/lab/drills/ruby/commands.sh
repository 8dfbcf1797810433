# check, describe, resource and apply know Ruby's types.
#: modules acme meddler
#: manifest acme_flag { 'a': ensure => present, level => 2 }
#: manifest package { 'tool': provider => acme }
#: manifest file { '/w/conf': content => Deferred('acme::secret', ['word']) }
#: manifest meddler { 'purges': code => '::File.write("/w/purged", "") unless Puppet[:noop] && noop?', noop => false }
mkdir /w/flags
puppet check >/tmp/log 2>&1
logged 'it cannot: none' && logged 'be missing: none' || fail "check found something lacking"
for thing in 'Acme_flag\[a\]' 'Package\[tool\]' 'the function acme::secret' 'the facts in acme_role.rb'; do
  logged "^  $thing\$" || fail "check did not say that $thing goes to Ruby"
done
[[ $(ls /w /w/flags | xargs) == '/w: flags /w/flags:' && ! -e $cache/lib/puppet ]] || fail "check changed something"
run 2
[[ -e /w/purged ]] || fail "the type would not have purged anyway"
puppet describe acme_flag --short | xargs | grep -q 'Attributes ensure level .*Providers plain' || fail "describe lacks the type"
puppet resource acme_flag b ensure=present level=5 >/tmp/log 2>&1 && [[ $(cat /w/flags/b) == 5 ]] || fail "resource did not make it"
[[ $(puppet resource acme_flag | xargs) == 'acme_flag { a: ensure => present, level => 2, provider => plain, } acme_flag { b: '* ]] || fail "resource did not list them"

sed -i '/^environment/d' $conf
mkdir -p /w/modules/m/{manifests,files,templates,lib/facter,facts.d}; cd /w/modules/m || exit
echo 'class m { file { "/w/x": source => "puppet:///modules/m/x" } file { "/w/y": content => epp("m/y.epp") } }' >manifests/init.pp
echo x >files/x; echo '<%= $facts["own"] %> <%= $facts["outer"] %>' >templates/y.epp
echo 'Facter.add(:own) { setcode { 1 + 1 } }' >lib/facter/own.rb; echo outer=3 >facts.d/outer.txt
printf 'include m\r\nacme_flag { "c": ensure => present, level => 1 }\r\n' >/w/site.pp
[[ $(puppet apply --test --modulepath /w/modules /w/site.pp >/tmp/log 2>&1; echo $?) == 2 ]] || fail "apply failed"
[[ $(cat /w/x /w/y /w/flags/c | xargs) == 'x 2 3 1' ]] || fail "apply made $(cat /w/x /w/y /w/flags/c)"
! puppet apply -e 'file { "/w/z": content => "z" } fail("no good")' >/tmp/log 2>&1 && logged 'no good' && [[ ! -e /w/z ]] || fail "a bad manifest was applied"
