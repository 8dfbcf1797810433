use super::*;
use crate::deferred::Severity;
use crate::deferred::limits::CODE_DEPTH;

const ON_7: Strictness =
    Strictness { unknown_variable: Severity::Warning, coercion: Severity::Warning };
const ON_8: Strictness =
    Strictness { unknown_variable: Severity::Error, coercion: Severity::Error };

fn rendered(template: &str, strictness: Strictness) -> Result<Rendered> {
    let arguments = r#"{"s": "Text", "a": [3, 1, 2], "h": {"b": 1, "a": [null, "x"]}, "u": null,
        "secret": {"__ptype": "Sensitive", "__pvalue": "hunter2"}}"#;
    let mut arguments: Value = serde_json::from_str(arguments).unwrap();
    crate::catalog::rich::decode(&mut arguments).unwrap();
    let facts = Value::hash([("kernel", "Linux".into())]);
    render(&[template.into(), arguments], false, &|| &facts, strictness)
}

fn failure(template: &str) -> Error {
    rendered(template, ON_8).err().expect(template)
}

/// Each is a template, then what Puppet 8 makes of it or null if it fails, then whether we decline.
fn examples() -> Vec<Value> {
    let lines = include_str!("../../../tests/lab/epp/examples.txt").lines();
    lines.filter(|it| it.starts_with('[')).map(|it| serde_json::from_str(it).unwrap()).collect()
}

#[test]
fn the_examples_give_what_puppet_gives() {
    for example in examples() {
        let (template, expected) = (example.dig("0").to_string(), example.dig("1"));
        let is_declined = !example.dig("2").is_undef();
        match rendered(&template, ON_8) {
            Ok(Rendered { mut text, .. }) => {
                text.unwrap_sensitive();
                assert_eq!((&text, is_declined), (expected, false), "{template}");
            }
            Err(cause) => {
                assert_eq!(cause.kind() == ErrorKind::Unsupported, is_declined, "{template}");
                assert!(is_declined || expected.is_undef(), "{template}: {cause}");
            }
        }
    }
}

#[test]
fn puppet_7_only_warns_of_what_8_refuses() {
    let template = "[<%= $ntp::servers %>]\n<%= '2' + 1 %>";
    let Rendered { text, warnings } = rendered(template, ON_7).unwrap();
    assert_eq!(text, "[]\n3".into());
    assert!(warnings[0].contains("'ntp::servers'") && warnings[1].contains("line 2"));
    assert_eq!(failure(template).kind(), ErrorKind::Failed);
}

