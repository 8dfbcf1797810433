//! Built-in types follow their modules' latest releases, or the older one that a site has.

use crate::modules::{converge, repository, sh, with_origin};
use crate::server::{HANG_UP, Server};
use crate::support::{Scratch, Value, json, resource};

/// An archive with no `creates`, a section's last setting, and a repository with another remote.
fn what_releases_differ_on(scratch: &Scratch) -> Vec<Value> {
    sh(
        scratch,
        "mkdir into; git init -q origin; git clone -q origin copy; git -C copy remote add up /up
         printf '[s]\\nk = 1\\n' >ini; tar cf a.tar ini",
    );
    let archive = json!({
        "source": scratch.path("a.tar"), "extract": true, "extract_path": scratch.path("into"),
    });
    let setting =
        json!({"ensure": "absent", "path": scratch.path("ini"), "section": "s", "setting": "k"});
    let mut resources = repository(scratch, json!({})).to_vec();
    resources.push(resource("Archive", &scratch.path("kept.tar"), archive));
    resources.push(resource("Ini_setting", "k", setting));
    resources
}

fn outcome(scratch: &Scratch) -> (bool, String, String) {
    (scratch.has("kept.tar"), scratch.read("ini"), sh(scratch, "git -C copy remote | xargs"))
}

fn site() -> (Server, Scratch) {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = what_releases_differ_on(&scratch);
    (server, scratch)
}

#[test]
fn with_no_server_the_latest_release_counts() {
    let scratch = Scratch::new();
    let resources = what_releases_differ_on(&scratch);
    for _ in 0..2 {
        scratch.apply(&resources, &[]).exits(2).says("Each run will fetch and extract this again");
        assert_eq!(outcome(&scratch), (false, "[s]\n".into(), "origin\n".into()));
    }
}

#[test]
fn a_site_with_the_latest_release_or_none_gets_its_behaviour() {
    for status in ["200 OK", "404 Not Found"] {
        let (server, scratch) = site();
        server.on("/file_content/plugins/puppet/", status, "def source=(desired)");
        server.test(&scratch, &[]).exits(2);
        assert_eq!(outcome(&scratch), (false, "[s]\n".into(), "origin\n".into()));
        assert_eq!(server.requests("/file_content/plugins/puppet/provider/vcsrepo/").len(), 1);
    }
}

#[test]
fn a_site_with_an_older_release_keeps_its_behaviour() {
    let (server, scratch) = site();
    server.on("/archive/ruby.rb", "200 OK", "unless extracted? && resource[:cleanup] == :true");
    server.on("/ini_file.rb", "200 OK", "lines.delete_at(section.start_line)");
    server.on("/vcsrepo/git.rb", "200 OK", "def update_remotes");
    server.test(&scratch, &[]).exits(2);
    server.test(&scratch, &[]).exits(0);
    assert_eq!(outcome(&scratch), (true, String::new(), "origin up\n".into()));
    // With nothing left to decide, they are not asked for again.
    assert_eq!(server.requests("/archive/ruby.rb").len(), 1);
    assert_eq!(server.requests("/ini_file.rb").len(), 1);
}

#[test]
fn while_the_server_cannot_say_nothing_is_removed() {
    for status in [HANG_UP, "500 Internal Server Error"] {
        let (server, scratch) = site();
        server.on("/plugins/puppet/", status, "");
        server.test(&scratch, &[]).exits(2).says("Could not tell the module's release");
        assert_eq!(outcome(&scratch), (true, "[s]\n".into(), "origin up\n".into()));
    }
}

#[test]
fn absent_leaves_a_working_copy_of_another_source() {
    let scratch = with_origin();
    sh(&scratch, "git clone -q origin copy; git -C copy remote add upstream /elsewhere");
    for source in ["/elsewhere".into(), scratch.path("origin.git")] {
        let other = repository(&scratch, json!({"ensure": "absent", "source": source}));
        scratch.apply(&other, &[]).exits(0);
        assert!(scratch.has("copy/f"));
    }
}

#[test]
fn a_fork_is_not_taken_for_its_upstream() {
    let scratch = with_origin();
    sh(
        &scratch,
        "git clone -q origin fork; git clone -q fork copy; cd copy; echo mine >f
         git commit -qam mine; git remote add upstream $(dirname $PWD)/origin",
    );
    let latest = repository(&scratch, json!({"ensure": "latest"}));
    scratch.apply(&latest, &[]).exits(4).says("is not this repository");
    assert_eq!(sh(&scratch, "cd copy; cat f; git remote"), "mine\norigin\nupstream\n");
}

