# The functions on text, with each kind of argument as the server encodes it.
#: modules stdlib
#: no_ruby
#: inspect cd /w; grep -a '' *
$calls = {
  'base64' => Deferred('base64', ['encode', 'a' ]),
  'base64-long' => Deferred('base64', ['encode', sprintf('%070d', 1)]),
  'base64-binary' => Deferred('base64', ['encode', Binary('/+8='), 'urlsafe']),
  'base64-decode' => Deferred('base64', ['decode', "YW\nI"]),
  'base64-strict' => Deferred('base64', ['decode', 'YWI=', 'strict']),
  'capitalize' => Deferred('capitalize', [['éA b', 'c']]),
  'chomp' => Deferred('chomp', [["a\r\n", "b\n\n"]]),
  'chop' => Deferred('chop', [["a\r\n", 'bé', '']]),
  'downcase' => Deferred('downcase', [{ 'A' => ['É'], 1 => 'B' }]),
  'upcase' => Deferred('upcase', [Binary('YWJj')]),
  'lstrip' => Deferred('lstrip', [" \t\na "]),
  'rstrip' => Deferred('rstrip', [[" a \n"]]),
  'strip' => Deferred('strip', [Deferred('upcase', [' a '])]),
  'md5' => Deferred('md5', [Binary('/w==')]),
  'sha1' => Deferred('sha1', ['é']),
  'sha256' => Deferred('sha256', [Deferred('join', [['a', 'b']])]),
  'split' => Deferred('split', ['a.b,c', '[.,]']),
  'split-regexp' => Deferred('split', ['a/b1c', /\/|(\d)/]),
  'split-type' => Deferred('split', ['a1b', Regexp[/\d/]]),
  'split-space' => Deferred('split', [' a  b ', ' ']),
  'regsubst' => Deferred('regsubst', ['a-B', 'b', 'c', 'I']),
  'regsubst-regexp' => Deferred('regsubst', [['ab', 'bb'], /(?i)B/, { 'b' => 'x' }, 'G']),
  'regsubst-type' => Deferred('regsubst', ['a1', Regexp[/1/], '<\0>']),
  'regsubst-undef' => Deferred('regsubst', ['aa', 'a', 'b', undef]),
  'sprintf' => Deferred('sprintf', ['%s|%s|%s|%s|%s|%s', undef, default, /a\/b/, 1e20, String, Binary('YWJj')]),
  'sprintf-collections' => Deferred('sprintf', ['%s %s', ['a"', 1, undef, [true]], 1.0]),
  'sprintf-numbers' => Deferred('sprintf', ['%d %d %d %d %d %x %.1f', '0x1f', '010', -1.5, -0.5, '1_0', '255', '2.25']),
  'sprintf-named' => Deferred('sprintf', ['%{a}|%<b>03d', { a => undef, b => 7 }]),
  'join' => Deferred('join', [[1, [undef, default], 1e20, /a/, Boolean, File['/a'], true], '|']),
  'join-rich' => Deferred('join', [[Timestamp('2020-01-01T00:00:00 +01'), Timespan(5), SemVer('1.2.3'), URI('http://a/b')], '|']),
  'template' => Deferred('inline_epp', ['<%| Optional[String] $a, $b |%><%= $a %>|<%= $b %>', { a => undef, b => [default, /a\/b/, { 1 => undef }, 1e20] }]),
}
# The template shows an array or a hash with all that is in it.
$calls.each |$name, $call| {
  file { "/w/${name}": content => Deferred('inline_epp', ['<%= $v %>', { v => $call }]) }
}
