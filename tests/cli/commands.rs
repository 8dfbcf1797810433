use crate::server::*;
use crate::support::*;

const CONF: &str = "confdir/puppet.conf";

#[test]
fn settings_come_from_flags_then_the_section_then_main() {
    let scratch = Scratch::new();
    scratch.write(
        CONF,
        "\u{feff}server = a.test\r\n[agent]\r\n\truninterval = 2h # slow\r\n\r\nca_server = \
         ca.$server\r\n[puppetd]\r\nmasterport=1\r\nconfigtimeout = 7",
    );
    let names = ["ca_port", "ca_server", "http_read_timeout", "noop", "splaylimit"];
    let ran = scratch
        .run(
            &[
                &[
                    "config",
                    "print",
                    "--section",
                    "agent",
                    "--server=b.test",
                    "--noop",
                    "--no-noop",
                ],
                &names[..],
            ]
            .concat(),
        )
        .exits(0);
    assert_eq!(
        ran.stdout,
        "ca_port = 1\nca_server = ca.b.test\nhttp_read_timeout = 7\nnoop = false\nsplaylimit = \
         7200\n"
    );
    assert_eq!(scratch.run(&["config", "print", "runinterval"]).stdout, "1800\n");
    scratch.run(&["config", "print"]).exits(0).says("\nserver = a.test\n");
}

#[test]
fn older_spellings_and_blank_values_work_as_in_ruby() {
    let scratch = Scratch::new();
    scratch.write(
        CONF,
        "[main]\nprerun_command = /bin/false\n[agent]\nruninterval =\nprerun_command =\n",
    );
    let ran = scratch.run(&[
        "agent",
        "--no-verbose",
        "--fqdn=a.test",
        "--configprint",
        "runinterval,prerun_command",
    ]);
    assert_eq!(ran.exits(0).stdout, "prerun_command = \nruninterval = 1800\n");
}

#[test]
fn mistakes_are_named_with_their_place_and_the_nearest_word() {
    let scratch = Scratch::new();
    scratch.run(&["agent", "--nop"]).exits(1).says("Unknown flag --nop; did you mean '--noop'?");
    scratch.run(&["agnet"]).exits(1).says("did you mean 'agent'?");
    for section in ["Agent", "agnet"] {
        scratch.write(CONF, format!("[{section}]\nnoop = true\n"));
        scratch.run(&["config", "print"]).exits(1).says("is not a section; did you mean 'agent'?");
    }
    scratch.write(CONF, "sever = a\nstoreconfigs = true\n");
    scratch
        .run(&["config", "print", "server"])
        .exits(0)
        .says("line 1, is not a setting; did you mean 'server'?")
        .never_says("storeconfigs");
    for (line, words) in [
        ("runinterval = soon", "runinterval in"),
        ("noop = ture", "did you mean 'true'?"),
        ("statedir = $statefile", "leads back to itself"),
    ] {
        scratch.write(CONF, format!("[main]\n{line}\n"));
        scratch.run(&["agent", "--test"]).exits(1).says(words).says("puppet.conf, line 2");
    }
}

#[test]
fn config_set_and_delete_edit_the_file() {
    let scratch = Scratch::new();
    scratch.run(&["config", "set", "runinterval", "soon"]).exits(1).says("expected a duration");
    scratch.run(&["config", "set", "runinterval", "1h", "--section", "agent"]).exits(0);
    assert_eq!(scratch.read(CONF), "[agent]\nruninterval = 1h\n");
    scratch.run(&["config", "delete", "runinterval", "--section", "agent"]).exits(0);
    assert_eq!(scratch.read(CONF), "[agent]\n");
    scratch.run(&["config", "set", "http_proxy_user", "a #b"]).exits(0);
    assert_eq!(scratch.run(&["config", "print", "http_proxy_user"]).stdout, "a #b\n");
}

#[test]
fn each_help_fits_a_screen_and_has_an_example() {
    let scratch = Scratch::new();
    let overview = scratch.run(&["help"]).exits(0).stdout;
    let names: Vec<_> =
        overview.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.len() >= 10);
    for help in names
        .iter()
        .map(|name| scratch.run(&[name, "--help"]).exits(0).stdout)
        .chain([overview.clone()])
    {
        assert!(
            help.lines().count() <= 24
                && help.lines().all(|line| line.len() <= 80)
                && help.contains("\nExample: poppet "),
            "{help}"
        );
    }
    scratch.run(&["--version"]).exits(0).says("8.10.0 (poppet ");
}

#[test]
fn what_needs_the_compiler_says_so() {
    let scratch = Scratch::new();
    scratch.write("site.pp", "notify { 'a': }");
    for words in [
        &["apply", "site.pp"][..],
        &["apply", "-e", "notify { 'a': }"],
        &["parser", "validate"],
        &["lookup", "key"],
    ] {
        scratch.run(words).exits(1).says("needs Puppet's compiler");
    }
}

