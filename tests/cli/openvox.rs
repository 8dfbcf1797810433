//! What Puppet 8 and OpenVox add to the types. Messages and sums are those of OpenVox 8.28.1.

use crate::package::{Host, package};
use crate::server::{converse, listen};
use crate::support::*;

const MD5: &str = "ae6ba5b4c6eb1efd4a9fac3708046cbe";
const SHA1: &str = "7f561fb7b86ada3acd30461a32354e5ceea9fcec";
const SHA256: &str = "9e2ec912af5dff2a72300863864fc4da04e81999339d9fac5c7590ba8a3f4e11";
const DATE: &str = "{mtime}2024-02-29 12:34:56 UTC";

/// The URL of the content that has those sums, which comes with these headers and that date.
fn served_with(headers: &str) -> String {
    let head = format!("200 OK\r\nLast-Modified: Thu, 29 Feb 2024 12:34:56 GMT\r\n{headers}");
    let head: &str = head.leak();
    let port = listen(move |socket| {
        converse(socket, |_| (head, "body\n".into()));
    });
    format!("http://127.0.0.1:{port}/a")
}

#[test]
fn a_strong_etag_in_the_form_of_a_digest_is_the_checksum() {
    let others = format!("X-Checksum-Md5: {MD5}\r\nX-Checksum-Sha1: {SHA1}");
    for (checksum, headers, sum) in [
        ("etag", format!("ETag: \"{}\"", MD5.to_uppercase()), format!("{{md5}}{MD5}")),
        ("etag", format!("ETag: {SHA1}"), format!("{{sha1}}{SHA1}")),
        ("etag", format!("ETag: \"{SHA256}\"\r\n{others}"), format!("{{sha256}}{SHA256}")),
        ("etag", format!("ETag: \"x-1\"\r\n{others}"), format!("{{sha1}}{SHA1}")),
        ("etag", format!("ETag: W/\"{MD5}\""), DATE.into()),
        ("md5", format!("ETag: \"{MD5}\""), DATE.into()),
    ] {
        let scratch = Scratch::new();
        let parameters = json!({"source": served_with(&headers), "checksum": checksum});
        let resources = [resource("File", &scratch.path("a"), parameters)];
        scratch.apply(&resources, &[]).exits(2).says(&format!("defined content as '{sum}'"));
        scratch.apply(&resources, &[]).exits(0);
        scratch.write("a", "edited");
        scratch.apply(&resources, &[]).exits(if sum == DATE { 0 } else { 2 });
    }
}

#[test]
fn content_that_does_not_have_its_etag_is_refused() {
    let scratch = Scratch::new();
    let source = served_with(&format!("ETag: \"{}\"", "a".repeat(32)));
    let parameters = json!({"source": source, "checksum": "etag"});
    let ran = scratch.apply(&[resource("File", &scratch.write("a", "mine"), parameters)], &[]);
    ran.exits(4).says(&format!("discarding changes ({{md5}}{MD5} vs {{md5}}aaaa"));
    assert_eq!(scratch.read("a"), "mine");
}

#[test]
fn etag_is_md5_for_other_content_unless_a_sum_is_given() {
    let scratch = Scratch::new();
    let file = |name: &str, mut parameters: Value| {
        parameters["checksum"] = "etag".into();
        resource("File", &scratch.path(name), parameters)
    };
    let source = scratch.write("source", "body\n");
    let resources = [
        file("inline", json!({"content": "body\n"})),
        file("local", json!({"source": source})),
        file("pinned", json!({"source": source, "checksum_value": SHA1})),
    ];
    let ran = scratch.apply(&resources, &[]).exits(2);
    assert_eq!(scratch.read("pinned"), "body\n");
    assert_eq!(ran.all().matches(&format!("{{md5}}{MD5}")).count(), 2);
    scratch.apply(&resources, &[]).exits(0);
    let bad = file("bad", json!({"source": source, "checksum_value": "abc"}));
    scratch.apply(&[bad], &[]).exits(1).says("'abc' is not a valid checksum type etag");
}

#[test]
fn a_packages_environment_reaches_only_the_commands_that_change_it() {
    let arms = r#"apt-get*) echo "$A,$B,$DEBIAN_FRONTEND" >>changed; cp next db;;
        dpkg-query*) printf %s "$A" >>looked; cat db;;"#;
    let host = Host::debian(&[], &["a=1"], arms);
    let environment = ["A=1", "B=", "A=x=y", "DEBIAN_FRONTEND=text"];
    host.apply(&[package("apt", "a", json!({"environment": environment}))], &[])
        .exits(2)
        .says("Overriding environment setting 'A'")
        .says("Empty environment setting 'B'");
    host.0.write("next", "");
    let removal = package("apt", "a", json!({"ensure": "absent", "environment": "B=2"}));
    host.apply(&[removal], &[]).exits(2);
    assert_eq!(host.0.read("changed"), "x=y,,text\n,2,noninteractive\n");
    assert_eq!(host.0.read("looked"), "");
    host.apply(&[package("apt", "a", json!({"environment": ["A-B=1"]}))], &[])
        .exits(1)
        .says("Parameter environment failed on Package[a]: Invalid environment setting 'A-B=1'");
}

#[test]
fn a_sensitive_environment_is_not_shown() {
    let host = Host::debian(&[], &[], r#"apt-get*) echo "$KEY" | tee got; exit 100;;"#);
    for (setting, code) in [("KEY=hunter2", 4), ("hunter2", 1)] {
        let environment = json!([{"__ptype": "Sensitive", "__pvalue": setting}]);
        let resources = [package("apt", "a", json!({"environment": environment}))];
        host.apply(&resources, &["--debug"]).exits(code).never_says("hunter2");
    }
    assert_eq!(host.0.read("got"), "hunter2\n");
}

#[test]
fn pip_leaves_a_package_that_is_at_the_commit() {
    let host = Host::new(
        "'pip3 list'*) echo My_App==1.0;;
        'pip3 freeze'*) echo 'My_App @ git+ssh://git@node.test/r@0a1b2c#subdirectory=s';;",
    );
    for (commit, installs) in [("0a1b2c", 0), ("ffffff", 1)] {
        let parameters = json!({"ensure": commit, "source": "git+ssh://git@node.test/r"});
        host.apply(&[package("pip3", "my-app", parameters)], &[]);
        assert_eq!(host.calls("pip3 install").len(), installs);
    }
}

#[test]
fn regsubst_takes_sensitive_targets() {
    let scratch = Scratch::new();
    let secret = |inner: Value| json!({"__ptype": "Sensitive", "__pvalue": inner});
    let call =
        |name, arguments| json!({"__ptype": "Deferred", "name": name, "arguments": arguments});
    let replaced = |target| call("regsubst", json!([target, "h", "p"]));
    let mixed = replaced(secret(json!(["hat", secret("hunter2".into())])));
    let item = |at: usize| call("dig", json!([mixed, at]));
    let file = |name, content| resource("File", &scratch.path(name), json!({"content": content}));
    let resources = [
        file("whole", replaced(secret("hunter2".into()))),
        file("plain item", item(0)),
        file("secret item", item(1)),
    ];
    scratch.apply(&resources, &[]).exits(2).never_says("{sha256}");
    let contents = ["whole", "plain item", "secret item"].map(|name| scratch.read(name));
    assert_eq!(contents, ["punter2", "pat", "punter2"]);
}
