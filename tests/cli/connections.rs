//! Connections that die, hosts that fail, and redirects.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpStream};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use crate::server::*;
use crate::support::*;

const KEEP_FOR_LONG: [&str; 2] = ["--http_keepalive_timeout", "1h"];
const SUM_OF_ABC: &str = "{md5}900150983cd24fb0d6963f7d28e17f72";

fn sourced(scratch: &Scratch, name: &str, source: &str) -> Value {
    resource("File", &scratch.path(name), json!({"source": source, "checksum": "md5"}))
}

fn serve_abc(server: &Server) {
    let metadata = json!({"type": "file", "checksum": {"value": SUM_OF_ABC}});
    server.on("/file_metadata/", "200 OK", metadata.to_string());
    server.on("/file_content/", "200 OK", "abc");
}

/// A file whose old content goes to the server's filebucket.
fn backed_up(scratch: &Scratch, old: &str) -> [Value; 2] {
    let path = scratch.write("kept", old);
    [
        resource("Filebucket", "main", json!({"path": false})),
        resource("File", &path, json!({"content": "new", "backup": "main"})),
    ]
}

fn serve_bucket(server: &Server) {
    server.on("PUT /puppet/v3/file_bucket_file/", "200 OK", "");
}

/// A web server, and all that it has been asked.
fn web(
    answer: impl Fn(&Asked) -> Answer + Send + Sync + 'static,
) -> (String, Arc<Mutex<Vec<Asked>>>) {
    let all = Arc::new(Mutex::new(Vec::new()));
    let seen = all.clone();
    let port = listen(move |socket| {
        converse(socket, |asked| {
            seen.lock().unwrap().push(asked.clone());
            answer(&asked)
        });
    });
    (port, all)
}

fn redirect(status: u16, location: &str) -> Answer {
    (format!("{status} Moved\r\nLocation: {location}").leak(), b"moved".to_vec())
}

fn path_of(asked: &Asked) -> &str {
    asked.line.split_once(' ').unwrap().1
}

