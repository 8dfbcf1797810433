use std::os::unix::fs::PermissionsExt;

use crate::server::*;
use crate::support::*;

#[test]
fn enrolment_waits_for_the_signature_and_keeps_the_key_private() {
    let (server, scratch) = (Server::start(&Ca::new()), Scratch::new());
    server.state().holds_requests = true;
    server.test(&scratch, &[]).exits(1).says("puppetserver ca sign --certname node.test");
    server.run(&scratch, &["agent", "--fingerprint"]).exits(0).says("(SHA256) ");
    server
        .test(&scratch, &["--waitforcert", "1", "--maxwaitforcert", "1"])
        .exits(1)
        .says("maxwaitforcert");
    server.run(&scratch, &["ssl", "download_cert"]).exits(1).says("has not yet been signed");
    server.state().holds_requests = false;
    server.test(&scratch, &[]).exits(0);
    assert_eq!(
        std::fs::metadata(scratch.path("ssldir/private_keys/node.test.pem"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    server
        .run(&scratch, &["ssl", "verify"])
        .exits(0)
        .says("Verified client certificate 'CN=node.test'");
    server.run(&scratch, &["ssl", "show"]).exits(0).says("Alternative Names: DNS:node.test");
    assert!(scratch.has("ssldir/certs/ca.pem"));
    server.run(&scratch, &["ssl", "clean", "--localca"]).exits(0);
    assert!(
        !scratch.has("ssldir/certs/ca.pem") && !scratch.has("ssldir/private_keys/node.test.pem")
    );
    server
        .run(&scratch, &["ssl", "submit_request"])
        .exits(0)
        .says("Downloaded certificate 'node.test'");
}

#[test]
fn a_ca_with_the_wrong_fingerprint_is_not_kept() {
    let (server, scratch) = (Server::start(&Ca::new()), Scratch::new());
    server
        .test(&scratch, &["--ca_fingerprint", "00"])
        .exits(1)
        .says("did not match expected digest");
    assert!(!scratch.has("ssldir/certs/ca.pem"));
    let digest = ring::digest::digest(&ring::digest::SHA256, server.ca.bundle().as_bytes());
    let digest: String = digest.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
    server.test(&scratch, &["--ca_fingerprint", &digest]).exits(0);
}

#[test]
fn each_fault_in_a_servers_certificate_has_its_own_message() {
    let (ca, scratch) = (Ca::new(), Scratch::new());
    ca.enrol(&scratch, "node.test", NODE, CURRENT);
    for (server, words) in [
        (Server::start_as(&ca, &["localhost"], PAST), "its certificate expired on 2002-01-01"),
        (Server::start_as(&ca, &["localhost"], FUTURE), "is probably wrong; set the clock"),
        (
            Server::start_as(&ca, &["other.test"], CURRENT),
            "is for the names other.test, and does not match localhost",
        ),
        (Server::start_as(&ca, &[], CURRENT), "has no subjectAltName"),
        (Server::start(&Ca::new()), "was not issued by a CA that this node trusts"),
    ] {
        server.test(&scratch, &[]).exits(1).says(words).says(&format!("localhost:{}", server.port));
        assert!(server.requests("").is_empty());
    }
}

#[test]
fn revocation_reaches_as_far_as_the_setting_says() {
    let (server, scratch) = Server::with_node(&[]);
    for (revoked, setting, code) in [
        (SERVER, "leaf", 1),
        (SERVER, "false", 0),
        (INTERMEDIATE, "chain", 1),
        (INTERMEDIATE, "leaf", 0),
    ] {
        scratch.write("ssldir/crl.pem", server.ca.crls(&[revoked], CURRENT));
        let ran = server.test(&scratch, &["--certificate_revocation", setting]).exits(code);
        assert_eq!(ran.all().contains("has been revoked"), code == 1);
    }
}

#[test]
fn each_fault_in_our_own_certificate_has_its_own_message() {
    let (server, scratch) = Server::with_node(&[]);
    scratch.write("ssldir/crl.pem", server.ca.crls(&[NODE], CURRENT));
    server
        .test(&scratch, &[])
        .exits(1)
        .says("The certificate for 'node.test' has been revoked; run 'puppetserver ca clean");
    for (years, words) in
        [(PAST, "'node.test' expired on 2002"), (FUTURE, "is wrong; set the clock")]
    {
        server.ca.enrol(&scratch, "node.test", NODE, years);
        server.test(&scratch, &[]).exits(1).says(words);
    }
    scratch.write(
        "ssldir/private_keys/node.test.pem",
        rcgen::KeyPair::generate().unwrap().serialize_pem(),
    );
    server.test(&scratch, &[]).exits(1).says("does not match its private key");
}

#[test]
fn a_new_crl_is_checked_before_it_replaces_the_old() {
    let (server, scratch) = Server::with_node(&[]);
    let (old, always) = (scratch.read("ssldir/crl.pem"), ["--crl_refresh_interval", "0"]);
    for bad in [
        "junk".to_owned(),
        Ca::new().crls(&[], CURRENT),
        server.ca.crls(&[], PAST),
        server.ca.crls(&[], (2010, 2090)),
    ] {
        server.state().crls = bad;
        server
            .test(&scratch, &always)
            .exits(0)
            .says("Warning: ")
            .says("carrying on with what is in the ssldir");
        assert_eq!(scratch.read("ssldir/crl.pem"), old);
    }
    server.state().crls = server.ca.crls(&[SERVER], (2021, 2090));
    server.test(&scratch, &always).exits(1).says("has been revoked");
}

#[test]
fn an_expired_crl_is_replaced_or_named() {
    let (server, scratch) = Server::with_node(&[]);
    scratch.write("ssldir/crl.pem", server.ca.crls(&[], PAST));
    server.test(&scratch, &["--ca_port", "1"]).exits(1).says("the CRL expired on 2002-01-01");
    server.test(&scratch, &[]).exits(0).says("Refreshed the CRL");
}

#[test]
fn a_new_ca_bundle_must_still_vouch_for_us_and_brings_a_new_crl() {
    let (server, scratch) = Server::with_node(&[]);
    let always = ["--ca_refresh_interval", "0"];
    server.on("/certificate/ca", "200 OK", Ca::new().bundle());
    server
        .test(&scratch, &always)
        .exits(0)
        .says("lacks the CA that issued this node's certificate");
    assert_eq!(scratch.read("ssldir/certs/ca.pem"), server.ca.bundle());
    let reordered: Vec<_> = server
        .ca
        .bundle()
        .split_inclusive("-----END CERTIFICATE-----\n")
        .map(str::to_owned)
        .collect();
    server.on("/certificate/ca", "200 OK", [&*reordered[1], &reordered[0]].concat());
    server.test(&scratch, &always).exits(0).says("Refreshed the CA bundle");
    assert_eq!(server.requests("/certificate_revocation_list/").len(), 1);
}

#[test]
fn renewal_goes_to_the_ca_alone_and_is_checked() {
    let (server, scratch) = Server::with_node(&[]);
    let (ca, key) =
        (Server::start(&server.ca), server.ca.enrol(&scratch, "node.test", NODE, (2020, 2060)));
    let flags =
        ["--hostcert_renewal_interval", "100y", "--ca_server", "localhost", "--ca_port", &ca.port];
    ca.on(
        "renewal",
        "200 OK",
        server.ca.issue("node.test", &[], 9, CURRENT, &rcgen::KeyPair::generate().unwrap()).pem(),
    );
    let old = scratch.read("ssldir/certs/node.test.pem");
    server.test(&scratch, &flags).exits(0).says("Could not use the renewed certificate");
    assert_eq!(scratch.read("ssldir/certs/node.test.pem"), old);
    let renewed = server.ca.issue("node.test", &[], 9, CURRENT, &key).pem();
    ca.on("POST /puppet-ca/v1/certificate_renewal", "200 OK", renewed.clone());
    server.test(&scratch, &flags).exits(0).says("Renewed");
    assert_eq!(scratch.read("ssldir/certs/node.test.pem"), renewed);
    assert!(server.requests("/puppet-ca/").is_empty() && ca.requests("/puppet/").is_empty());
}
