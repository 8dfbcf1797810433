# Whole templates, as a module defers them. `lab templates` compares the language in breadth.
#: no_ruby
#: modules stdlib secrets
#: before printf hunter2 >/tmp/token
#: secret hunter2
#: inspect cd /w; grep -a '' *
$password = Deferred('file', ['/tmp/token'])
$hosts = { 'web-7' => { ips => ['10.0.0.1', '10.0.0.2'], weight => 1.25 }, 'db' => { ips => [] } }
file { '/w/module':
  content => Sensitive(stdlib::deferrable_epp('secrets/service.conf.epp', { password => $password, hosts => $hosts })),
}
file { '/w/crlf': content => Deferred('inline_epp', ["<% 2.each |\$n| { -%>\r\n<%= \$n %>\r\n<% } -%>\r\n"]) }
file { '/w/time': content => Deferred('inline_epp', ['<% if $t { %><%= $t %><% } %>', { t => SemVer('1.2.3') }]) }
# Puppet 8 unwraps what one function hands to another, and 7 does not.
$wrapped = Deferred('new', [Sensitive, $password])
file { '/w/handed': content => Sensitive(Deferred('inline_epp', ['<%= $it =~ Sensitive %>', { it => $wrapped }])) }
file { '/w/direct': content => Deferred('join', [Deferred('sort', [Deferred('unique', [['b', 'a', 'b']])])]) }