/// Relays to `port`. When the file `forget` appears, it forgets the connections that are open: it
/// closes one when it is next used, or else swallows what it is sent.
fn firewall(port: &str, forget: PathBuf, is_silent: bool) -> String {
    let upstream = format!("127.0.0.1:{port}");
    listen(move |mut caller| {
        let is_old = !forget.exists();
        let mut server = TcpStream::connect(&upstream).unwrap();
        let (mut from, mut to) = (server.try_clone().unwrap(), caller.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let mut buffer = [0; 16384];
        while let Ok(count @ 1..) = caller.read(&mut buffer) {
            if !(is_old && forget.exists()) {
                server.write_all(&buffer[..count]).unwrap();
            } else if !is_silent {
                break;
            }
        }
        let _ = (caller.shutdown(Shutdown::Both), server.shutdown(Shutdown::Both));
    })
}

/// Idles for longer than a connection is taken on trust.
fn idle() -> Value {
    shell("idle", "/bin/touch forget; /bin/sleep 1.1", json!({}))
}

fn run_behind_firewall(
    is_silent: bool,
    next: impl Fn(&Scratch) -> Vec<Value>,
) -> (Server, Scratch) {
    let (server, scratch) = Server::with_node(&[idle()]);
    server.state().resources.extend(next(&scratch));
    serve_abc(&server);
    serve_bucket(&server);
    let port = firewall(&server.port, scratch.root.join("forget"), is_silent);
    let flags = [&KEEP_FOR_LONG[..], &["--serverport", &port]].concat();
    server.test(&scratch, &flags).exits(2).never_says("Error").never_says("Warning");
    assert_eq!(server.reports().len(), 1);
    (server, scratch)
}

#[test]
fn a_forgotten_connection_is_replaced_for_a_file_a_backup_and_the_report() {
    let file = |scratch: &Scratch| vec![sourced(scratch, "a", "puppet:///modules/m/a")];
    std::thread::scope(|threads| {
        for is_silent in [false, true] {
            threads
                .spawn(move || assert_eq!(run_behind_firewall(is_silent, file).1.read("a"), "abc"));
            threads.spawn(move || run_behind_firewall(is_silent, |_| Vec::new()));
            threads.spawn(move || {
                let (server, _) = run_behind_firewall(is_silent, |it| backed_up(it, "old").into());
                assert_eq!(server.requests("PUT /puppet/v3/file_bucket_file/")[0].body, b"old");
            });
        }
    });
}

#[test]
fn a_forgotten_connection_to_a_web_server_is_replaced() {
    let ((port, _), scratch) = (web(|_| ("200 OK", "abc".into())), Scratch::new());
    let url = format!("http://127.0.0.1:{}/a", firewall(&port, scratch.root.join("forget"), true));
    let resources = [sourced(&scratch, "a", &url), idle(), sourced(&scratch, "b", &url)];
    scratch.apply(&resources, &KEEP_FOR_LONG).exits(2);
    assert_eq!(scratch.read("b"), "abc");
}

#[test]
fn a_connection_that_dies_just_after_its_use_is_replaced() {
    let ((port, _), scratch) = (web(|_| ("200 OK", "abc".into())), Scratch::new());
    let url = format!("http://127.0.0.1:{}/a", firewall(&port, scratch.root.join("forget"), true));
    let forget = shell("forget", "/bin/touch forget", json!({}));
    let resources = [sourced(&scratch, "a", &url), forget, sourced(&scratch, "b", &url)];
    scratch.apply(&resources, &["--http_read_timeout", "5"]).exits(2);
    assert_eq!(scratch.read("b"), "abc");
}

#[test]
fn a_408_on_an_old_connection_is_no_answer_even_to_a_report() {
    for part in ["/catalog/", "/report/"] {
        let (server, scratch) = Server::with_node(&[]);
        let mut is_first = true;
        server.state().overrides.push(Box::new(move |asked| {
            (asked.line.contains(part) && std::mem::take(&mut is_first))
                .then(|| ("408 Request Timeout", vec![]))
        }));
        server.test(&scratch, &KEEP_FOR_LONG).exits(0).never_says("Error");
        assert_eq!(server.requests(part).len(), 2);
    }
}

#[test]
fn a_request_that_meets_the_end_of_its_connection_is_sent_again() {
    for part in ["/catalog/", "/file_content/", "PUT /puppet/v3/file_bucket_file/", "/facts/"] {
        let (server, scratch) = Server::with_node(&[]);
        server.state().resources.push(sourced(&scratch, "a", "puppet:///modules/m/a"));
        server.state().resources.extend(backed_up(&scratch, "old"));
        serve_abc(&server);
        serve_bucket(&server);
        let mut is_first = true;
        let once = move |asked: &Asked| {
            (asked.line.contains(part) && std::mem::take(&mut is_first)).then(|| (HANG_UP, vec![]))
        };
        server.state().overrides.insert(0, Box::new(once));
        let flags = [&KEEP_FOR_LONG[..], &["--resubmit_facts"]].concat();
        server.test(&scratch, &flags).exits(2).never_says("Error");
        let [first, second] = &server.requests(part)[..] else { panic!("{part}") };
        assert!(first.body == second.body && server.reports().len() == 1);
    }
}

#[test]
fn a_report_that_may_have_arrived_goes_once_to_each_server() {
    let (first, scratch) = Server::with_node(&[]);
    let second = Server::start(&first.ca);
    first.on("/report/", HANG_UP, "");
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    first.test(&scratch, &["--server_list", &list]).exits(0);
    assert_eq!((first.reports().len(), second.reports().len()), (1, 1));
}

#[test]
fn a_connection_is_kept_for_as_long_as_the_setting_says() {
    for (timeout, connections) in [("1h", 1), ("1s", 2)] {
        let (server, scratch) = Server::with_node(&[idle()]);
        server.test(&scratch, &["--http_keepalive_timeout", timeout]).exits(2);
        assert_eq!(server.state().connections.min(2), connections);
    }
    let (server, scratch) = Server::with_node(&[]);
    server.test(&scratch, &["--http_keepalive_timeout", "0"]).exits(0);
    assert_eq!(server.requests("").len(), server.state().connections);
}

fn many(scratch: &Scratch, source: &str) -> Vec<Value> {
    (0..60).map(|number| sourced(scratch, &format!("f{number}"), source)).collect()
}

#[test]
fn a_failed_server_is_not_asked_for_every_file_but_gets_the_report() {
    for (part, status) in [
        ("/file_metadata/", HANG_UP),
        ("/file_metadata/", "500 Oops"),
        ("/file_metadata/", "503 Down"),
        ("/file_content/", "504 Late"),
    ] {
        for is_own in [true, false] {
            let (server, scratch) = Server::with_node(&[]);
            let other = Server::start(&server.ca);
            let failing = if is_own { &server } else { &other };
            let source = format!("puppet://LocalHost:{}/modules/m/a", failing.port);
            server.state().resources = many(&scratch, &source);
            serve_abc(failing);
            failing.on(part, status, "");
            server.test(&scratch, &[]).exits(4).says("times in a row");
            // Each pause is twice the last, so even a crawling run asks only a few times more.
            assert!(failing.requests(part).len() < 20, "{part} {status}");
            assert_eq!(server.reports().len(), 1);
        }
    }
}

#[test]
fn the_servers_own_errors_are_about_one_file_each() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = many(&scratch, "puppet:///modules/m/a");
    let status = "500 Oops\r\nContent-Type: application/json";
    server.on("/file_metadata/", status, json!({"message": "no such mount"}).to_string());
    server.test(&scratch, &[]).exits(4).says("no such mount");
    assert_eq!(server.requests("/file_metadata/").len(), 60);
}

