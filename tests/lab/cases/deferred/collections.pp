# The functions on collections and files, with each kind of argument as the server encodes it.
#: before printf 'é\n' >/tmp/text; printf '\377' >/tmp/bytes
#: no_ruby
#: inspect cd /w; grep -a '' *
$calls = {
  'dig' => Deferred('dig', [{ 1 => { [2] => ['a', Deferred('upcase', ['b'])] } }, 1, [2], -1]),
  'dig-default' => Deferred('dig', [{ default => 'a', 'default' => 'b', '__ptype' => 'c' }, default]),
  'dig-undef' => Deferred('dig', [{ undef => 'a' }, undef]),
  'dig-missing' => Deferred('dig', [{ a => 1 }, 'b', 'c']),
  'fact' => Deferred('$facts', ['os', 'family']),
  'empty' => [undef, '', 'a', [], {}, [undef], Binary('/w==')].map |$it| { Deferred('empty', [$it]) },
  'flatten' => Deferred('flatten', [[1, [undef, [default]]], undef, { a => [1] }]),
  'keys' => Deferred('keys', [{ 1 => 2, [3] => 4, undef => 5, '__ptype' => 6 }]),
  'values' => Deferred('values', [{ 1.5 => Deferred('upcase', ['a']), true => undef }]),
  'length' => ['é', Binary('w6k='), [undef], { 1 => 2 }].map |$it| { Deferred('length', [$it]) },
  'size' => Deferred('size', [Deferred('binary_file', ['/tmp/text'])]),
  'file' => Deferred('file', ['/tmp/none', '/tmp/text']),
  'find_file' => Deferred('find_file', [['/tmp/none', '/tmp/text']]),
  'find_file-none' => Deferred('find_file', ['/tmp/none', '/tmp/neither']),
  'binary_file-joined' => Deferred('join', [[Deferred('binary_file', ['/tmp/text'])]]),
  'unwrap' => Deferred('unwrap', [['plain']]),
  'new-string' => [1, 1.5, undef, default, true, /a\/b/, ['a', 1.5, undef], { 1 => 'a' }, Integer].map |$it| { Deferred('new', [String, $it]) },
  'new-string-of-binary' => Deferred('new', [String, Deferred('binary_file', ['/tmp/text'])]),
  'new-string-raw' => Deferred('new', [String, Deferred('binary_file', ['/tmp/text']), '%s']),
  'new-binary' => Deferred('new', [Binary, 'abc', '%s']),
  'new-integer' => ['-12', '0x1F', '010', '0b11', -1.9, true].map |$it| { Deferred('new', [Integer, $it]) },
  'new-radix' => Deferred('new', [Integer, '010', 10]),
  'new-float' => ['1.5', '1e3', 2, '0x10', false].map |$it| { Deferred('new', [Float, $it]) },
  'new-numeric' => ['1.5', '010', 2.5].map |$it| { Deferred('new', [Numeric, $it]) },
  'new-boolean' => ['Yes', 'n', 'false', 0, 1.5].map |$it| { Deferred('new', [Boolean, $it]) },
}
# The template shows an array or a hash with all that is in it.
$calls.each |$name, $call| {
  file { "/w/${name}": content => Deferred('inline_epp', ['<%= $v %>', { v => $call }]) }
}
file { '/w/binary_file': content => Deferred('binary_file', ['/tmp/bytes']) }
file { '/w/decoded': content => Deferred('new', [Binary, '/wA=']) }
