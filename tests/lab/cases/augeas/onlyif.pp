# Every form of onlyif. Each that holds leaves its number in the file.
#: no_ruby
#: debian puppetlabs-augeas-core
#: packages augeas-tools
#: before apt-get install -y augeas-tools >/dev/null 2>&1
#: before printf '<r><n>10</n><s>ab c</s><l>x</l><l>y</l><e/><f>a\n/files/w/t.xml/r/f/#text = b\nerror: "c" \\n</f><p>(none)</p></r>\n' >/w/t.xml
#: fails Augeas[get n/#text ~ 1] invalid comparator
#: fails Augeas[match l size ~ 1] invalid comparator
#: fails Augeas[match l == x] Invalid array
#: fails Augeas[match l contains x] command '?contains
#: fails Augeas[match l)) size == 0] Error sending command
#: fails Augeas[exists l] command '?exists
$conditions = [
  'get n/#text == 10', 'get n/#text == 10.0', 'get n/#text != 10', 'get n/#text > 9', 'get n/#text >= 10.0',
  'get n/#text < 9', 'get n/#text <= +10', 'get n/#text < 9x', 'get n/#text==10 == ""', "get s/#text == 'ab c'",
  'get s/#text > aa', 'get s/#text =~ ^a.\s', 'get s/#text =~ "^c"', 'get missing == ""', 'get missing != x',
  'get l/#text == x', 'get l/#text == ""', 'get n == ""', 'get p/#text == (none)', 'get /files/w/t.xml/r/e == #empty',
  'get f/#text == a', 'get f/#text =~ "^error: .c. .n$"', "get n/#text == 10\nget n/#text == 11",
  'match l size == 2', 'match l size != 2', 'match l size > 1', 'match l size >= 3', 'match l size < 3', 'match l size <= 1',
  'match l size==2', 'match missing size == 0', 'match f/#text size == 1', 'match l/descendant-or-self::* size == 4',
  "match l[#text = 'x' or #text = 'z z'] size == 1", 'match l include /files/w/t.xml/r/l[2]', 'match l include l[2]',
  'match l not_include /files/w/t.xml/r/l[3]', "match l == ['/files/w/t.xml/r/l[1]', \"/files/w/t.xml/r/l[2]\"]",
  'match missing == []', 'match l != []', 'match n != ["/files/w/t.xml/r/n"]',
  'values l/#text include x', 'values l/#text include z', 'values l/#text not_include z', 'values n include ""',
  "values l/#text == ['x', 'y']", "values l/#text == ['y', 'x']", 'values l/#text != ["\x78", "\u0079"]', 'values n == [""]',
  'values f/#text == ["a\n/files/w/t.xml/r/f/#text = b\nerror: \"c\" \\\\n"]', 'values l size == 2',
  'get n/#text ~ 1', 'match l size ~ 1', 'match l == x', 'match l contains x', 'match l)) size == 0', 'exists l',
]
$conditions.each |$number, $condition| {
  augeas { $condition.regsubst('[\[\]\n]', '_', 'G'):
    incl      => '/w/t.xml',
    lens      => 'Xml.lns',
    context   => '/files/w/t.xml/r',
    onlyif    => $condition,
    changes   => "set held${number} #empty",
    show_diff => false,
  }
}