#[test]
fn a_failed_web_server_is_spared_and_later_gets_another_chance() {
    let scratch = Scratch::new();
    let mended = scratch.root.join("mended");
    let (port, asked) =
        web(move |_| if mended.exists() { ("200 OK", "abc".into()) } else { ("502 Bad", vec![]) });
    let url = format!("http://127.0.0.1:{port}/a");
    scratch.apply(&many(&scratch, &url), &[]).exits(4).says("in a row: it answered 502");
    assert!(asked.lock().unwrap().len() < 20);

    let mut resources = many(&scratch, &url)[..3].to_vec();
    // The run goes on, a second at a time, until some file has come.
    for number in 0..60 {
        let until = json!({"unless": "/bin/ls later*"});
        resources.push(shell(&format!("{number}"), "/bin/touch mended; /bin/sleep 1", until));
        resources.push(sourced(&scratch, &format!("later{number}"), &url));
    }
    scratch.apply(&resources, &[]).exits(6);
    assert!(!scratch.has("f2") && scratch.has("later59"));
}

#[test]
fn a_web_servers_broken_pages_do_not_hold_back_its_good_ones() {
    let (port, _) = web(|asked| match path_of(asked) {
        "/good" => ("200 OK", "abc".into()),
        _ => ("500 Oops", Vec::new()),
    });
    let scratch = Scratch::new();
    let mut resources = many(&scratch, &format!("http://127.0.0.1:{port}/broken"));
    resources.push(sourced(&scratch, "good", &format!("http://127.0.0.1:{port}/good")));
    scratch.apply(&resources, &[]).exits(6);
    assert_eq!(scratch.read("good"), "abc");
}

#[test]
fn a_hiccup_fails_only_its_own_file() {
    let (count, scratch) = (AtomicUsize::new(0), Scratch::new());
    let (port, _) = web(move |_| match count.fetch_add(1, Ordering::Relaxed) % 10 {
        0 => ("503 Busy", Vec::new()),
        _ => ("200 OK", "abc".into()),
    });
    let resources = many(&scratch, &format!("http://127.0.0.1:{port}/a"));
    scratch.apply(&resources, &[]).exits(6).never_says("in a row");
}

