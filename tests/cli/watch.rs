//! `watch`. Nothing here waits for a length of time: to show that something is left alone, a test
//! damages a second file afterwards, and waits for the repair of that one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Instant;

use crate::server::*;
use crate::support::*;

const DAEMON: [&str; 6] =
    ["agent", "--no-daemonize", "--logdest", "console", "--verbose", "--watch"];

struct Watching {
    daemon: Background,
    server: Server,
    scratch: Scratch,
}

fn file(scratch: &Scratch, name: &str, parameters: Value) -> Value {
    resource("File", &scratch.path(name), parameters)
}

fn reference(scratch: &Scratch, name: &str) -> String {
    format!("File[{}]", scratch.path(name))
}

/// A command that adds a line to the file of its name.
fn counter(scratch: &Scratch, name: &str, mut parameters: Value) -> Value {
    parameters["cwd"] = json!(scratch.root);
    shell(name, &format!("echo x >>{name}"), parameters)
}

fn with_witness(scratch: &Scratch, mut resources: Vec<Value>) -> Vec<Value> {
    resources.push(file(scratch, "witness", json!({"content": "w", "noop": false})));
    resources
}

impl Watching {
    fn start(flags: &[&str], resources: impl Fn(&Scratch) -> Vec<Value>) -> Self {
        let (server, scratch) = Server::with_node(&[]);
        server.state().resources = with_witness(&scratch, resources(&scratch));
        Self::start_in(server, scratch, flags)
    }

    fn start_in(server: Server, scratch: Scratch, flags: &[&str]) -> Self {
        let command = server.command(&scratch, &[&DAEMON[..], flags].concat());
        Self::start_as(server, scratch, command)
    }

    fn start_as(server: Server, scratch: Scratch, command: Command) -> Self {
        let daemon = Background::start(&scratch, command);
        let watching = Self { daemon, server, scratch };
        watching.await_log("Watching");
        watching
    }

    fn shell(&self, script: &str) {
        let mut command = Command::new("sh");
        let status = command.args(["-ec", script]).current_dir(&self.scratch.root).status();
        assert!(status.unwrap().success(), "{script}");
    }

    fn await_log(&self, words: &str) {
        eventually(|| self.scratch.read("log").contains(words));
    }

    fn await_text(&self, name: &str, text: &str) {
        eventually(|| fs::read_to_string(self.scratch.path(name)).is_ok_and(|it| it == text));
    }

    /// Once the daemon has dealt with all that went before, and sent its reports.
    fn settle(&self) {
        let witness = reference(&self.scratch, "witness");
        let repairs = || {
            let reports = self.server.reports();
            reports.iter().filter(|it| it["resource_statuses"][&witness]["changed"] == true).count()
        };
        let before = repairs();
        self.scratch.write("witness", "junk");
        eventually(|| repairs() > before);
    }

    fn lines(&self, name: &str) -> usize {
        fs::read_to_string(self.scratch.path(name)).unwrap_or_default().lines().count()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.scratch.read("log"));
        }
    }
}

