# A Ruby fact that raises, hangs or exits costs a warning and no other fact. A run with no server has Ruby facts too.
#: modules acme unruly
#: manifest file { '/w/facts': content => "${facts['acme_role']} ${facts['a']} ${facts['z']} ${facts['timezone']}" }
#: manifest file { '/w/asked': content => Deferred('unruly::run', ['Facter.value(:hangs).inspect']) }
#: manifest file { '/w/deferred': content => Deferred('$facts', ['acme_role']) }
echo db >/etc/acme-role; mkdir -p $cache/facts; cd $cache/facts || exit
echo "Facter.add(:a) { setcode { 'first' } }; Facter.add(:hangs) { setcode { system('echo \$\$ >/w/pid; exec sleep 999') } }" >a.rb
echo 'exit!(3)' >exits.rb; echo "Facter.add(:raises) { setcode { raise 'no luck' } }" >raises.rb; echo 'def (' >typo.rb
echo "Facter.add(:gem) { setcode { require 'no_such_gem' } }" >gem.rb
cat >z.rb <<'RUBY'
Facter.add(:z) { setcode { Dir.chdir(Dir.tmpdir); puts 'noise'; 'last' if defined?(OpenSSL) } }
Facter.add(:timezone) { has_weight 9; setcode { 'own' } } if Facter.value(:timezone)
RUBY
run 2 --external_fact_timeout 8s
[[ $(cat /w/facts) == 'db first last own' && $(cat /w/asked) == nil ]] || fail "the facts were $(cat /w/facts)"
logged 'Warning: The fact hangs in .*a.rb is left out: .* after 8 seconds' && gone "$(cat /w/pid)" || fail "the hang was not ended"
logged 'Warning: The facts in .*exits.rb are left out' && logged 'Warning: .*no luck' && ! logged '^Error' || fail "a fault was no warning"
logged 'facts are missing, .*: a.rb \(hangs\), exits.rb, gem.rb, raises.rb, typo.rb\.' || fail "the files were not named"
rm a.rb exits.rb gem.rb raises.rb typo.rb
run 2
echo web >/etc/acme-role
run 2 --usecacheonfailure --serverport 1 --no-report
[[ $(cat /w/deferred) == web ]] || fail "the cached run had no fresh Ruby fact"