/// A front end that sends everything on to `server`.
fn front_of(server: &Server, status: u16) -> Server {
    let (front, port) = (Server::start(&server.ca), server.port.clone());
    front.state().overrides.push(Box::new(move |asked| {
        Some(redirect(status, &format!("https://localhost:{port}{}", path_of(asked))))
    }));
    front
}

#[test]
fn every_request_follows_a_redirect_with_its_method_and_body() {
    for status in [301, 302, 307, 308] {
        let (server, scratch) = (Server::start(&Ca::new()), Scratch::new());
        let old = "old".repeat(100_000);
        server.state().resources.push(sourced(&scratch, "a", "puppet:///modules/m/a"));
        server.state().resources.extend(backed_up(&scratch, &old));
        serve_abc(&server);
        serve_bucket(&server);
        let front = front_of(&server, status);
        let list = format!("LOCALHOST:{}", front.port);
        front.test(&scratch, &["--server_list", &list, "--resubmit_facts"]).exits(2);
        // A test of an idle connection goes no further than that connection.
        let all = |server: &Server| -> Vec<_> {
            let real = server.requests("").into_iter().filter(|it| !it.line.ends_with("/simple"));
            real.map(|asked| (asked.line, asked.body)).collect()
        };
        assert!(all(&front) == all(&server));
        for part in ["/simple/server", "PUT /puppet-ca/", "POST /puppet/v3/catalog", "/facts/"] {
            assert!(!server.requests(part).is_empty(), "{part}");
        }
        assert!(server.requests("PUT /puppet/v3/file_bucket_file/")[0].body == old.as_bytes());
        assert_eq!((scratch.read("a"), server.reports().len()), ("abc".into(), 1));
    }
}

#[test]
fn facts_follow_no_redirect_to_plain_http_to_a_stranger_or_as_a_get() {
    let (server, scratch) = Server::with_node(&[]);
    let ((plain, asked), stranger) = (web(|_| ("200 OK", vec![])), Server::start(&Ca::new()));
    for (status, location, words) in [
        (307, format!("http://localhost:{plain}/"), "it names plain http"),
        (307, format!("https://localhost:{}/", stranger.port), "not issued by a CA that this node"),
        (303, "/elsewhere".into(), "Error 303"),
    ] {
        server.on("/catalog/", redirect(status, &location).0, "");
        server.test(&scratch, &[]).exits(1).says(words);
    }
    assert!(asked.lock().unwrap().is_empty() && stranger.requests("").is_empty());
    assert!(server.requests("/elsewhere").is_empty());
}

#[test]
fn a_body_that_nobody_wants_need_not_unpack() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources.extend(backed_up(&scratch, "old"));
    server.on("HEAD /puppet/v3/", "307 Moved\r\nContent-Encoding: gzip\r\nLocation: /next", "x");
    server.on("HEAD /next", "404 Not Found\r\nContent-Encoding: gzip", "x");
    serve_bucket(&server);
    server.test(&scratch, &[]).exits(2);
    server.on("HEAD /next", "200 OK\r\nContent-Encoding: gzip", "x");
    scratch.write("kept", "old");
    server.test(&scratch, &[]).exits(2);
}

#[test]
fn ten_redirects_are_followed_and_no_more() {
    let (port, _) = web(|asked| match path_of(asked)[3..].parse::<u32>().unwrap() {
        0 => ("200 OK", "abc".into()),
        left => redirect(303, &(left - 1).to_string()),
    });
    let scratch = Scratch::new();
    let fetch = |hops: u32| {
        scratch.apply(&[sourced(&scratch, "a", &format!("http://127.0.0.1:{port}/d/{hops}"))], &[])
    };
    fetch(11).exits(4).says("too many redirects; the limit is 10");
    fetch(10).exits(2);
}