#[test]
fn a_repair_applies_only_the_owner_and_refreshes_once_and_is_no_run() {
    let hooks = ["--prerun_command", "mktemp -p hooks", "--postrun_command", "mktemp -p hooks"];
    let (server, scratch) = Server::with_node(&[]);
    let hooks = hooks.map(|it| it.replace("hooks", &scratch.path("hooks")));
    scratch.write("hooks/first", "");
    let notified = json!(["Exec[told]", "Exec[plain]"]);
    server.state().resources = with_witness(
        &scratch,
        vec![
            counter(&scratch, "needed", json!({})),
            file(
                &scratch,
                "a",
                json!({"content": "a", "notify": notified, "require": "Exec[needed]"}),
            ),
            counter(&scratch, "told", json!({"refreshonly": true, "notify": "Exec[further]"})),
            counter(&scratch, "further", json!({"refreshonly": true})),
            counter(&scratch, "plain", json!({})),
            counter(&scratch, "after", json!({"require": reference(&scratch, "a")})),
        ],
    );
    let it = Watching::start_in(server, scratch, &hooks.each_ref().map(String::as_str));
    let kept = || {
        ["publicdir/last_run_summary.yaml", "vardir/state/last_run_report.yaml"]
            .map(|name| it.scratch.read(name))
    };
    let (before, plain) = (kept(), it.lines("plain"));

    it.shell("echo junk >a");
    eventually(|| it.server.reports().len() == 2);
    it.settle();
    let counts = ["told", "further", "needed", "after"].map(|name| it.lines(name));
    assert_eq!((counts, it.lines("plain") - plain), ([2, 2, 1, 1], 1));
    assert_eq!(fs::read_dir(it.scratch.path("hooks")).unwrap().count(), 3);
    assert_eq!((kept(), it.server.requests("/catalog/").len()), (before, 1));
    let reports = it.server.reports();
    assert_eq!((reports.len(), &reports[1]["corrective_change"]), (3, &json!(true)));
    assert_eq!(reports[1]["resource_statuses"].as_object().unwrap().len(), 4);
    assert!(it.scratch.read("vardir/state/state.yaml").contains("Exec[after]"));
    assert!(it.scratch.read("vardir/state/transactionstore.yaml").contains("Exec[after]"));
}

#[test]
fn a_change_is_repaired_however_it_was_made() {
    let ways = [
        "echo junk >>0/d/f",
        ": >1/d/f",
        "echo junk >new; mv new 2/d/f",
        "mv 3/d/f away",
        "rm 4/d/f",
        "ln 5/d/f other; echo junk >other",
        "ln -s ../../other link; mv link 6/d/f",
        "mv 7/d 7/e",
        "rm -r 8/d",
        "mv 9 nine; mkdir -p 9/d",
        "cp -p 10/d/f time; printf g | dd of=10/d/f conv=notrunc status=none; touch -r time 10/d/f",
    ];
    let it = Watching::start(&[], |scratch| {
        let mut resources = Vec::new();
        for number in 0..ways.len() {
            fs::create_dir(scratch.path(&number.to_string())).unwrap();
            resources.push(file(scratch, &format!("{number}/d"), json!({"ensure": "directory"})));
            let wishes = json!({"ensure": "file", "content": "f"});
            resources.push(file(scratch, &format!("{number}/d/f"), wishes));
        }
        resources
    });
    for (number, way) in ways.iter().enumerate() {
        it.shell(way);
        it.await_text(&format!("{number}/d/f"), "f");
    }
}

#[test]
fn modes_links_absence_and_linked_directories_are_watched() {
    let it = Watching::start(&[], |scratch| {
        scratch.write("one/old", "");
        scratch.write("two/f", "junk");
        std::os::unix::fs::symlink("one", scratch.path("current")).unwrap();
        vec![
            file(scratch, "mode", json!({"ensure": "file", "mode": "0600"})),
            file(scratch, "link", json!({"ensure": "link", "target": "witness"})),
            file(scratch, "not/yet/there", json!({"ensure": "absent"})),
            file(scratch, "current/f", json!({"content": "f"})),
        ]
    });
    it.shell("chmod 666 mode");
    it.await_log("mode changed '0666' to '0600'");
    it.shell("ln -sfn mode link");
    it.await_text("link", "w");
    it.shell("mkdir -p not/yet; touch not/yet/there");
    eventually(|| !it.scratch.has("not/yet/there"));
    it.shell("echo junk >one/f");
    it.await_text("one/f", "f");
    it.shell("ln -sfn two current");
    it.await_text("two/f", "f");
}

