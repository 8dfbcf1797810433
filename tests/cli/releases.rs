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
    let other = repository(&scratch, json!({"ensure": "absent", "source": "/elsewhere"}));
    scratch.apply(&other, &[]).exits(0);
    assert!(scratch.has("copy/f"));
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
