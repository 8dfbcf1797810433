use std::os::unix::fs::PermissionsExt;

use crate::server::*;
use crate::support::*;

fn shown(ran: Ran) -> Value {
    serde_json::from_str(&ran.exits(0).stdout).unwrap()
}

#[test]
fn external_facts_are_read_as_people_save_them() {
    let scratch = Scratch::new();
    scratch.write("vardir/facts.d/a.txt", "\u{feff}Role = web\r\n\r\n# note\r\nrack=1");
    scratch.write("vardir/facts.d/b.yaml", "\u{feff}---\r\nrack: [2] # wins\r\n");
    scratch.write("vardir/facts.d/c.json", "\u{feff}{\"owner\": {\"team\": \"ops\"}}");
    scratch.write("vardir/facts.d/d.json", "{\"cut\": ");
    for (name, script) in [("e", "echo tier=gold; echo zone=a"), ("stuck", "sleep 777")] {
        let path =
            scratch.write(&format!("vardir/facts.d/{name}"), format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }
    let mut command = scratch.command(&[
        "facts",
        "show",
        "role",
        "rack",
        "owner.team",
        "tier",
        "zone",
        "--external_fact_timeout",
        "3",
    ]);
    let ran = Ran::from(command.env("FACTER_zone", "b").output().unwrap())
        .says("d.json are left out")
        .says("facts.d/stuck are left out");
    assert_eq!(
        shown(ran),
        json!({"role": "web", "rack": [2], "owner.team": "ops", "tier": "gold", "zone": "b"})
    );
}

#[test]
fn cloud_facts_are_off_until_asked_for_and_leave_out_credentials() {
    let port = listen(|caller| {
        converse(caller, |asked| match asked.line.split_once("/latest/").map(|(_, path)| path) {
            Some("meta-data/") => ("200 OK", "instance-id\niam/\npublic-keys/".into()),
            Some("meta-data/iam/") => ("200 OK", "info\nsecurity-credentials/".into()),
            Some("meta-data/public-keys/") => ("200 OK", "0=mine".into()),
            Some("meta-data/public-keys/0/") => ("200 OK", "openssh-key".into()),
            Some(_) => ("200 OK", "x".into()),
            None => ("404 Not Found", Vec::new()),
        });
    });
    let (scratch, url) = (Scratch::new(), format!("http://127.0.0.1:{port}"));
    let words = ["facts", "show", "ec2_metadata", "cloud.provider", "--cloud_metadata_url", &url];
    assert_eq!(shown(scratch.run(&words))["cloud.provider"], Value::Null);
    let metadata = json!({"instance-id": "x", "iam": {"info": "x"}, "public-keys": {"0": {"openssh-key": "x"}}});
    assert_eq!(
        shown(scratch.run(&[&words[..], &["--cloud_facts"]].concat())),
        json!({"ec2_metadata": metadata, "cloud.provider": "aws"})
    );
}