#[test]
fn without_a_source_a_branch_keeps_its_own_commits() {
    let scratch = with_origin();
    let with = |parameters| [resource("Vcsrepo", &scratch.path("copy"), parameters)];
    let latest = with(json!({"ensure": "latest"}));
    sh(&scratch, "git clone -q origin copy; cd origin; echo 2 >f; git commit -qam 2");
    converge(&scratch, &latest);
    sh(&scratch, "cd copy; echo mine >g; git commit -qam mine; git checkout -q v1");
    converge(&scratch, &with(json!({"ensure": "present", "revision": "main"})));
    sh(&scratch, "cd origin; echo 3 >f; git commit -qam 3");
    scratch.apply(&latest, &[]).exits(4).says("--ff-only");
    assert_eq!(sh(&scratch, "cat copy/f copy/g"), "2\nmine\n");
}

#[test]
fn includes_is_not_ignored_quietly_where_it_once_counted() {
    let scratch = with_origin();
    let resources = repository(&scratch, json!({"includes": ["f"]}));
    converge(&scratch, &resources).never_says("includes");
    sh(&scratch, "git -C copy sparse-checkout set --no-cone f");
    scratch.apply(&resources, &[]).exits(0).says("git sparse-checkout disable");
    sh(&scratch, "git -C copy sparse-checkout disable");
    scratch.apply(&resources, &[]).exits(0).never_says("includes");
    scratch.write("lib/puppet/provider/vcsrepo/git.rb", "has_features :include_paths");
    let flags = ["--plugindest", &scratch.path("lib")];
    scratch.apply(&resources, &flags).exits(0).says("add vcsrepo to ruby_types");
}

#[test]
fn with_no_server_the_synced_module_counts() {
    let scratch = Scratch::new();
    let resources = what_releases_differ_on(&scratch);
    scratch.write("lib/puppet/provider/archive/ruby.rb", "extracted? && resource[:cleanup]");
    for code in [2, 0] {
        scratch.apply(&resources, &["--plugindest", &scratch.path("lib")]).exits(code);
        assert!(scratch.has("kept.tar"));
    }
}

#[test]
fn an_ini_array_follows_the_sites_module_and_is_never_guessed_at() {
    const ARRAYS: &str = "newproperty(:value, array_matching: :all) do";
    const ERROR: &str = "500 Internal Server Error";
    let both = "k = 1\nk = 2\n";
    for (status, code, before, exit, after) in [
        ("200 OK", ARRAYS, "k = 1\n", 2, both),
        ("200 OK", ARRAYS, both, 0, both),
        ("200 OK", "newproperty(:value) do", both, 2, "k = 1\nk = 1\n"),
        ("404 Not Found", "", both, 0, both),
        ("404 Not Found", "", "k = 0\n", 2, "k = 1\n"),
        (ERROR, "", both, 0, both),
        (ERROR, "", "k = 1\n", 0, "k = 1\n"),
        (ERROR, "", "k = 3\nk = 4\n", 4, "k = 3\nk = 4\n"),
    ] {
        let (server, scratch) = Server::with_node(&[]);
        scratch.write("ini", before);
        let setting = json!({"path": scratch.path("ini"), "setting": "k", "value": [1, 2]});
        server.state().resources = vec![resource("Ini_setting", "k", setting)];
        server.on("/plugins/puppet/type/ini_setting.rb", status, code);
        server.test(&scratch, &[]).exits(exit);
        assert_eq!(scratch.read("ini"), after, "{status} {code}");
    }
}

#[test]
fn only_some_releases_drop_a_header_above_empty_lines() {
    let drops = "lines.delete_at(section.start_line)";
    for (code, after) in [(drops.into(), "[s]\n\n"), (format!("{drops} empty_line_count"), "\n")] {
        let (server, scratch) = site();
        scratch.write("ini", "[s]\nk = 1\n\n");
        server.on("/ini_file.rb", "200 OK", code);
        server.test(&scratch, &[]).exits(2);
        assert_eq!(scratch.read("ini"), after);
    }
}

#[test]
fn attributes_of_other_providers_do_nothing_with_git() {
    let scratch = with_origin();
    let parameters = json!({
        "includes": ["f"], "compression": 3, "configuration": "/c", "conflict": "theirs-full",
        "cvs_rsh": "ssh", "fstype": "fsfs", "module": "m", "p4config": "p",
    });
    converge(&scratch, &repository(&scratch, parameters)).never_says("Creating repository");
    assert_eq!(sh(&scratch, "ls copy"), "f\ng\n");
}

#[test]
fn a_bare_clone_becomes_a_working_copy_that_follows() {
    let scratch = with_origin();
    sh(&scratch, "git clone -q --bare origin copy; cd origin; echo 2 >f; git commit -qam 2");
    converge(&scratch, &repository(&scratch, json!({"ensure": "latest"})));
    assert_eq!(scratch.read("copy/f"), "2\n");
}

#[test]
fn describe_names_the_release() {
    Scratch::new().run(&["describe", "vcsrepo"]).exits(0).says("Follows puppetlabs-vcsrepo 7.0.0.");
}
