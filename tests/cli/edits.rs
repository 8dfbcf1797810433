//! What every type that edits a file owes it: nothing of the file is lost, whoever else is at work.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;

use crate::support::{Background, Scratch, Value, json, resource, shell};

const EDITORS: [&str; 6] =
    ["File_line", "Ini_setting", "Ini_subsetting", "Host", "Sshkey", "Mailalias"];

/// A resource that puts `name` in the file.
fn adding(editor: &str, path: &str, name: &str) -> Value {
    let parameters = match editor {
        "File_line" => json!({"path": path, "line": name}),
        "Ini_setting" => json!({"path": path, "setting": name, "value": "1"}),
        "Ini_subsetting" => json!({"path": path, "setting": "list", "subsetting": name}),
        "Host" => json!({"target": path, "ip": "10.0.0.1"}),
        "Sshkey" => json!({"target": path, "type": "ssh-rsa", "key": "AAAA"}),
        _ => json!({"target": path, "recipient": "root"}),
    };
    resource(editor, name, parameters)
}

/// One file for each editor, and the resources that add `name` to them.
fn adding_to_each(scratch: &Scratch, name: &str) -> [Value; 6] {
    EDITORS.map(|editor| adding(editor, &scratch.path(editor), name))
}

fn write_each(scratch: &Scratch, content: &[u8]) {
    for editor in EDITORS {
        scratch.write(editor, content);
    }
}

fn link_each(scratch: &Scratch) {
    for editor in EDITORS {
        fs::hard_link(scratch.path(editor), scratch.path(&format!("{editor}.link"))).unwrap();
    }
}

#[test]
fn an_edit_reaches_every_name_of_the_file() {
    let scratch = Scratch::new();
    write_each(&scratch, b"# old\n");
    link_each(&scratch);
    scratch.apply(&adding_to_each(&scratch, "added"), &[]).exits(2);
    for editor in EDITORS {
        let text = scratch.read(&format!("{editor}.link"));
        assert!(text.starts_with("# old\n") && text.contains("added"), "{editor}: {text}");
        assert_eq!(fs::metadata(scratch.path(editor)).unwrap().nlink(), 2);
    }
}

#[test]
fn files_whose_lines_cannot_be_told_apart_are_refused() {
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for (content, cause) in [
        (b"# a\r# b\r".to_vec(), "bare carriage return (CR); save it with LF or CRLF"),
        (wide("\u{feff}# a\r\n"), "it is UTF-16 text; save it as UTF-8"),
        (wide("# a\n"), "as UTF-16 and UTF-32 do; save it as UTF-8"),
    ] {
        let scratch = Scratch::new();
        write_each(&scratch, &content);
        let ran = scratch.apply(&adding_to_each(&scratch, "added"), &[]).exits(4);
        for editor in EDITORS {
            let path = scratch.path(editor);
            let tells = |line: &str| line.contains(&path) && line.contains(cause);
            assert!(ran.all().lines().any(tells), "{editor}: {}", ran.all());
            assert_eq!(fs::read(path).unwrap(), content);
        }
    }
}

#[test]
fn crlf_and_a_utf8_mark_are_kept() {
    let scratch = Scratch::new();
    write_each(&scratch, "\u{feff}# a\r\n".as_bytes());
    scratch.apply(&adding_to_each(&scratch, "added"), &[]).exits(2);
    for editor in EDITORS {
        let text = scratch.read(editor);
        assert!(text.starts_with("\u{feff}# a\r\n") && text.contains("added"), "{text:?}");
        assert!(text.ends_with("\r\n"), "{text:?}");
    }
}

#[test]
fn a_line_with_a_stray_cr_is_never_changed() {
    let scratch = Scratch::new();
    let old = "# one\n10.0.0.9 first\r10.0.0.8 second\n# two\n";
    let path = scratch.write("hosts", old);
    let changes = [
        resource("Host", "first", json!({"target": path, "ensure": "absent"})),
        resource("File_line", "a", json!({"path": path, "line": "b", "match": "first"})),
    ];
    scratch.apply(&changes, &[]).exits(6).says("line 2 holds a bare carriage return");
    scratch.apply(&[adding("File_line", &path, "added")], &[]).exits(2);
    assert_eq!(scratch.read("hosts"), format!("{old}added\n"));
}

