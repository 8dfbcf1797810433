# A late Deferred value that a Ruby type hands on arrives and stays secret, as does one that a failing function quotes.
#: modules meddler unruly
#: manifest $secret = Deferred('upcase', [Deferred('unwrap', [Sensitive('hunter2')])])
#: manifest $make = 'catalog.add_resource(Puppet::Type.type(:file).new(path: "/w/built-in", content: self[:text]), self.class.new(name: "/w/ruby", text: self[:text]))'
#: manifest meddler { '/w/maker': text => $secret, code => $make }
#: manifest file { '/w/amended': ensure => file }
#: manifest meddler { '/w/marked': text => Sensitive(Deferred('join', [['hunter', 3]])), code => 'catalog.resource("File[/w/amended]")[:content] = self[:text]' }
#: manifest file { '/w/failed': content => Deferred('unruly::run', ['raise "bad #{@argument}"', Deferred('unruly::run', ['@argument.unwrap.tr("2", "4")', Sensitive('hunter2')])]) }
for name in built-in ruby amended; do echo old >/w/$name; done
run 6 --no-preprocess_deferred
[[ $(cat /w/built-in /w/ruby /w/amended) == HUNTER2HUNTER2hunter3 ]] || fail "the files have $(cat /w/built-in /w/ruby /w/amended)"
logged 'bad \[redacted\]' || fail "the function did not fail"
! grep -qi 'hunter[234]' /tmp/log $report $cache/state/*.yaml || fail "a secret was shown"