#[test]
fn a_tree_is_repaired_and_loses_only_its_strays() {
    let it = Watching::start(&[], |scratch| {
        scratch.write("source/deep/copied", "c");
        let source = scratch.path("source");
        let tree = json!({"source": source, "recurse": true, "purge": true, "ignore": "*.log"});
        let told = json!({"refreshonly": true, "subscribe": reference(scratch, "tree")});
        vec![
            file(scratch, "tree", tree),
            counter(scratch, "told", told),
            file(scratch, "tree/declared", json!({"content": "d"})),
            resource("Concat_file", &scratch.path("tree/joined"), json!({})),
            resource(
                "Concat_fragment",
                "j",
                json!({"target": scratch.path("tree/joined"), "content": "j"}),
            ),
            resource("Tidy", &scratch.path("old"), json!({"recurse": true})),
        ]
    });
    it.shell("mkdir old; touch old/untidy tree/deep/a.log; echo junk >tree/deep/copied");
    it.await_text("tree/deep/copied", "c");
    it.await_text("told", "x\nx\n");
    for stray in ["tree/stray", "tree/deep/stray", "tree/stray"] {
        it.scratch.write(stray, "");
        eventually(|| !it.scratch.has(stray));
    }
    it.shell("mv tree/deep away");
    it.await_text("tree/deep/copied", "c");
    it.shell("touch tree/deep/a.log; echo junk >tree/joined");
    it.await_text("tree/joined", "j");
    it.settle();
    for spared in ["tree/declared", "tree/deep/a.log", "old/untidy"] {
        assert!(it.scratch.has(spared), "{spared}");
    }
}

#[test]
fn files_that_other_types_edit_are_repaired_and_a_harmless_edit_is_not_reported() {
    let it = Watching::start(&[], |scratch| {
        let (lines, ini) = (scratch.write("lines", ""), scratch.path("ini"));
        vec![
            resource("File_line", "l", json!({"path": lines, "line": "wanted"})),
            resource("Ini_setting", "i", json!({"path": ini, "setting": "k", "value": "v"})),
            resource("Host", "h", json!({"ip": "192.0.2.1", "target": scratch.path("hosts")})),
        ]
    });
    it.shell("echo mine >>lines");
    it.settle();
    assert_eq!(it.server.reports().len(), 2);
    it.shell("echo mine >lines; echo 'k = x' >ini; rm hosts");
    it.await_text("lines", "mine\nwanted\n");
    it.await_text("ini", "k = v\n");
    eventually(|| it.scratch.has("hosts"));
}

#[test]
fn what_the_last_run_held_back_is_left_alone() {
    let it = Watching::start(&["--skip_tags", "out"], |scratch| {
        let mut untagged = file(scratch, "untagged", json!({"content": "u"}));
        untagged["tags"] = json!(["out"]);
        vec![
            shell("broken", "false", json!({})),
            file(scratch, "blocked", json!({"content": "b", "require": "Exec[broken]"})),
            untagged,
            file(scratch, "daily", json!({"content": "d", "schedule": "daily"})),
            file(scratch, "shared", json!({"content": "s", "notify": "Exec[late]"})),
            counter(scratch, "late", json!({"refreshonly": true, "require": "Exec[broken]"})),
        ]
    });
    it.shell("for name in blocked untagged daily shared; do printf junk >$name; done");
    it.await_text("shared", "s");
    it.settle();
    assert_eq!(["blocked", "untagged", "daily"].map(|name| it.scratch.read(name)), ["junk"; 3]);
    assert!(!it.scratch.has("late"));
}

#[test]
fn noop_reports_drift_once_from_the_catalog_that_it_did_not_cache() {
    let it = Watching::start(&["--noop"], |scratch| {
        scratch.write("a", "a");
        vec![file(scratch, "a", json!({"content": "a"}))]
    });
    it.shell("printf junk >a");
    eventually(|| it.server.reports().len() == 2);
    it.settle();
    it.settle();
    assert_eq!(it.scratch.read("a"), "junk");
    let pending: Vec<_> = it.server.reports().iter().map(|it| it["noop_pending"] == true).collect();
    assert_eq!(pending, [false, true, false, false]);
}

#[test]
fn a_disabled_agent_repairs_once_it_is_enabled() {
    let it = Watching::start(&[], |_| Vec::new());
    it.server.run(&it.scratch, &["agent", "--disable"]).exits(0);
    it.shell("printf junk >witness");
    it.daemon.signal("USR1");
    it.await_log("administratively disabled");
    assert_eq!(it.scratch.read("witness"), "junk");
    it.server.run(&it.scratch, &["agent", "--enable"]).exits(0);
    it.await_text("witness", "w");
}

