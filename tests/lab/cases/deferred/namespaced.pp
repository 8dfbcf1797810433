# stdlib 9 has the functions for JSON and YAML under new names.
#: modules stdlib
#: no_ruby
#: only 8 Debian 12 has stdlib 8
#: inspect cd /w; grep -a '' *
['to_json', 'to_json_pretty', 'to_yaml'].each |$name| {
  file { "/w/${name}": content => Deferred("stdlib::${name}", [{ 'a' => [1, {}] }]) }
}
