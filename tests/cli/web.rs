//! File sources on web servers.

use std::io::{BufRead, BufReader, Write};

use crate::server::*;
use crate::support::*;

fn fetching(scratch: &Scratch, url: &str) -> Vec<Value> {
    vec![resource("File", &scratch.path("fetched"), json!({"source": url}))]
}

fn serving(web: &Server) -> String {
    web.on("/file", "200 OK", "content");
    format!("https://localhost:{}/file", web.port)
}

#[test]
fn the_puppet_ca_vouches_for_a_web_server_until_it_is_revoked() {
    let (server, scratch) = Server::with_node(&[]);
    let resources = fetching(&scratch, &serving(&server));
    scratch.write("ssldir/crl.pem", server.ca.crls(&[SERVER], CURRENT));
    scratch.apply(&resources, &[]).exits(4).says("has been revoked");
    scratch.write("ssldir/crl.pem", server.ca.crls(&[], CURRENT));
    scratch.apply(&resources, &[]).exits(2);
    assert_eq!(scratch.read("fetched"), "content");
}

#[test]
fn a_private_ca_needs_the_trust_store_and_no_new_enrolment() {
    let (web, scratch) = (Server::start(&Ca::new()), Scratch::new());
    let resources = fetching(&scratch, &serving(&web));
    scratch
        .apply(&resources, &[])
        .exits(4)
        .says("add that to ssl_trust_store")
        .never_says("ssl clean");
    let trusting = |store: &str| scratch.apply(&resources, &["--ssl_trust_store", store]);
    trusting(&scratch.path("lost.pem")).exits(4).says("lost.pem, which is missing");
    trusting(&scratch.write("junk.pem", "junk")).exits(4).says("junk.pem").says("CERTIFICATE");
    trusting(&scratch.write("empty.pem", "")).exits(4).says("add that to ssl_trust_store");
    assert!(web.requests("").is_empty());
    let as_saved_on_windows = format!("\u{feff}{}", web.ca.bundle().replace('\n', "\r\n"));
    for bundle in [web.ca.bundle(), as_saved_on_windows] {
        trusting(&scratch.write("store.pem", bundle)).exits(2);
        assert_eq!(scratch.read("fetched"), "content");
        std::fs::remove_file(scratch.path("fetched")).unwrap();
    }
}

#[test]
fn the_trust_store_does_not_vouch_for_a_puppet_server() {
    let (impostor, scratch) = (Server::start(&Ca::new()), Scratch::new());
    Ca::new().enrol(&scratch, "node.test", NODE, CURRENT);
    let store = scratch.write("store.pem", impostor.ca.bundle());
    impostor
        .test(&scratch, &["--ssl_trust_store", &store])
        .exits(1)
        .says("not issued by a CA that this node trusts");
    assert!(impostor.requests("").is_empty());
}

#[test]
fn a_reply_that_goes_on_for_ever_without_content_is_refused() {
    const EMPTY_GZIP_MEMBER: &[u8] = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x03\0\0\0\0\0\0\0\0\0";
    for (head, filler) in [
        ("", &b"HTTP/1.1 100 Continue\r\n\r\n"[..]),
        ("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n", EMPTY_GZIP_MEMBER),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n", b"Trailer: x\r\n"),
        ("HTTP/1.1 302 Found\r\nLocation: /b\r\nTransfer-Encoding: chunked\r\n\r\n", b"1\r\nx\r\n"),
    ] {
        let port = listen(move |mut socket| {
            let request = BufReader::new(&socket).lines().map_while(Result::ok);
            if request.take_while(|line| !line.is_empty()).collect::<Vec<_>>()[0]
                .starts_with("HEAD")
            {
                return socket.write_all(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n").unwrap();
            }
            socket.write_all(head.as_bytes()).unwrap();
            while socket.write_all(&filler.repeat(1000)).is_ok() {}
        });
        let scratch = Scratch::new();
        let ran = scratch.apply(
            &fetching(&scratch, &format!("http://127.0.0.1:{port}/a")),
            &["--runtimeout", "60"],
        );
        ran.exits(4).says("more than the limit of 1 MiB with no content");
        assert!(!scratch.has("fetched"));
    }
}

#[test]
fn content_does_not_count_as_filler() {
    let content = "x".repeat(3 << 20);
    let served = content.clone();
    let port = listen(move |socket| {
        converse(socket, |_| ("200 OK", served.clone().into()));
    });
    let scratch = Scratch::new();
    scratch.apply(&fetching(&scratch, &format!("http://127.0.0.1:{port}/a")), &[]).exits(2);
    assert!(scratch.read("fetched") == content);
}

#[test]
fn a_source_with_no_date_and_no_checksum_is_compared_by_its_content() {
    let (web, scratch) = Server::with_node(&[]);
    let resources = fetching(&scratch, &serving(&web));
    scratch.apply(&resources, &[]).exits(2);
    // One HEAD and one GET, so a page that is never twice the same can be fetched.
    assert_eq!(web.requests("/file").len(), 2);
    scratch.apply(&resources, &[]).exits(0);
    scratch.write("fetched", "edited");
    scratch.apply(&resources, &["--show_diff"]).exits(2).says("-edited");
    let large = "x".repeat(5 << 20);
    web.on("/file", "200 OK", large.clone());
    scratch.apply(&resources, &[]).exits(2);
    scratch.apply(&resources, &[]).exits(0);
    assert!(scratch.read("fetched") == large);
}
