//! `batch_packages`, against stand-in tools. The lab runs the real apt and dnf.

use crate::package::{Host, package};
use crate::support::{Ran, Value, json, resource, shell};

/// Each tool lists the file `db`, and adds to it the names after its verb, unless one is `bad`.
const TOOLS: &str = r#"
dpkg-query*) sed 's/.*/install ok installed\t&\tall\t1\t/' db;;
'rpm -qa'*) sed 's/$/ 0 1 1 noarch/' db;;
'rpm -q'*) exit 1;;
'apk info -v') sed 's/$/-1-r0/' db;;
'opkg list-installed') sed 's/$/ - 1/' db;;
*' install '*bad*) echo 'no such package'; exit 100;;
*' install '*) printf '%s\n' ${line##* install } | sed 's/=.*//' >>db;;
'apk add '*) shift; printf '%s\n' "$@" >>db;;"#;

fn host() -> Host {
    let host = Host::new(TOOLS);
    host.0.write("db", "there\n");
    host
}

fn apt(name: &str, parameters: Value) -> Value {
    package("apt", name, parameters)
}

fn plain(name: &str) -> Value {
    apt(name, json!({}))
}

fn apply(host: &Host, resources: &[Value]) -> Ran {
    host.apply(resources, &["--batch_packages"])
}

/// The targets of each call.
fn installs(host: &Host) -> Vec<String> {
    let calls = host.calls("");
    let targets =
        calls.iter().filter_map(|it| it.split_once(" install ").or(it.split_once(" add ")));
    targets.map(|(_, targets)| targets.to_owned()).collect()
}

#[test]
fn each_tool_gets_one_call_and_each_package_its_event() {
    for provider in ["apt", "dnf", "yum", "apk", "opkg"] {
        let host = host();
        let packages = ["a", "there", "b", "c"].map(|name| package(provider, name, json!({})));
        let ran = apply(&host, &packages).exits(2).never_says("Package[there]");
        assert_eq!(installs(&host), ["a b c"], "{provider}");
        assert_eq!(ran.all().matches("/ensure: created").count(), 3, "{provider}");
    }
}

#[test]
fn it_is_off_by_default_and_under_noop() {
    let (host, packages) = (host(), [plain("a"), plain("b")]);
    host.apply(&packages, &["--batch_packages", "--noop"]).exits(0);
    assert_eq!(installs(&host), [""; 0]);
    host.apply(&packages, &[]).exits(2);
    assert_eq!(installs(&host), ["a", "b"]);
}

#[test]
fn a_batch_ends_at_whatever_must_come_between() {
    for (between, expected) in [
        (shell("x", "true", json!({})), &["a b", "c d"][..]),
        (apt("x", json!({"noop": true})), &["a b", "c d"]),
        (apt("x", json!({"ensure": "absent"})), &["a b", "c d"]),
        (apt("x", json!({"require": "Package[a]"})), &["a b", "x c d"]),
        (apt("x", json!({"install_options": ["-t"]})), &["a b", "x", "c d"]),
        (apt("x", json!({"environment": ["A=b"]})), &["a b", "x", "c d"]),
        (apt("x", json!({"configfiles": "replace"})), &["a b", "x", "c d"]),
        (apt("x", json!({"mark": "hold"})), &["a b", "x", "c d"]),
        (apt("x", json!({"ensure": "1"})), &["a b", "x=1", "c d"]),
        (package("dnf", "x", json!({})), &["a b", "x", "c d"]),
        (apt("x", json!({"ensure": "latest"})), &["a b x c d"]),
        (apt("there", json!({"require": "Package[a]", "before": "Package[d]"})), &["a b c", "d"]),
    ] {
        let host = host();
        apply(&host, &[plain("a"), plain("b"), between.clone(), plain("c"), plain("d")]).exits(2);
        assert_eq!(installs(&host), expected, "{between}");
    }
}

#[test]
fn a_resource_that_one_package_releases_keeps_its_place() {
    let host = host();
    let early = shell("x", "echo x install x >>calls", json!({"require": "Package[a]"}));
    apply(&host, &[early, plain("a"), plain("b"), plain("c")]).exits(2);
    assert_eq!(installs(&host), ["a", "x", "b c"]);
}

#[test]
fn what_is_skipped_is_not_installed() {
    let host = host();
    let mut tagged = plain("tagged");
    tagged["tags"] = json!(["later"]);
    let resources = [
        resource("Schedule", "never", json!({"period": "never"})),
        shell("fails", "false", json!({})),
        plain("a"),
        tagged,
        apt("scheduled", json!({"schedule": "never"})),
        plain("b"),
        apt("dependent", json!({"require": "Exec[fails]"})),
    ];
    host.apply(&resources, &["--batch_packages", "--skip_tags", "later"]).exits(6);
    assert_eq!(installs(&host), ["a b"]);
}

#[test]
fn a_bad_name_fails_alone() {
    let host = host();
    let told = |name: &str| {
        let subscription = json!({"subscribe": format!("Package[{name}]"), "refreshonly": true});
        shell(name, &format!("echo {name} >>told"), subscription)
    };
    let resources =
        [plain("a"), plain("bad"), plain("b"), plain("c-"), told("a"), told("bad"), told("b")];
    apply(&host, &resources).exits(6).says("no such package").says("a pattern or an order");
    assert_eq!(installs(&host), ["a bad b", "a", "bad", "b"]);
    assert_eq!(host.0.read("told"), "a\nb\n");
}