#[test]
fn a_refused_file_stops_only_the_records_that_may_be_in_it() {
    let scratch = Scratch::new();
    let (bad, good) = (scratch.write("bad", "10.0.0.9 moved\r"), scratch.path("good"));
    let hosts = [(&bad, "third"), (&good, "moved"), (&good, "added")];
    scratch.apply(&hosts.map(|(path, name)| adding("Host", path, name)), &[]).exits(6);
    assert_eq!(scratch.read("good"), "10.0.0.1\tadded\n");
}

#[test]
fn amid_many_edits_each_is_written_at_once_and_a_guards_is_seen() {
    for editor in EDITORS {
        let scratch = Scratch::new();
        let (path, model) = (scratch.write("file", ""), scratch.write("model", ""));
        let some = |path: &str, names: std::ops::Range<u32>| -> Vec<Value> {
            names.map(|n| adding(editor, path, &format!("n{n}.test"))).collect()
        };
        scratch.apply(&some(&model, 20..50), &[]).exits(2);
        let mut catalog = some(&path, 0..40);
        catalog.push(shell("swap", "exit 1", json!({"unless": "cp file seen; cp model file"})));
        catalog.extend(some(&path, 40..51));
        let ran = scratch.apply(&catalog, &[]).exits(2);
        ran.says("[n39.test").never_says("[n49.test").says("[n50.test");
        assert_eq!(scratch.read("seen").matches(".test").count(), 40, "{editor}");
        scratch.apply(&some(&model, 50..51), &[]).exits(2);
        assert_eq!(scratch.read("file"), scratch.read("model"), "{editor}");
    }
}

#[test]
fn a_record_that_a_guard_puts_in_another_target_is_moved() {
    let scratch = Scratch::new();
    let (one, two) = (scratch.path("one"), scratch.path("two"));
    let catalog = [
        adding("Host", &one, "a.test"),
        adding("Host", &two, "b.test"),
        shell("guarded", "exit 1", json!({"unless": "echo 10.0.0.1 c.test >>one"})),
        adding("Host", &two, "c.test"),
    ];
    scratch.apply(&catalog, &[]).exits(2);
    assert_eq!(scratch.read("one"), "10.0.0.1\ta.test\n");
    assert_eq!(scratch.read("two"), "10.0.0.1\tb.test\n10.0.0.1\tc.test\n");
}

#[test]
fn runs_that_edit_one_file_keep_each_others_lines() {
    for is_in_place in [false, true] {
        let files = Scratch::new();
        write_each(&files, b"");
        if is_in_place {
            link_each(&files);
        }
        let names = |run: usize| (10..20).map(move |n| format!("run{run}n{n}"));
        let homes = [Scratch::new(), Scratch::new(), Scratch::new()];
        let mut runs = Vec::new();
        for (run, home) in homes.iter().enumerate() {
            let mut resources: Vec<_> =
                names(run).flat_map(|name| adding_to_each(&files, &name)).collect();
            resources.extend(EDITORS.map(|it| adding(it, &files.path(it), "shared")));
            runs.push(Background::start(home, home.apply_command(&resources, &[])));
        }
        for (run, home) in runs.iter_mut().zip(&homes) {
            assert_eq!(run.exit_code(), Some(2), "{}", home.read("log"));
        }
        for editor in EDITORS {
            let text = files.read(editor);
            for name in (0..homes.len()).flat_map(names).chain(["shared".into()]) {
                assert_eq!(text.matches(&name).count(), 1, "{name} in {editor}: {text}");
            }
        }
    }
}

#[test]
fn a_lock_that_is_never_given_back_does_not_stop_an_edit() {
    let scratch = Scratch::new();
    write_each(&scratch, b"");
    let readers = EDITORS.map(|editor| File::open(scratch.path(editor)).unwrap());
    readers.iter().for_each(|reader| reader.lock_shared().unwrap());
    scratch.apply(&adding_to_each(&scratch, "added"), &[]).exits(2);
    assert!(EDITORS.iter().all(|editor| scratch.read(editor).contains("added")));
}
