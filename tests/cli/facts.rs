use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
    scratch.executable("vardir/facts.d/e", "echo tier=gold; echo zone=a");
    let mut command =
        scratch.command(&["facts", "show", "role", "rack", "owner.team", "tier", "zone"]);
    let ran = Ran::from(command.env("FACTER_zone", "b").output().unwrap());
    assert_eq!(
        shown(ran.says("d.json are left out")),
        json!({"role": "web", "rack": [2], "owner.team": "ops", "tier": "gold", "zone": "b"})
    );
}

#[test]
fn a_stuck_fact_is_left_out_and_the_others_are_kept() {
    let scratch = Scratch::new();
    scratch.executable("vardir/facts.d/stuck", "echo rack=1; sleep 777");
    scratch.write("vardir/facts.d/then.txt", "role=web");
    let ran = scratch.run(&["facts", "show", "role", "rack", "--external_fact_timeout", "1"]);
    let facts = shown(ran.says("facts.d/stuck are left out").says("timeout"));
    assert_eq!([&facts["role"], &facts["rack"]], [&json!("web"), &Value::Null]);
}

#[test]
fn cloud_facts_are_off_until_asked_for_and_leave_out_credentials() {
    let was_asked = Arc::new(AtomicBool::new(false));
    let seen = was_asked.clone();
    let port = listen(move |caller| {
        seen.store(true, Ordering::SeqCst);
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
    assert!(!was_asked.load(Ordering::SeqCst));
    let metadata = json!({
        "instance-id": "x", "iam": {"info": "x"}, "public-keys": {"0": {"openssh-key": "x"}},
    });
    assert_eq!(
        shown(scratch.run(&[&words[..], &["--cloud_facts"]].concat())),
        json!({"ec2_metadata": metadata, "cloud.provider": "aws"})
    );
}