#[test]
fn only_printing_a_sensitive_makes_the_text_one() {
    let secret = Value::Sensitive(Box::new("=hunter2".into()));
    assert!(rendered("=<%= $secret %>", ON_8).unwrap().text == secret);
    assert_eq!(rendered("=<%= $secret.unwrap %>", ON_8).unwrap().text, "=hunter2".into());
    assert_eq!(rendered(r#"<%= "${secret}" %>"#, ON_8).unwrap().warnings.len(), 1);
}

#[test]
fn no_error_quotes_a_value() {
    for code in [
        r#"fail("bad ${p}")"#,
        r#"'a' =~ "${p}(""#,
        r#"'a'.split("${p}(")"#,
        r#"'a'.match("${p}(")"#,
        r#"regsubst('a', "\\p{${p}}", '')"#,
        r#"file("/${p}")"#,
        "$p + 1",
        "$p < 1",
        "Integer($p)",
        "$p ? { 1 => 2 }",
        "with($p) |Integer $n| { 1 }",
    ] {
        let said = failure(&format!("<% $p = $secret.unwrap %>\n<%= {code} %>")).to_string();
        assert!(said.contains("line 2") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn what_is_lacking_is_known_beforehand_by_name_and_line() {
    for (code, name) in [
        ("if false { lookup('a') }", "'lookup'"),
        ("$s =~ Stdlib::Port", "Stdlib::Port"),
        ("$x = Integer", "a type as a value"),
        ("notify { 'a': }", "a resource"),
        ("$x = @(END)", "a heredoc"),
    ] {
        let said = lack(&[format!("a\r\n\r\n<% {code} %>").into()]).expect(code).to_string();
        assert!(said.contains(name) && said.contains("line 3"), "{said}");
    }
}

#[test]
fn a_plain_template_needs_no_ruby_for_its_list_of_parameters() {
    let arguments = Value::hash([("a", "x".into()), ("b", Value::Undef)]);
    for (template, is_rendered) in [
        ("<%| Variant[URI, String] $a, $b |%>=<%= $a %><%= $b %>", true),
        ("<%| $a = fqdn_rand(9), $b |%>=<%= $a.unwrap %>", true),
        ("<%| $a, $b = fqdn_rand(9) |%>=<%= $b %>", false),
        ("<%| RichData $a, $b |%>=<%= $a.upcase %>", false),
        ("<%| Stdlib::Host $a, $b |%>=<%= $a %>", false),
    ] {
        let given = [template.into(), arguments.clone()];
        let text = render(&given, false, &|| &Value::Undef, ON_8).ok().map(|it| it.text);
        assert_eq!(text, is_rendered.then(|| "=x".into()), "{template}");
        assert_eq!(lack(&given).is_none(), is_rendered, "{template}");
    }
}

#[test]
fn equal_arguments_are_two_objects_unless_they_may_be_facts() {
    let arguments = Value::hash([("a", Value::array(["x"])), ("b", Value::array(["x"]))]);
    let given = ["<%= [$a, $b].to_yaml %>".into(), arguments];
    let text = |has_facts| render(&given, has_facts, &|| &Value::Undef, ON_8).map(|it| it.text);
    assert_eq!(text(false).unwrap(), "---\n- - x\n- - x\n".into());
    assert_eq!(text(true).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn what_grows_without_end_is_refused() {
    for (code, limit) in [
        (r#"99.reduce('x') |$m, $i| { "${m}${m}" }"#, "64 MiB"),
        ("99.reduce([$m]) |$m, $i| { $m + $m }", "64 MiB"),
        ("999.reduce([]) |$m, $i| { [$m] }", "100 levels"),
        ("999.each |$i| { %><%= $m %><% }", "64 MiB"),
        ("999.map |$i| { $m }", "64 MiB"),
        ("range(1, 999).join($m)", "64 MiB"),
        ("range(1, 999).prefix($m)", "64 MiB"),
        ("regsubst($m, ' ', $m, 'G')", "64 MiB"),
        ("9999999999.each |$i| { 1 }", "64 MiB"),
        ("9999.each |$i| { $m == 1 }", "steps"),
    ] {
        let cause = failure(&format!("<% $m = sprintf('%999999s', 'x') {code} %>"));
        assert!(cause.kind() == ErrorKind::Harmful && cause.to_string().contains(limit), "{cause}");
    }
}

/// MinGW gives a program 2 MiB. Half must do elsewhere, since frames are larger on Windows.
#[test]
fn the_deepest_templates_fit_a_small_stack() {
    let nest = || {
        for (open, close) in [
            ("[", "]"),
            ("(", ")"),
            ("!", ""),
            ("", " + 1"),
            ("", ".abs"),
            ("\"${", " == 0}\""),
            ("{a => ", "}"),
            ("if true { ", "}"),
            ("[1].map |$x| { ", "}"),
            ("case 1 { 1: { ", "} }"),
            ("abs(", ")"),
        ] {
            let at = |depth| format!("<%= {}1{} %>", open.repeat(depth), close.repeat(depth));
            let deepest = (1..=CODE_DEPTH).take_while(|depth| rendered(&at(*depth), ON_8).is_ok());
            assert!(deepest.count() >= CODE_DEPTH / 3, "{open}{close}");
            assert!(failure(&at(5_000)).to_string().contains("limit of 60"), "{open}{close}");
        }
    };
    let size = if cfg!(windows) { 2 << 20 } else { 1 << 20 };
    std::thread::Builder::new().stack_size(size).spawn(nest).unwrap().join().unwrap();
}

#[test]
fn fuzz_template() {
    let samples: Vec<_> = examples().iter().map(|it| it.dig("0").to_string()).collect();
    let samples: Vec<_> = samples.iter().map(String::as_str).collect();
    crate::base::chance::fuzz_text(&samples, |template| drop(rendered(template, ON_7)));
}
