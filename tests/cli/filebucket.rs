//! `poppet filebucket`. The lab compares its output with the Ruby command's.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::server::Server;
use crate::support::{Ran, Scratch};

/// The sums of "abc".
const SUM: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";

fn local(scratch: &Scratch, words: &[&str]) -> Ran {
    scratch.run(&[&["filebucket", "--local"], words].concat())
}

fn with_abc() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("abc", "abc");
    assert_eq!(local(&scratch, &["backup", "abc"]).exits(0).stdout, format!("abc: {SUM}\n"));
    scratch
}

#[test]
fn a_sum_is_known_by_its_length_however_it_is_written() {
    let scratch = with_abc();
    local(&scratch, &["backup", "abc", "--digest_algorithm", "md5"]).exits(0).says(MD5);
    for sum in [SUM, MD5, &format!("{{md5}}{MD5}"), &SUM.to_uppercase()] {
        assert_eq!(local(&scratch, &["get", sum]).exits(0).stdout, "abc");
    }
    for sum in ["", &SUM[1..], &format!("{{md5}}{SUM}"), &format!("../{}", &SUM[3..])] {
        local(&scratch, &["get", sum]).exits(1).says("Invalid checksum");
    }
    local(&scratch, &["get", &"0".repeat(64)]).exits(1).says("File not found");
}

#[test]
fn a_restore_keeps_the_old_content_the_mode_and_a_link() {
    let scratch = with_abc();
    let path = scratch.write("file", "old");
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("file", scratch.path("link")).unwrap();
    let ran = local(&scratch, &["restore", "link", SUM]).exits(0);
    assert_eq!([ran.stdout, scratch.read("file")], ["", "abc"]);
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o640);
    assert!(fs::symlink_metadata(scratch.path("link")).unwrap().is_symlink());
    let old = ran.stderr.split_whitespace().last().unwrap();
    assert_eq!(local(&scratch, &["get", old]).exits(0).stdout, "old");
    assert_eq!(local(&scratch, &["restore", "file", SUM]).exits(0).all(), "");
}

#[test]
fn a_restore_that_cannot_be_made_safely_changes_nothing() {
    let scratch = with_abc();
    scratch.write("in/file", "old");
    let (bucket, no_directory) = (scratch.path("vardir/clientbucket"), scratch.path("abc"));
    local(
        &scratch,
        &["restore", "in/file", SUM, "-b", &bucket, "--clientbucketdir", &no_directory],
    )
    .exits(1)
    .says("Could not keep its old content");
    local(&scratch, &["restore", "in", SUM]).exits(1).says("is not a plain file");

    let contents = format!("{bucket}/b/a/7/8/1/6/b/f/{SUM}/contents");
    fs::remove_file(&contents).unwrap();
    fs::write(&contents, "ab").unwrap();
    local(&scratch, &["restore", "in/file", SUM]).exits(1).says("is damaged");
    assert_eq!(local(&scratch, &["get", SUM]).exits(1).stdout, "");
    assert_eq!(scratch.read("in/file"), "old");
    assert_eq!(fs::read_dir(scratch.path("in")).unwrap().count(), 1);
}

#[test]
fn what_a_server_sends_is_checked_against_the_sum() {
    let (server, scratch) = Server::with_node(&[]);
    scratch.write("file", "old");
    let restore = || server.run(&scratch, &["filebucket", "restore", "file", SUM]);
    server.on("/file_bucket_file/sha256/", "200 OK", "<html>");
    restore().exits(1).says("does not match that sum");
    assert_eq!(scratch.read("file"), "old");
    server.on("/file_bucket_file/sha256/", "200 OK", "abc");
    restore().exits(0);
    assert_eq!(scratch.read("file"), "abc");
    assert!(server.requests("PUT ").is_empty());
}