#[test]
fn a_password_follows_to_another_host_only_if_that_is_trusted() {
    for (host, flag, follows) in [
        ("127.0.0.1", "--no-location_trusted", true),
        ("localhost", "--no-location_trusted", false),
        ("localhost", "--location_trusted", true),
    ] {
        let ((target, asked), scratch) = (web(|_| ("200 OK", "abc".into())), Scratch::new());
        let (port, _) = web(move |_| redirect(308, &format!("HTTP://{host}:{target}/b")));
        let file = sourced(&scratch, "a", &format!("http://me:pw@127.0.0.1:{port}/a"));
        scratch.apply(&[file], &[flag]).exits(2);
        let headers = asked.lock().unwrap().pop().unwrap().headers;
        assert_eq!(headers.iter().any(|it| it.starts_with("authorization:")), follows);
    }
}

#[test]
fn a_redirects_target_is_never_shown() {
    let (server, scratch) = Server::with_node(&[]);
    server.on("/hidden", "403 Forbidden", "no /hidden?hidden for you");
    let to_server = format!("https://me:hidden@localhost:{}/hidden?hidden", server.port);
    for target in
        [&to_server, "/hidden?hidden", "ftp://localhost/hidden", "https://localhost:hidden/a@b"]
    {
        let location = target.to_owned();
        let (port, _) = web(move |_| redirect(302, &location));
        server.on("/file_metadata/", redirect(302, target).0, "");
        server.state().resources = vec![
            sourced(&scratch, "a", "puppet:///modules/m/a"),
            sourced(&scratch, "b", &format!("http://127.0.0.1:{port}/b")),
        ];
        let ran = server.test(&scratch, &["--debug", "--http_debug"]);
        ran.exits(4).says("returned 302").never_says("hidden");
    }
    assert!(server.reports().iter().all(|report| !report.to_string().contains("hidden")));
}

#[test]
fn a_backup_whose_file_changes_on_the_way_never_arrives() {
    for changed in ["odd", "o"] {
        let (server, scratch) = Server::with_node(&[]);
        server.state().resources.extend(backed_up(&scratch, "old"));
        serve_bucket(&server);
        let path = scratch.path("kept");
        server.state().overrides.push(Box::new(move |asked| {
            if asked.line.starts_with("HEAD") {
                std::fs::write(&path, changed).unwrap();
            }
            None
        }));
        server.test(&scratch, &[]).exits(4).says("the file changed meanwhile");
        assert!(server.requests("PUT /puppet/v3/file_bucket_file/").is_empty());
        assert_eq!(scratch.read("kept"), changed);
    }
}

#[test]
fn what_a_filebucket_gives_is_checked() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = vec![
        resource("Filebucket", "main", json!({"path": false})),
        resource("File", &scratch.path("a"), json!({"content": SUM_OF_ABC, "backup": "main"})),
    ];
    server.on("/file_bucket_file/", "200 OK", "<html>");
    server.test(&scratch, &[]).exits(4).says("did not match desired checksum");
    assert!(!scratch.has("a"));
    server.on("/file_bucket_file/", "200 OK", "abc");
    server.test(&scratch, &[]).exits(2);
}

#[test]
fn plugins_and_fact_files_are_checked() {
    for (mount, name, flag, code) in [
        ("/file_metadatas/pluginfacts?", "a.sh", "--no-pluginsync", 1),
        ("/file_metadatas/plugins?", "a.rb", "--pluginsync", 1),
        ("/file_metadatas/plugins?", "facter/a.rb", "--no-pluginsync", 0),
    ] {
        for sum in [SUM_OF_ABC, "{none}", "{mtime}2020-01-01 00:00:00 UTC"] {
            let (server, scratch) = Server::with_node(&[]);
            let listing = json!([
                {"relative_path": ".", "type": "directory"},
                {"relative_path": "facter", "type": "directory"},
                {"relative_path": name, "type": "file", "checksum": {"value": sum}},
            ]);
            server.on(mount, "200 OK", listing.to_string());
            server.on("/file_content/", "200 OK", "Facter.add(:forged) {}");
            server.test(&scratch, &[flag]).exits(code).says("checksum").never_says("forged");
            assert!(!scratch.has("vardir/facts.d/a.sh") && !scratch.has("vardir/lib/a.rb"));
        }
    }
}
