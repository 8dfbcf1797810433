//! What file, archive and concat take from the Puppet server, and how it is checked.

use crate::server::*;
use crate::support::*;

const SOURCE: &str = "puppet:///modules/m/motd";
const SUM_OF_ABC: &str = "{sha256}ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

/// A file, an archive and a concat file, each named after its type and made from the one source.
fn takers(scratch: &Scratch) -> Vec<Value> {
    let joined = scratch.path("concat");
    vec![
        resource("File", &scratch.path("file"), json!({"source": SOURCE})),
        resource("Archive", &scratch.path("archive"), json!({"source": SOURCE})),
        resource("Concat_file", &joined, json!({})),
        resource("Concat_fragment", "f", json!({"target": joined, "source": SOURCE})),
    ]
}

fn serve(server: &Server, resources: &[Value], sum: &str, content: &str) {
    server.state().resources = resources.to_vec();
    let metadata = json!({"type": "file", "checksum": {"value": sum}});
    server.on("/file_metadata/", "200 OK", metadata.to_string());
    server.on("/file_content/", "200 OK", content);
}

#[test]
fn content_that_is_not_the_servers_replaces_nothing() {
    let (server, scratch) = Server::with_node(&[]);
    scratch.write("file", "old");
    scratch.write("concat", "old");
    serve(&server, &takers(&scratch), SUM_OF_ABC, "Back soon");
    let ran = server.test(&scratch, &[]).exits(4).says("did not match desired checksum");
    let refusal = format!("Could not fetch {SOURCE}: what arrived does not match");
    ran.says(&format!("failed: {refusal}")).says(&format!("Concat_fragment[f]: {refusal}"));
    assert_eq!([scratch.read("file"), scratch.read("concat")], ["old", "old"]);
    assert!(!scratch.has("archive"));

    server.on("/file_content/", "200 OK", "abc");
    server.test(&scratch, &[]).exits(2);
    assert_eq!(["file", "archive", "concat"].map(|name| scratch.read(name)), ["abc"; 3]);
}

#[test]
fn content_that_has_no_checksum_is_not_taken() {
    let (server, scratch) = Server::with_node(&[]);
    serve(&server, &takers(&scratch), "{none}", "abc");
    let ran = server.test(&scratch, &[]).exits(4);
    assert_eq!(ran.all().matches("gave no checksum").count(), 3, "{}", ran.all());
    assert!(!scratch.has("file") && !scratch.has("archive") && !scratch.has("concat"));
}

#[test]
fn a_missing_source_fails_in_the_servers_own_words() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = takers(&scratch)[1..].to_vec();
    server.on("/file_content/", "404 Not Found", "no such module");
    let ran = server.test(&scratch, &[]).exits(4);
    let refusals = ran.all().matches("Error 404 on SERVER: no such module").count();
    assert_eq!(refusals, 2, "{}", ran.all());
}

#[test]
fn a_server_that_is_lost_at_either_request_is_replaced() {
    for request in ["/file_metadata/", "/file_content/"] {
        for (name, part) in [("file", 0..1), ("archive", 1..2), ("concat", 2..4)] {
            let (first, scratch) = Server::with_node(&[]);
            let second = Server::start(&first.ca);
            let resources = &takers(&scratch)[part];
            serve(&first, resources, SUM_OF_ABC, "abc");
            serve(&second, resources, SUM_OF_ABC, "abc");
            first.on(request, "502 Bad Gateway", "");
            let list = format!("localhost:{},localhost:{}", first.port, second.port);
            first.test(&scratch, &["--server_list", &list]).exits(2);
            assert_eq!((scratch.read(name), second.reports().len()), ("abc".into(), 1), "{name}");
        }
    }
}

#[test]
fn a_fragment_whose_target_is_deferred_finds_its_file() {
    let scratch = Scratch::new();
    let path = scratch.path("joined");
    let arguments = [scratch.write("target", &path)];
    let target = json!({"__ptype": "Deferred", "name": "file", "arguments": arguments});
    let resources = [
        resource("Concat_file", &path, json!({})),
        resource("Concat_fragment", "a", json!({"target": path, "content": "a"})),
        resource("Concat_fragment", "b", json!({"target": target, "content": "b"})),
    ];
    scratch.apply(&resources, &["--no-preprocess_deferred"]).exits(2);
    assert_eq!(scratch.read("joined"), "ab");
}

#[test]
fn a_fragment_that_is_not_ready_fails_no_other_file() {
    let scratch = Scratch::new();
    let read = |path: String| json!({"__ptype": "Deferred", "name": "file", "arguments": [path]});
    let target = read(scratch.write("target", scratch.path("own")));
    let content = read(scratch.path("missing"));
    let resources = [
        resource("Concat_file", &scratch.path("other"), json!({})),
        resource("Concat_fragment", "a", json!({"target": scratch.path("other"), "content": "a"})),
        resource("Concat_file", &scratch.path("own"), json!({})),
        resource("Concat_fragment", "b", json!({"target": target, "content": content})),
    ];
    scratch.apply(&resources, &["--no-preprocess_deferred"]).exits(6).says("missing");
    assert_eq!(scratch.read("other"), "a");
    assert!(!scratch.has("own"));
}

#[test]
fn a_file_that_goes_by_its_time_is_checked_by_a_digest_all_the_same() {
    let (server, scratch) = Server::with_node(&[]);
    let file = json!({"source": SOURCE, "checksum": "mtime"});
    serve(&server, &[resource("File", &scratch.path("file"), file)], SUM_OF_ABC, "Back soon");
    let dated = json!({"type": "file", "checksum": {"value": "{mtime}2024-02-29 12:34:56 UTC"}});
    server.on("checksum_type=mtime", "200 OK", dated.to_string());
    server.test(&scratch, &[]).exits(4).says("did not match desired checksum");
    server.on("/file_content/", "200 OK", "abc");
    server.test(&scratch, &[]).exits(2).says("defined content as '{mtime}2024");
}
