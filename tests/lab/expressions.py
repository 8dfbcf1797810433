"""Short templates: the examples, and each operator, type and function with each kind of value."""

import json
from itertools import product
from pathlib import Path

EXAMPLES = Path(__file__).with_name("epp") / "examples.txt"
# The unit tests give the examples the same.
ARGUMENTS = {
    "s": "Text",
    "a": [3, 1, 2],
    "h": {"b": 1, "a": [None, "x"]},
    "u": None,
    "secret": {"__ptype": "Sensitive", "__pvalue": "hunter2"},
}
FEW = [
    "undef",
    "true",
    "2",
    "(-7)",
    "2.0",
    "'2'",
    "'Ab'",
    "'ab'",
    "[2, 'ab']",
    "{'ab' => 2}",
    "/b/",
]
MANY = [
    *FEW,
    *("false", "default", "0", "(-2.5)", "1e15", "1e20", "0.00001", "''"),
    *("' é ΑΣ ß\\'\\\\'", '"\\ta#{\\"\\n"', "'yes'", "'0x1f'", "'1.5'", "[]", "{}", "$secret"),
    *("['b', 'A', 'b']", "[[2, 'b'], [1.0, 'a']]", "[undef, [1e20, /a/, ' x']]", "$h", "[$secret]"),
    "{1 => {undef => 1.5}}",
]
OPERATORS = "+ - * / % << >> == != < >= =~ in and".split()
TYPES = """Any Undef Default Boolean Integer Integer[0] Integer[default,2] Float Float[0,2] Numeric
String String[1] String[0,2] Enum[ab,'2'] Pattern[/^a/,'2'] Regexp Scalar ScalarData Data Collection
Array Array[String] Array[Any,1,2] Hash Hash[String,Integer] Tuple[Integer,String] NotUndef
Sensitive Optional[[Integer]] Struct[{ab=>Integer,c=>Optional[String]}] Struct[{Optional[ab]=>Any}]
Sensitive[String] Optional[Numeric] Variant[Boolean,Array[Array]]""".split()
OF_ONE = """abs any2array apache::bool2httpd bool2num bool2str capitalize ceiling chomp chop
delete_undef_values downcase empty flatten floor join keys length lstrip max md5 min pick
pick_default reverse round rstrip sha256 shell_escape sort str2bool strip to_json to_json_pretty
to_yaml unique unwrap upcase values Array Boolean Float Hash Integer Numeric Sensitive
String""".split()
OF_TWO = """compare concat delete difference dig get index intersection join join_keys_to_values
match member merge min pick prefix range slice split stdlib::start_with suffix union versioncmp
zip""".split()
AROUND = [
    "@",
    '"${@}"',
    "[@].join",
    "sprintf('%s', @)",
    "sprintf('%5d|%-6.2f', @, @)",
    "sprintf('%x %e', @, @)",
    "regsubst(@, '(a|2)', '<\\1>', 'GI')",
    "-@",
    "!@",
    "[*@]",
    "Array(@, true)",
    "@[0]",
    "@[-1, 1]",
    "@[-3, -2]",
    "@['ab', 'b']",
    "@.then |$x| { [$x] }",
    "@.lest || { 1 }",
    "type(@, 'generalized') == String",
    "type(@, 'generalized') != Integer",
    "type(@, 'generalized') == Boolean",
    "type(@, 'generalized') == Float",
    "String(type(@, 'generalized')).index('Array') == 0",
    "String(type(@, 'generalized')).index('Hash') == 0",
    "String(type(@, 'generalized')).index('String') == 0",
]
LOOPS = [
    "each |$x| { 1 }",
    "map |$x| { [$x] }",
    "map |$k, $v| { [$v, $k] }",
    "filter |$x| { $x != 'b' }",
    "filter |$k, $v| { $k != 0 }",
    "any |$k, $v| { $v == 2 }",
    "all |$x| { $x }",
    "reduce |$m, $x| { [$m, $x] }",
    "reverse_each |$x| { %><%= $x %><% }",
    "slice(2) |$x, $y| { %><%= [$x, $y] %><% }",
]
VERSIONS = ["1", "1.0", "1.10", "1.9", "1.09", "1-a", "1.a", "1.B", "1a", ""]


def templates() -> list[str]:
    codes = [f"{a} {sign} {b}" for a, sign, b in product(FEW, OPERATORS, FEW)]
    codes += [f"{a} ? {{ {b} => 1, default => 0 }}" for a, b in product(FEW, FEW)]
    codes += [f"[{', '.join(f'{value} =~ {kind}' for value in MANY)}]" for kind in TYPES]
    codes += [f"{name}({value})" for name, value in product(OF_ONE, MANY)]
    some = ["undef", "2", "'ab'", "'b'", "[2, 'ab', 2]", "[2.0]", "{'ab' => 2}"]
    codes += [f"{name}({a}, {b})" for name, a, b in product(OF_TWO, some, some)]
    codes += [code.replace("@", f"({value})") for code, value in product(AROUND, MANY)]
    codes += [f"versioncmp('{a}', '{b}')" for a, b in product(VERSIONS, VERSIONS)]
    made = [f"<%= {code} %>" for code in codes]
    made += [f"<% $r = {it}.{loop} %><%= $r %>" for it, loop in product([*FEW, "[]", "$h"], LOOPS)]
    lines = [line for line in EXAMPLES.read_text().splitlines() if line.startswith("[")]
    return made + [json.loads(line)[0] for line in lines]
