use crate::support::*;

#[test]
fn what_poppet_lacks_fails_by_name_and_the_rest_applies() {
    let scratch = Scratch::new();
    let resources = [
        resource("Selboolean", "a", json!({})),
        shell("dependent", "touch dependent", json!({"require": "Selboolean[a]"})),
        shell("attribute", "touch attribute", json!({"colour": "red"})),
        resource("Exec", "provider", json!({"provider": "cobol"})),
        resource(
            "Notify",
            "function",
            json!({"message": {"__ptype": "Deferred", "name": "vault::get"}}),
        ),
        shell("free", "touch free", json!({})),
    ];
    scratch
        .apply(&resources, &[])
        .exits(6)
        .says("the resource type 'selboolean'")
        .says("the attribute 'colour' of exec")
        .says("the provider 'cobol' of exec")
        .says("the Deferred function 'vault::get'")
        .says("Exec[dependent]: Skipping because of failed dependencies");
    assert!(scratch.has("free") && !scratch.has("dependent") && !scratch.has("attribute"));
}

#[test]
fn a_cycle_is_shown_as_a_path_and_nothing_is_applied() {
    let scratch = Scratch::new();
    let step =
        |title: &str, next: &str| shell(title, "true", json!({"before": format!("Exec[{next}]")}));
    let resources =
        [shell("free", "touch free", json!({})), step("a", "b"), step("b", "c"), step("c", "a")];
    scratch.apply(&resources, &[]).exits(1).says("(Exec[a] => Exec[b] => Exec[c] => Exec[a])");
    assert!(!scratch.has("free"));
}

#[test]
fn a_late_deferred_value_sees_earlier_changes() {
    let scratch = Scratch::new();
    let message =
        json!({"__ptype": "Deferred", "name": "file", "arguments": [scratch.path("made")]});
    let resources = [
        shell("make", "printf late >made", json!({})),
        resource("Notify", "n", json!({"message": message})),
    ];
    scratch.apply(&resources, &[]).exits(1).says("Could not find any files");
    scratch.apply(&resources, &["--no-preprocess_deferred"]).exits(2).says("Notice: late");
}

#[test]
fn a_value_that_puppet_accepts_fails_at_most_its_own_resource() {
    let scratch = Scratch::new();
    let path = scratch.write("kept", "mine");
    let other = resource("Notify", "the rest is applied", json!({}));
    for (type_name, parameters, words) in [
        ("File", json!({"ensure": true}), "ensure => true asks for a link"),
        ("File", json!({"ensure": "link", "target": 7}), "target => 7 asks for a link"),
        ("File", json!({"checksum": "sha3"}), "'sha3' as the attribute 'checksum' of file"),
        ("File", json!({"owner": {"a": "b"}}), "as the attribute 'owner' of file"),
        ("File", json!({"seltype": ["a", "b"]}), "as the attribute 'seltype' of file"),
        ("File", json!({"seltype": "a:b"}), "Refusing the value of seltype"),
        ("File", json!({"source": "puppet:///"}), "'puppet:///' names no file"),
        ("File", json!({"path": "a\n/b"}), "Refusing the value of path"),
        ("File", json!({"staging_location": "a\n/b"}), "Refusing the value of staging_location"),
        ("File_line", json!({"path": "a\n/b", "line": "a"}), "Refusing the value of path"),
        ("Exec", json!({"creates": "a\n/b"}), "Refusing the value of creates"),
        ("Tidy", json!({"path": ""}), "Refusing the value of path"),
        ("Concat_file", json!({"path": "C:/a"}), "'C:/a' is not a full path here"),
        ("Archive", json!({"source": "sftp://node.test/a"}), "as the attribute 'source'"),
        ("Archive", json!({"checksum_type": "sha3"}), "'sha3' as the attribute 'checksum_type'"),
        ("Vcsrepo", json!({"depth": "all"}), "'all' as the attribute 'depth'"),
    ] {
        let resources = [resource(type_name, &path, parameters), other.clone()];
        scratch.apply(&resources, &[]).exits(6).says(words).says("Notice: the rest is applied");
        assert_eq!(scratch.read("kept"), "mine");
    }
    let idle = json!({"content": [], "mtime": [], "checksum": "md5", "checksum_value": false});
    scratch.apply(&[resource("File", &path, idle)], &[]).exits(0);
    scratch.apply(&[resource("Resources", "host", json!({"purge": "NO"}))], &[]).exits(0);
    let bad = resource("File", &path, json!({"force": "YES"}));
    scratch.apply(&[bad, other], &[]).exits(1).never_says("the rest is applied");
}
