//! `poppet plugin download` and `poppet facts upload`. The lab compares them with Ruby's.

use crate::server::Server;
use crate::support::Value;

#[test]
fn facts_go_to_the_next_server_if_the_first_is_lost() {
    let (first, scratch) = Server::with_node(&[]);
    let second = Server::start(&first.ca);
    first.on("/facts/", "503 Service Unavailable", "");
    second.on("/facts/", "200 OK", "");
    scratch.write("vardir/facts.d/name.txt", "alias=other.test\n");
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    first
        .run(&scratch, &["facts", "upload", "--server_list", &list, "--node_name_fact", "alias"])
        .exits(0)
        .says("Uploading facts for 'other.test' to 'localhost'");
    let sent = second.requests("PUT /puppet/v3/facts/other.test?environment=production");
    let sent: Value = serde_json::from_slice(&sent[0].body).unwrap();
    assert_eq!([&sent["name"], &sent["values"]["alias"]], ["other.test"; 2]);
    assert!(second.requests("/catalog/").is_empty());
}

#[test]
fn an_upload_that_is_refused_or_partial_fails() {
    let (server, scratch) = Server::with_node(&[]);
    server.run(&scratch, &["facts", "upload", "os"]).exits(1).says("all of the facts");
    assert!(server.requests("/facts/").is_empty());
    server.on("/facts/", "403 Forbidden", "not for you");
    server.run(&scratch, &["facts", "upload"]).exits(1).says("not for you");
}

#[test]
fn a_failed_download_keeps_the_plugins() {
    let (server, scratch) = Server::with_node(&[]);
    scratch.write("vardir/lib/kept.rb", "");
    server.run(&scratch, &["plugin"]).exits(1).says("plugin download");
    server.run(&scratch, &["plugin", "download", "--render-as", "xml"]).exits(1).says("'xml'");
    assert!(server.requests("/file_metadatas/").is_empty());
    for status in ["404 Not Found", "403 Forbidden"] {
        server.on("/file_metadatas/", status, "");
        server.run(&scratch, &["plugin", "download"]).exits(1).never_says("No plugins");
    }
    assert!(scratch.has("vardir/lib/kept.rb"));
}

#[test]
fn neither_command_decides_which_puppet_the_node_follows() {
    let (server, scratch) = Server::with_node(&[]);
    let summary = "version:\n  puppet: 8.10.0\ntime:\n  startup_time: 0.5\n";
    scratch.write("publicdir/last_run_summary.yaml", summary);
    let run = |words: &[&str]| {
        server.run(&scratch, &[words, &["--follow_puppet", "auto"]].concat()).exits(0)
    };
    for command in [["plugin", "download"], ["facts", "upload"]] {
        run(&command);
        assert_eq!(run(&["config", "print", "follow_puppet"]).stdout, "8\n", "{command:?}");
    }
    assert!(!scratch.has("vardir/state/followed_puppet"));

    run(&["agent", "--test"]);
    run(&["plugin", "download", "--environment", "staging"]);
    assert!(scratch.read("vardir/state/ruby_facts.json").contains("staging"));
}