#[test]
fn a_change_during_a_run_is_repaired_after_it() {
    let it = Watching::start(&[], |scratch| {
        let after = json!({"cwd": scratch.root, "require": reference(scratch, "a")});
        vec![file(scratch, "a", json!({"content": "a"})), shell("meddle", "echo junk >a", after)]
    });
    it.await_text("a", "a");
}

#[test]
fn resources_that_disagree_do_not_start_a_repair() {
    let it = Watching::start(&[], |scratch| {
        let line = json!({"path": scratch.path("a"), "line": "b", "notify": "Exec[told]"});
        vec![
            file(scratch, "a", json!({"content": "a\n"})),
            resource("File_line", "b", line),
            counter(scratch, "told", json!({"refreshonly": true})),
        ]
    });
    it.settle();
    assert_eq!(it.lines("told"), 1);
}

#[test]
fn the_catalog_of_a_run_by_hand_is_taken_up() {
    let it = Watching::start(&[], |scratch| vec![file(scratch, "old", json!({"content": "o"}))]);
    let new = file(&it.scratch, "new", json!({"content": "n"}));
    it.server.state().resources = with_witness(&it.scratch, vec![new]);
    it.server.test(&it.scratch, &[]).exits(2);
    it.shell("printf junk >old; printf junk >new");
    it.await_text("new", "n");
    it.settle();
    assert_eq!(it.scratch.read("old"), "junk");
}

#[test]
fn a_run_with_tags_narrows_the_watching_only_if_it_brings_a_new_catalog() {
    let it = Watching::start(&[], |scratch| {
        vec![
            file(scratch, "a", json!({"content": "old"})),
            shell("broken", "false", json!({})),
            file(scratch, "blocked", json!({"content": "b", "require": "Exec[broken]"})),
        ]
    });
    it.server.state().resources.last_mut().unwrap()["tags"] = json!(["chosen"]);
    it.server.test(&it.scratch, &[]).exits(4);
    it.server.test(&it.scratch, &["--tags", "chosen"]).exits(0);
    it.server.test(&it.scratch, &["--noop"]).exits(0);
    it.shell("printf junk >blocked; printf junk >a");
    it.await_text("a", "old");
    it.settle();
    assert_eq!(it.scratch.read("blocked"), "junk");

    it.server.state().resources[0]["parameters"]["content"] = json!("new");
    it.server.test(&it.scratch, &["--tags", "chosen"]).exits(0);
    it.await_log("Not watching the paths of 2 resources");
    it.shell("printf junk >a");
    it.settle();
    assert_eq!(it.scratch.read("a"), "junk");
}

#[test]
fn what_a_failed_repair_skipped_is_tried_again_with_it() {
    let it = Watching::start(&[], |scratch| {
        scratch.write("home/first", "");
        let after = json!({"content": "s", "require": reference(scratch, "home/first")});
        vec![file(scratch, "home/first", json!({"content": "f"})), file(scratch, "second", after)]
    });
    // So that one repair finds both changes.
    it.server.run(&it.scratch, &["agent", "--disable"]).exits(0);
    it.shell("rm -r home; printf junk >second");
    it.server.run(&it.scratch, &["agent", "--enable"]).exits(0);
    it.await_log("Skipping because of failed dependencies");
    it.shell("mkdir home");
    it.await_text("second", "s");
}

#[test]
fn a_stray_that_comes_back_as_the_same_inode_is_purged_again() {
    let it = Watching::start(&[], |scratch| {
        let purged = json!({"ensure": "directory", "recurse": true, "purge": true});
        vec![file(scratch, "tree", purged)]
    });
    for _ in 0..2 {
        it.shell("touch kept; ln kept tree/stray");
        eventually(|| !it.scratch.has("tree/stray"));
        it.settle();
    }
}

