# What Ruby's functions make of a secret stays hidden, early or late, and Ruby's types get it as a plain value.
#: modules unruly
#: manifest $fetched = Deferred('unruly::run', ['Puppet::Pops::Types::PSensitiveType::Sensitive.new("2retnuh".reverse)'])
#: manifest $made = Deferred('upcase', [Deferred('unwrap', [$fetched])])
#: manifest file { '/w/conf': content => $made }
#: manifest file { '/w/failed': content => Deferred('unruly::run', ['File.exist?("/w/got") ? raise("bad #{@argument.unwrap}") : ""', $fetched]), require => Unruly['takes'] }
#: manifest unruly { 'takes': ensure => present, token => $made, code => 'File.write("/w/got", token + "!"); Puppet.notice("using #{token}")' }
hidden() {
    rm -f /w/* /tmp/log; echo old >/w/conf
    run "$@" --debug
    [[ $(cat /w/conf /w/got) == 'HUNTER2HUNTER2!' ]] || fail "$2: the values did not arrive"
    logged 'diff redacted' && logged 'using \[redacted\]' || fail "$2: nothing was hidden"
    ! grep -qi 'hunter[2]' /tmp/log $report $cache/state/*.yaml || fail "$2: the secret was shown"
}
hidden 2 --preprocess_deferred
hidden 6 --no-preprocess_deferred
logged 'bad \[redacted\]' || fail "the function did not fail at its resource's turn"
