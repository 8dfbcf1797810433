# JSON and YAML are Ruby's, byte for byte, so that a change of agent changes no file.
#: modules stdlib
#: no_ruby
#: before printf 'h\303\251 "x"\n' >/tmp/token
#: inspect cd /w; grep -a '' *
$long = 'a long line of words that passes the eightieth column and so is folded, unless told not to be'
$data = {
  'token' => Deferred('file', ['/tmp/token']),
  'texts' => ['', 'yes', 'y', '1.5', '010', '12:30', ':a', '/a', 'a: b', "a\nb", "a\n\n", "\t\u{7f}\u{1F600}", '<<', $long],
  'numbers' => [1, -1.5, 100.0, 1e20, 1.0e-7],
  'empty' => [[], {}, undef],
  'none' => undef,
  'keys' => { 1 => 'a', 1e20 => 'b', true => 'c', undef => 'd', "a\u{85}" => 'e' },
}
$calls = {
  'json' => Deferred('to_json', [$data]),
  'json-text' => Deferred('to_json', ['a']),
  'json-undef' => Deferred('to_json', [undef]),
  'pretty' => Deferred('to_json_pretty', [$data]),
  'pretty-skipping' => Deferred('to_json_pretty', [$data, true]),
  'pretty-spaced' => Deferred('to_json_pretty', [$data, undef, { indent => "\t", space_before => ' ', array_nl => '', max_nesting => -1 }]),
  'yaml' => Deferred('to_yaml', [$data]),
  'yaml-text' => Deferred('to_yaml', [$long]),
  'yaml-undef' => Deferred('to_yaml', [undef]),
  'yaml-unfolded' => Deferred('to_yaml', [$data, { line_width => -1 }]),
}
$calls.each |$name, $call| { file { "/w/${name}": content => $call } }