#[test]
fn a_backup_keeps_to_one_server_until_that_is_lost() {
    let (first, scratch) = Server::with_node(&[]);
    let second = Server::start(&first.ca);
    for server in [&first, &second] {
        server.on("PUT /puppet/v3/file_bucket_file/", "200 OK", "");
    }
    first.on(SUM, "503 Service Unavailable", "");
    for name in ["a", "abc", "b"] {
        scratch.write(name, name);
    }
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    let words = ["filebucket", "backup", "a", "abc", "b", "--server_list", &list];
    first.run(&scratch, &words).exits(0).says("turning to the next server");
    let kept = |server: &Server| -> Vec<_> {
        server.requests("PUT ").into_iter().map(|it| String::from_utf8(it.body).unwrap()).collect()
    };
    assert_eq!(kept(&first), ["a"]);
    assert_eq!(kept(&second), ["abc", "b"]);
    assert_eq!(second.requests(&format!("/sha256/{SUM}{}?", scratch.path("abc"))).len(), 2);
}

#[test]
fn a_backup_goes_on_past_a_file_that_it_cannot_read() {
    let scratch = with_abc();
    local(&scratch, &["backup", "none", "abc"]).exits(0).says("none: no such file").says(SUM);
    local(&scratch, &["backup", "vardir", "abc"]).exits(1).says("back up vardir").says(SUM);
}

#[test]
fn a_list_goes_by_path_and_can_be_limited_by_date() {
    let scratch = with_abc();
    scratch.write("a b", "abc");
    local(&scratch, &["backup", "a b"]).exits(0);
    let names = |flags: &[&str]| -> Vec<String> {
        let ran = local(&scratch, &[&["list"], flags].concat()).exits(0);
        ran.stdout.lines().map(|line| line.rsplit('/').next().unwrap().into()).collect()
    };
    assert_eq!(names(&["-f", "2001-01-01"]), ["a b", "abc"]);
    assert!(names(&["-t", "2001-01-01"]).is_empty() && names(&["-f", "9999-01-01"]).is_empty());
    local(&scratch, &["list", "-f", "1/2/03"]).exits(1).says("'fromdate'").says("YYYY-MM-DD");
    local(&scratch, &["list", "-b", "none"]).exits(1).says("Could not read none");
    scratch.run(&["filebucket", "list"]).exits(1).says("Listing remote file buckets is not");
}

#[test]
fn a_diff_needs_no_diff_program_and_takes_no_name_for_an_option() {
    let scratch = with_abc();
    scratch.write("-x", "abd");
    for program in ["diff", ""] {
        local(&scratch, &["diff", "--diff", program, SUM, "./-x"]).exits(0).says("\n+abd\n");
    }
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_poppet"));
    command.args(["filebucket", "--confdir", &scratch.path("confdir"), "--certname", "a.test"]);
    command.args(["diff", "--", "abc", "-x"]).current_dir(&scratch.root);
    Ran::from(command.output().unwrap()).exits(0).says("\n+abd\n");
    local(&scratch, &["diff", "--diff_args=--wrong", SUM, "abc"]).exits(1).says("wrong");
    local(&scratch, &["diff", SUM, "none"]).exits(1).says("There is no file none");
}

#[test]
fn a_diff_goes_by_the_settings() {
    let scratch = with_abc();
    scratch.executable("differ", "echo \"$1,$2,$(cat \"$3\"),$4\"; exit 1");
    let conf = format!("[main]\ndiff = {}\ndiff_args = -w  -c\n", scratch.path("differ"));
    scratch.write("confdir/puppet.conf", conf);
    assert_eq!(local(&scratch, &["diff", SUM, "abc"]).exits(0).stdout, "-w,-c,abc,abc\n");
}

#[test]
fn a_wrong_action_is_refused() {
    let scratch = Scratch::new();
    local(&scratch, &["restor"]).exits(1).says("'restore'");
    local(&scratch, &["restore", SUM]).exits(1).says("Wrong number of arguments");
    local(&scratch, &[]).exits(1).says("Expected one of backup");
}