#[test]
fn a_change_in_the_instant_after_a_repair_is_not_taken_for_its_work() {
    let names: Vec<String> = (0..40).map(|number| format!("f{number}")).collect();
    let it = Watching::start(&[], |scratch| {
        let (whole, edited) = names.split_at(20);
        let line = |name: &String| {
            resource("File_line", name, json!({"path": scratch.write(name, ""), "line": "f"}))
        };
        let files = whole.iter().map(|name| file(scratch, name, json!({"content": "f\n"})));
        files.chain(edited.iter().map(line)).collect()
    });
    names.iter().for_each(|name| drop(it.scratch.write(name, "")));
    let (mut awaited, started) = (names.clone(), Instant::now());
    while !awaited.is_empty() {
        assert!(started.elapsed().as_secs() < 120, "not repaired: {awaited:?}");
        awaited.retain(|name| {
            let is_repaired = it.scratch.read(name) == "f\n";
            if is_repaired {
                it.scratch.write(name, "");
            }
            !is_repaired
        });
    }
    names.iter().for_each(|name| it.await_text(name, "f\n"));
}

#[test]
fn a_fighter_that_never_pauses_is_named_and_does_not_win() {
    let it = Watching::start(&[], |scratch| {
        vec![
            file(scratch, "mode", json!({"ensure": "file", "mode": "0600"})),
            file(scratch, "absent", json!({"ensure": "absent"})),
            file(scratch, "directory", json!({"ensure": "directory"})),
        ]
    });
    let [mode, absent, directory] = ["mode", "absent", "directory"].map(|n| it.scratch.path(n));
    let started = Instant::now();
    let is_named = |path| it.scratch.read("log").contains(&format!("keeps changing {path}"));
    while !is_named(&mode) || !is_named(&absent) {
        assert!(started.elapsed().as_secs() < 120, "not each was named");
        for _ in 0..1000 {
            fs::set_permissions(&mode, fs::Permissions::from_mode(0o666)).unwrap();
            fs::File::create(&absent).unwrap();
            let _ = fs::remove_dir(&directory);
        }
    }
    eventually(|| fs::metadata(&mode).unwrap().permissions().mode() & 0o777 == 0o600);
    eventually(|| !it.scratch.has("absent") && it.scratch.has("directory"));
}

#[test]
fn a_directory_that_cannot_be_removed_is_no_fight() {
    let it = Watching::start(&[], |scratch| vec![file(scratch, "a", json!({"ensure": "absent"}))]);
    it.shell("mkdir a");
    it.await_log("Not removing directory");
    it.settle();
    it.settle();
    assert_eq!(it.scratch.read("log").matches("Not removing directory").count(), 1);
}

#[test]
fn watching_begins_before_a_splayed_run_and_a_later_record_stops_repairs() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources = with_witness(&scratch, Vec::new());
    server.test(&scratch, &[]).exits(2);
    let it = Watching::start_in(server, scratch, &["--splay", "--splaylimit", "100y"]);
    it.settle();
    it.scratch.write("vardir/state/held_from_repair", "poppet held from repair 2\n");
    it.shell("printf junk >witness");
    it.await_log("Could not repair drift");
    assert_eq!(it.scratch.read("witness"), "junk");
    it.daemon.signal("USR1");
    let record = || it.scratch.read("vardir/state/held_from_repair");
    eventually(|| record().starts_with("poppet held from repair 1\n"));
}

/// A user namespace has limits of its own, so the machine's stay as they are.
#[test]
fn at_the_limits_of_inotify_it_names_the_remedy_and_still_repairs() {
    for (limit, value) in [("watches", 2), ("instances", 0)] {
        let (server, scratch) = Server::with_node(&[]);
        server.state().resources = with_witness(&scratch, Vec::new());
        let plain = server.command(&scratch, &DAEMON);
        let script = format!(r#"echo {value} >/proc/sys/user/max_inotify_{limit}; exec "$@""#);
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "sh", "-ec", &script, "sh"]);
        command.arg(plain.get_program()).args(plain.get_args());
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", &scratch.root);
        let it = Watching::start_as(server, scratch, command);
        it.settle();
        it.settle();
        let remedy = format!("raise the sysctl fs.inotify.max_user_{limit}");
        assert_eq!(it.scratch.read("log").matches(&remedy).count(), 1);
    }
}
