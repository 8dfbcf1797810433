# A value becomes Sensitive on the node, and no log or report has it.
#: no_ruby
#: before echo hunter2 >/tmp/password
#: secret hunter2
#: inspect cd /w; grep '' *
$password = Deferred('chomp', [Deferred('file', ['/tmp/password'])])
$secret = Deferred('new', [Sensitive, $password])
file { '/w/new': content => $secret }
file { '/w/typed': content => Deferred('new', [Sensitive[String], $password]) }
file { '/w/twice': content => Deferred('new', [Sensitive, Sensitive('hunter2')]) }
file { '/w/rendered': content => Deferred('inline_epp', ['key=<%= $key %>', { key => $secret }]) }
file { '/w/marked': content => Sensitive(Deferred('upcase', [Deferred('unwrap', [$secret])])) }
file { '/w/empty': content => Sensitive(Deferred('join', [[Deferred('empty', [Sensitive('')])]])) }
notify { 'shown': message => $secret }