#[test]
fn describe_and_resource_work_from_the_tables() {
    let scratch = Scratch::new();
    scratch.run(&["describe", "exec"]).exits(0).says("  refreshonly\n").says("  shell\n");
    scratch.run(&["describe", "flie"]).exits(1).says("did you mean 'file'?");
    let path = scratch.path("made");
    scratch
        .run(&["resource", "file", &path, "ensure=file", "--noop"])
        .exits(0)
        .says("ensure   => 'absent',");
    assert!(!scratch.has("made"));
    scratch
        .run(&["resource", "file", &path, "ensure=file", "mode=0600"])
        .exits(0)
        .says("=> '0600',");
    scratch.run(&["resource", "user"]).exits(0).says("user { 'root':");
}

#[test]
fn graphs_and_summaries_are_written_on_request() {
    let scratch = Scratch::new();
    let resources = [
        resource("Notify", "a\"", json!({"before": "Notify[b]"})),
        resource("Notify", "b", json!({})),
    ];
    let flags = ["--graph", "--write-catalog-summary", "--summarize", "--evaltrace", "--verbose"];
    scratch
        .apply(&resources, &flags)
        .exits(2)
        .says("          Changed: 2\n")
        .says("Starting to evaluate the resource (1 of ");
    assert!(
        scratch
            .read("vardir/state/graphs/relationships.dot")
            .contains(r#""Notify[a\"]" -> "Notify[b]";"#)
    );
    assert_eq!(scratch.read("vardir/state/resources.txt"), "notify[a\"]\nnotify[b]\n");
}

#[test]
fn output_stays_text_and_a_closed_pipe_is_no_panic() {
    let scratch = Scratch::new();
    let resources = [
        resource("Notify", "\u{1b}]0;owned\u{7}", json!({})),
        shell("after", "touch after", json!({})),
    ];
    scratch.apply(&resources, &[]).exits(2).says("]0;owned").never_says("\u{1b}");
    scratch.apply(&resources, &["--color", "always"]).exits(2).says("\u{1b}[0m");
    std::fs::remove_file(scratch.path("after")).unwrap();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        scratch.apply_command(&resources, &[]).stdout(writer).status().unwrap().code(),
        Some(2)
    );
    assert!(scratch.has("after"));
}

#[test]
fn status_follows_the_agent() {
    let (server, scratch) = Server::with_node(&[]);
    server.run(&scratch, &["status"]).exits(3).says("UNKNOWN: no run has been recorded");
    server.test(&scratch, &[]).exits(0);
    server
        .run(&scratch, &["status"])
        .exits(0)
        .says("OK: ")
        .says(&format!("localhost:{}", server.port))
        .says("on the certificate");
    server.run(&scratch, &["agent", "--disable", "kernel upgrade"]).exits(0);
    server.run(&scratch, &["status"]).exits(1).says("disabled (kernel upgrade)");
    server.run(&scratch, &["agent", "--enable"]).exits(0);
    server.state().resources = vec![shell("bad", "exit 9", json!({}))];
    server.test(&scratch, &[]).exits(4);
    let status: Value =
        serde_json::from_str(&server.run(&scratch, &["status", "--json"]).exits(2).stdout).unwrap();
    assert!(status["last_run"]["failures"][0]["message"].as_str().unwrap().contains("returned 9"));
    server
        .run(&scratch, &["status", "--prometheus"])
        .exits(0)
        .says("\npoppet_last_run_resources_failed 1\n");
}

#[test]
fn check_names_what_is_lacking_with_its_place() {
    let scratch = Scratch::new();
    let check = |resources: Value, flags: &[&str]| {
        let catalog = scratch.write("catalog.json", json!({"resources": resources}).to_string());
        scratch.run(&[&["check", "--catalog", &catalog], flags].concat())
    };
    let fine = shell("fine", "touch ran", json!({}));
    check(json!([fine]), &[]).exits(0).says("can apply: 1 (exec 1)").says("Verdict: safe");
    let circle = [("a", "Notify[b]"), ("b", "Notify[a]")]
        .map(|(title, other)| resource("Notify", title, json!({"require": other})));
    check(json!(circle), &[]).exits(2).says("Notify[a] => Notify[b]");
    check(json!(circle[..1]), &[]).exits(2).says("Notify[b]");
    let lacking = json!([
        fine,
        {
            "type": "Sysctl", "title": "vm.swappiness", "file": "site.pp", "line": 7,
            "kind": "compilable_type",
        },
        resource("Package", "a", json!({
            "provider": "gem", "colour": {"__ptype": "Deferred", "name": "vault"},
        })),
    ]);
    check(lacking.clone(), &[]).exits(2).says(
        "Sysctl[vm.swappiness]: poppet does not support the resource type 'sysctl' (site.pp:7)",
    );
    let findings: Value =
        serde_json::from_str(&check(lacking, &["--json"]).exits(2).stdout).unwrap();
    assert_eq!(findings["unsupported"].as_array().unwrap().len(), 4);
    assert!(!scratch.has("ran") && !scratch.has("vardir"));
}
