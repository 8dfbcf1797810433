//! Runs with no server, from what earlier runs have stored of the sources.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::sync::{Arc, Mutex};

use crate::server::*;
use crate::support::*;

const STORE: &str = "vardir/client_data/sources";
const REMEMBERED: &str = "Using remembered sources";
const NOT_KEPT: &str = "no copy of its content is kept";
const NOT_REMEMBERED: &str = "nothing is remembered of it";

/// A node, and a server with files in the module `m`.
struct Site {
    server: Server,
    scratch: Scratch,
    files: Arc<Mutex<BTreeMap<String, String>>>,
}

fn digest(content: &str) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, content.as_bytes());
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn source(name: &str) -> String {
    format!("puppet:///modules/m/{name}")
}

fn describe(name: &str, content: &str, query: &str) -> Value {
    let sum = if query.contains("checksum_type=mtime") {
        format!("{{mtime}}2020-01-01 00:00:{:02} UTC", content.len())
    } else if query.contains("checksum_type=md5") {
        format!("{{md5}}{:x}", md5::compute(content))
    } else {
        format!("{{sha256}}{}", digest(content))
    };
    json!({"relative_path": name, "type": "file", "checksum": {"value": sum}})
}

fn serve(files: &BTreeMap<String, String>, line: &str, count: usize) -> Option<Answer> {
    let (kind, rest) = line.split_once("/modules/m/")?;
    let (name, query) = rest.split_once('?')?;
    let body = if kind.ends_with("file_metadatas") {
        let moving = format!("{{ctime}}2020-01-01 00:00:00.{count} UTC");
        let top = json!({"relative_path": ".", "type": "directory", "checksum": {"value": moving}});
        let mut listing = vec![top];
        for (path, content) in files {
            let below = path.strip_prefix(&format!("{name}/"));
            listing.extend(below.map(|below| describe(below, content, query)));
        }
        (listing.len() > 1).then(|| json!(listing).to_string())?
    } else if kind.ends_with("file_metadata") {
        describe(".", files.get(name)?, query).to_string()
    } else {
        files.get(name)?.clone()
    };
    Some(("200 OK", body.into()))
}

impl Site {
    fn serving(files: &[(&str, &str)]) -> Self {
        let (server, scratch) = Server::with_node(&[]);
        let site = Self { server, scratch, files: Arc::default() };
        files.iter().for_each(|(name, content)| site.publish(name, content));
        let (files, mut count) = (site.files.clone(), 0);
        site.server.state().overrides.push(Box::new(move |asked| {
            count += 1;
            serve(&files.lock().unwrap(), &asked.line, count)
        }));
        site
    }

    /// With a file resource for each of these, under the same name.
    fn copying(files: &[(&str, &str)]) -> Self {
        let site = Self::serving(files);
        site.declare(files.iter().map(|(name, _)| site.file(name, json!({}))).collect());
        site
    }

    fn publish(&self, name: &str, content: &str) {
        self.files.lock().unwrap().insert(name.into(), content.into());
    }

    fn declare(&self, resources: Vec<Value>) {
        self.server.state().resources = resources;
    }

    fn file(&self, name: &str, mut parameters: Value) -> Value {
        if parameters.get("source").is_none() {
            parameters["source"] = source(name).into();
        }
        resource("File", &self.scratch.path(name), parameters)
    }

    fn online(&self, flags: &[&str]) -> Ran {
        self.server.test(&self.scratch, flags)
    }

    fn offline(&self, flags: &[&str]) -> Ran {
        self.online(&[&["--use_cached_catalog", "--no-report", "--serverport=1"], flags].concat())
    }

    fn damage(&self, names: &[&str]) {
        for name in names {
            self.scratch.write(name, "junk");
        }
    }

    fn keeps(&self, content: &str) -> bool {
        self.scratch.has(&format!("{STORE}/{}", digest(content)))
    }

    /// What any write to the store would change.
    fn marks(&self) -> BTreeMap<String, (u64, i64, i64)> {
        let entries = fs::read_dir(self.scratch.path(STORE)).unwrap().map(Result::unwrap);
        let mark = |it: fs::Metadata| (it.ino(), it.ctime(), it.ctime_nsec());
        entries
            .map(|it| (it.file_name().into_string().unwrap(), mark(it.metadata().unwrap())))
            .collect()
    }

    /// One of each kind that takes a source, and the names that they make.
    fn of_every_kind() -> (Self, [(&'static str, &'static str); 9]) {
        let made = [
            ("plain", "1"),
            ("second", "2"),
            ("md5", "3"),
            ("mtime", "4"),
            ("pinned", "5"),
            ("tree/a", "6"),
            ("tree/b", "7"),
            ("archive", "8"),
            ("joined", "<9"),
        ];
        let site = Self::serving(&made[..8]);
        site.publish("fragment", "9");
        site.publish("sums", &digest("8"));
        let joined = site.scratch.path("joined");
        let archive = json!({
            "source": source("archive"), "checksum_url": source("sums"), "checksum_type": "sha256",
        });
        let fragment = json!({"target": joined, "source": [source("none"), source("fragment")]});
        site.declare(vec![
            site.file("plain", json!({})),
            site.file("second", json!({"source": [source("none"), source("second")]})),
            site.file("md5", json!({"checksum": "md5"})),
            site.file("mtime", json!({"checksum": "mtime"})),
            site.file("pinned", json!({"checksum": "sha256", "checksum_value": digest("5")})),
            site.file("tree", json!({"recurse": true, "purge": true})),
            resource("Archive", &site.scratch.path("archive"), archive),
            resource("Concat_file", &joined, json!({})),
            resource("Concat_fragment", "a", json!({"target": joined, "content": "<"})),
            resource("Concat_fragment", "b", fragment),
        ]);
        (site, made)
    }

    #[track_caller]
    fn restores(&self, made: &[(&str, &str)]) {
        for (name, _) in made {
            fs::remove_file(self.scratch.path(name)).unwrap();
        }
        self.offline(&[]).exits(2);
        for (name, content) in made {
            assert_eq!(self.scratch.read(name), *content, "{name}");
        }
    }
}

#[test]
fn every_kind_of_source_is_checked_and_repaired() {
    let (site, made) = Site::of_every_kind();
    site.online(&[]).exits(2).never_says(REMEMBERED);
    let marks = site.marks();
    site.online(&[]).exits(0);
    assert_eq!(site.offline(&[]).exits(0).all().matches(REMEMBERED).count(), 1);
    site.scratch.write("tree/stray", "");
    site.restores(&made);
    assert!(!site.scratch.has("tree/stray"));
    assert_eq!(site.marks(), marks);
}

#[test]
fn files_that_were_right_already_are_kept_and_not_fetched_for_it() {
    let (site, made) = Site::of_every_kind();
    for (name, content) in made {
        site.scratch.write(name, content);
    }
    site.online(&[]).exits(0);
    for name in ["plain", "md5", "pinned", "tree", "archive"] {
        assert!(site.server.requests(&format!("file_content/modules/m/{name}")).is_empty());
    }
    let marks = site.marks();
    site.online(&[]).exits(0);
    assert_eq!(site.marks(), marks);
    assert_eq!(site.server.requests("file_content/modules/m/mtime").len(), 1);
    site.restores(&made);
}

#[test]
fn with_no_content_kept_intact_files_are_in_sync_and_others_fail_by_name() {
    let (site, made) = Site::of_every_kind();
    let none = ["--source_cache_size=0"];
    site.online(&[]).exits(2);
    site.online(&none).exits(0);
    assert_eq!(site.marks().into_keys().collect::<Vec<_>>(), ["index"]);
    site.offline(&none).exits(0);

    let names = ["plain", "tree/a", "archive", "joined"];
    site.damage(&names);
    let ran = site.offline(&none).exits(4).says("source_cache_size");
    for (name, from) in names.into_iter().zip(["plain", "tree/a", "archive", "fragment"]) {
        let is_named = |line: &str| line.contains(&source(from)) && line.contains(NOT_KEPT);
        assert!(ran.all().lines().any(is_named), "{name}: {}", ran.all());
        assert_eq!(site.scratch.read(name), "junk");
    }
    site.online(&[]).exits(2);
    site.restores(&made);
}

#[test]
fn a_static_catalogs_content_is_kept() {
    let site = Site::serving(&[]);
    let mut metadata = describe(".", "abc", "");
    metadata["content_uri"] = "puppet:///modules/m/files/a".into();
    let catalog = json!({
        "environment": "production", "code_id": "v7", "resources": [site.file("a", json!({}))],
        "metadata": {site.scratch.path("a"): metadata},
    });
    site.server.on("/catalog/", "200 OK", catalog.to_string());
    site.server.on("/static_file_content/", "200 OK", "abc");
    site.online(&[]).exits(2);
    site.restores(&[("a", "abc")]);
}

#[test]
fn the_smallest_content_is_kept_and_the_choice_holds() {
    let contents = [("a", 9000), ("b", 5000), ("c", 5000), ("d", 10), ("e", 99_000)]
        .map(|(name, size)| (name, name.repeat(size)));
    let site = Site::copying(&contents.each_ref().map(|(name, content)| (*name, content.as_str())));
    let kept = || contents.each_ref().map(|(_, content)| site.keeps(content));
    site.online(&["--source_cache_size=16k"]).exits(2);
    assert_eq!(kept(), [false, true, false, true, false]);
    let marks = site.marks();
    site.online(&["--source_cache_size=16k"]).exits(0);
    assert_eq!(site.marks(), marks);
    site.online(&["--source_cache_size=4k"]).exits(0);
    assert_eq!(kept(), [false, false, false, true, false]);
    site.online(&["--source_cache_size=9"]).exits(0);
    assert_eq!(kept(), [false; 5]);
    site.online(&["--source_cache_size=10"]).exits(0);
    assert_eq!(kept(), [false, false, false, true, false]);
    site.online(&[]).exits(0);
    assert_eq!(kept(), [true; 5]);
}

#[test]
fn a_server_that_answers_decides() {
    let site = Site::copying(&[("a", "old")]);
    site.online(&[]).exits(2);
    site.publish("a", "new");
    site.online(&["--use_cached_catalog"]).exits(2);
    assert!(site.keeps("new") && !site.keeps("old"));
    site.restores(&[("a", "new")]);

    site.damage(&["a"]);
    for part in ["/file_content/modules", "/file_metadata/modules"] {
        for status in ["403 Forbidden", "500 Broken", "404 Not Found"] {
            site.server.on(part, status, "");
            site.online(&["--use_cached_catalog"]).exits(4).never_says(REMEMBERED);
        }
    }
    site.offline(&[]).exits(4).says("Could not retrieve information");
    assert_eq!(site.scratch.read("a"), "junk");
}

#[test]
fn a_server_lost_in_mid_run_is_stood_in_for_only_with_the_same_catalog() {
    let site = Site::copying(&[("a", "old")]);
    site.online(&[]).exits(2);
    site.server.on("/modules/m/", "503 Unavailable", "");
    site.damage(&["a"]);
    site.online(&[]).exits(2).says(REMEMBERED);

    site.damage(&["a"]);
    site.declare(vec![site.file("a", json!({"mode": "0600"}))]);
    site.online(&[]).exits(4).never_says(REMEMBERED);
    assert_eq!(site.scratch.read("a"), "junk");
}

#[test]
fn only_what_the_catalog_no_longer_needs_is_dropped() {
    let site = Site::copying(&[("a", "1"), ("b", "2"), ("c", "3")]);
    site.publish("tree/d", "4");
    site.server.state().resources.push(site.file("tree", json!({"recurse": true})));
    site.online(&[]).exits(2);
    site.server.state().resources.remove(0);
    site.online(&["--tags=none"]).exits(0);
    assert!(!site.keeps("1"));
    site.restores(&[("b", "2"), ("c", "3"), ("tree/d", "4")]);

    let broken = shell("broken", "false", json!({}));
    site.declare(vec![broken, site.file("b", json!({"require": "Exec[broken]"}))]);
    site.online(&[]).exits(4);
    assert_eq!(["2", "3", "4"].map(|it| site.keeps(it)), [true, false, false]);
    site.declare(vec![]);
    site.online(&[]).exits(0);
    assert_eq!(site.marks().len(), 1);
    assert!(!site.scratch.read(&format!("{STORE}/index")).contains("modules"));
}

#[test]
fn a_noop_run_leaves_the_store_alone() {
    let site = Site::copying(&[("a", "old")]);
    site.online(&[]).exits(2);
    let marks = site.marks();
    site.publish("a", "new");
    site.online(&["--noop"]).says("noop");
    site.declare(vec![]);
    site.online(&["--noop"]).exits(0);
    assert_eq!(site.marks(), marks);
    site.restores(&[("a", "old")]);
}

#[test]
fn what_a_noop_run_was_told_to_change_is_not_undone() {
    let site = Site::serving(&[("a", "old")]);
    site.declare(vec![site.file("a", json!({"noop": false}))]);
    site.online(&[]).exits(2);
    site.publish("a", "new");
    site.online(&["--noop"]).exits(2);
    site.offline(&[]).exits(4).says(NOT_REMEMBERED);
    assert_eq!(site.scratch.read("a"), "new");
}

#[test]
fn what_a_run_changed_that_could_not_cache_its_catalog_is_not_undone() {
    let site = Site::copying(&[("a", "old"), ("b", "same")]);
    site.online(&[]).exits(2);
    site.publish("a", "new");
    site.server.state().resources.pop();
    site.scratch.write("vardir/client_data/catalog/node.test.json.stamp/in-the-way", "");
    site.online(&[]).exits(2).says("node.test.json.stamp");
    site.damage(&["b"]);
    site.offline(&[]).exits(6).says(NOT_REMEMBERED);
    assert_eq!([site.scratch.read("a"), site.scratch.read("b")], ["new", "same"]);
}

#[test]
fn one_failure_does_not_silence_a_server_that_answers() {
    let site = Site::copying(&[("a", "1"), ("b", "2"), ("c", "old")]);
    site.online(&[]).exits(2);
    site.publish("c", "new");
    site.server.on("/modules/m/b", "502 Bad Gateway", "");
    site.online(&["--use_cached_catalog"]).exits(2).says(REMEMBERED);
    assert_eq!(site.scratch.read("c"), "new");
}

#[test]
fn a_listing_from_an_earlier_catalog_repairs_and_does_not_purge() {
    let site = Site::serving(&[("tree/a", "1")]);
    let tree = site.file("tree", json!({"recurse": true, "purge": true}));
    let kill = shell("kill", "rm armed; kill -9 $PPID", json!({"onlyif": "test -e armed"}));
    for (name, is_killed) in [("tree/b", false), ("tree/c", true)] {
        let declared = resource("File", &site.scratch.path(name), json!({"content": "2"}));
        site.declare(vec![kill.clone(), tree.clone(), declared]);
        site.online(&[]).exits(2);
        // It moves from the manifest into the source.
        site.publish(name, "2");
        site.server.state().resources.pop();
        if is_killed {
            site.scratch.write("armed", "");
            site.online(&[]).says("signal 9");
        } else {
            site.online(&["--tags=none"]).exits(0);
        }
        for _ in 0..2 {
            site.damage(&["tree/a"]);
            site.offline(&[]).exits(2).says("older than the cached catalog").says("Not purging");
            assert_eq!([site.scratch.read("tree/a"), site.scratch.read(name)], ["1", "2"]);
        }
        site.online(&[]).exits(0);
        site.damage(&["tree/stray"]);
        site.offline(&[]).exits(2).never_says("older than");
        assert!(!site.scratch.has("tree/stray"));
    }
}

#[test]
fn a_changed_catalog_with_the_same_answers_does_not_rewrite_them() {
    let site = Site::copying(&[("a", "1")]);
    site.online(&[]).exits(2);
    let inode = site.marks()["index"].0;
    site.server.state().resources.push(shell("new", "true", json!({"refreshonly": true})));
    site.online(&[]).exits(0);
    assert_eq!(site.marks()["index"].0, inode);
    site.offline(&[]).exits(0).never_says("older than");
}

#[test]
fn what_has_left_a_tree_is_dropped_though_some_resource_always_fails() {
    let site = Site::serving(&[("tree/a é", "1"), ("tree/b", "2")]);
    site.publish("tree/a%20%C3%A9", "1");
    let tree = site.file("tree", json!({"recurse": true}));
    site.declare(vec![tree, shell("broken", "false", json!({}))]);
    site.online(&[]).exits(6);
    site.files.lock().unwrap().retain(|name, _| !name.contains(['b', '%']));
    site.online(&[]).exits(4);
    site.online(&["--tags=none"]).exits(0);
    assert_eq!([site.keeps("1"), site.keeps("2")], [true, false]);
}

#[test]
fn a_static_tree_that_was_right_already_is_kept_through_a_partial_run() {
    let site = Site::serving(&[]);
    let listing = [json!({"relative_path": ".", "type": "directory"}), describe("a", "1", "")];
    let catalog = json!({
        "environment": "production", "code_id": "v7",
        "resources": [site.file("tree", json!({"recurse": true}))],
        "recursive_metadata": {site.scratch.path("tree"): {source("tree/"): listing}},
    });
    site.server.on("/catalog/", "200 OK", catalog.to_string());
    site.scratch.write("tree/a", "1");
    site.online(&[]).exits(0);
    site.online(&["--tags=none"]).exits(0);
    site.restores(&[("tree/a", "1")]);
}

#[test]
fn a_bad_certificate_does_not_pass_for_a_lost_link() {
    let site = Site::copying(&[("secret", "right")]);
    site.online(&[]).exits(2);
    let from_cache = ["--use_cached_catalog", "--no-report"];
    let expired = Server::start_as(&site.server.ca, &["localhost"], (2001, 2002));
    let ran = expired.test(&site.scratch, &from_cache).exits(0);
    ran.says("its certificate expired").says(REMEMBERED).never_says("m/secret");
    site.server.ca.enrol(&site.scratch, "node.test", NODE, (2001, 2002));
    site.online(&from_cache).exits(0).says("expired").says(REMEMBERED);
}

#[test]
fn answers_are_not_used_for_another_agents_catalog() {
    let site = Site::copying(&[("a", "old")]);
    site.online(&[]).exits(2);
    let cached = "vardir/client_data/catalog/node.test.json";
    site.scratch.write(cached, site.scratch.read(cached).trim_end());
    site.scratch.write("a", "from that agent");
    site.offline(&[]).exits(4).says(NOT_REMEMBERED);
    assert_eq!(site.scratch.read("a"), "from that agent");
}

#[test]
fn answers_do_not_pass_to_another_environment() {
    let site = Site::copying(&[("a", "old")]);
    site.online(&[]).exits(2);
    site.online(&["--environment=other", "--tags=none"]).exits(0);
    site.offline(&["--environment=other"]).exits(4).says(NOT_REMEMBERED);
}

#[test]
fn a_failover_comes_before_the_store_and_the_next_server_decides() {
    let site = Site::copying(&[("a", "first")]);
    let standby = Server::start(&site.server.ca);
    standby.state().resources = site.server.state().resources.clone();
    standby.on("/file_metadata/", "200 OK", describe(".", "second", "").to_string());
    standby.on("/file_content/", "200 OK", "second");
    let both = format!("--server_list=localhost:{},localhost:{}", site.server.port, standby.port);
    site.online(&[&both]).exits(2);
    site.server.on("/modules/m/", "503 Unavailable", "");
    site.online(&[&both]).exits(2).says("on the next server").never_says(REMEMBERED);
    site.restores(&[("a", "second")]);
}

#[test]
fn a_server_that_cannot_be_trusted_is_no_server() {
    let site = Site::copying(&[("a", "right")]);
    site.online(&[]).exits(2);
    site.damage(&["a"]);
    let stranger = Server::start(&Ca::new());
    stranger.test(&site.scratch, &["--usecacheonfailure"]).says(REMEMBERED);
    assert_eq!(site.scratch.read("a"), "right");
}

#[test]
fn an_intact_joined_file_does_not_hide_a_changed_fragment() {
    let site = Site::serving(&[("remote", "1")]);
    let (joined, local) = (site.scratch.path("joined"), site.scratch.write("local", "2"));
    site.declare(vec![
        resource("Concat_file", &joined, json!({})),
        resource("Concat_fragment", "a", json!({"target": joined, "source": source("remote")})),
        resource("Concat_fragment", "b", json!({"target": joined, "source": local})),
    ]);
    site.online(&["--source_cache_size=0"]).exits(2);
    site.offline(&[]).exits(0);
    site.scratch.write("local", "3");
    site.offline(&[]).exits(4).says(NOT_KEPT);
    assert_eq!(site.scratch.read("joined"), "12");
}

#[test]
fn a_killed_run_leaves_no_answer_that_would_undo_its_work() {
    let site = Site::copying(&[("a", "old"), ("b", "same")]);
    let kill = shell("kill", "rm armed; kill -9 $PPID", json!({"onlyif": "test -e armed"}));
    site.server.state().resources.push(kill);
    site.online(&[]).exits(2);
    site.publish("a", "new");
    site.scratch.write("armed", "");
    site.online(&[]).says("signal 9");
    site.damage(&["b"]);
    site.offline(&[]).exits(6).says(NOT_REMEMBERED);
    assert_eq!([site.scratch.read("a"), site.scratch.read("b")], ["new", "same"]);
}

#[test]
fn a_purge_needs_the_whole_listing() {
    let site = Site::serving(&[("tree/a", "1"), ("tree/b", "2"), ("c", "3")]);
    let tree = site.file("tree", json!({"recurse": true, "purge": true}));
    site.declare(vec![tree, site.file("c", json!({}))]);
    site.online(&[]).exits(2);
    let index = format!("{STORE}/index");
    let whole = site.scratch.read(&index);
    let renamed = whole.replace(r#""relative_path":"b""#, r#""relative_path":"x""#);
    let cut = &whole[..whole.find(r#""relative_path":"b""#).unwrap()];
    for (damaged, has_the_rest) in [(&*renamed, true), (cut, false), ("", false), ("\0\n1", false)]
    {
        site.scratch.write(&index, damaged);
        site.damage(&["tree/stray", "c"]);
        site.offline(&[]).says("is damaged").says(NOT_REMEMBERED);
        assert!(["a", "b", "stray"].iter().all(|it| site.scratch.has(&format!("tree/{it}"))));
        assert_eq!(site.scratch.read("c") == "3", has_the_rest);
        site.online(&[]).exits(2).never_says("is damaged");
    }
}

#[test]
fn damaged_content_is_never_used_and_is_made_good() {
    let site = Site::copying(&[("a", "right")]);
    site.online(&[]).exits(2);
    let kept = site.scratch.path(&format!("{STORE}/{}", digest("right")));
    let outside = site.scratch.write("outside", "right");
    let unnoticed = |path: &str| {
        fs::write(path, "wrong").unwrap();
        let sealed = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
        fs::File::open(path).unwrap().set_modified(sealed).unwrap();
    };
    let damages: [&dyn Fn(&str); 5] = [
        &unnoticed,
        &|path| fs::write(path, "wrong").unwrap(),
        &|path| fs::write(path, "").unwrap(),
        &|path| symlink(&outside, path).unwrap(),
        &|path| fs::create_dir_all(format!("{path}/inner")).unwrap(),
    ];
    for (at, damage) in damages.into_iter().enumerate() {
        fs::remove_file(&kept).unwrap();
        damage(&kept);
        site.damage(&["a"]);
        site.offline(&[]).exits(4).says(NOT_KEPT);
        assert_eq!(site.scratch.read("a"), "junk");
        site.online(&[]).exits(2);
        // One that shows is made good from the file, with no server.
        if at > 0 {
            fs::remove_file(&kept).unwrap();
            damage(&kept);
            site.offline(&[]).exits(0);
        }
        site.restores(&[("a", "right")]);
    }
    assert_eq!(site.scratch.read("outside"), "right");
}

#[test]
fn the_store_is_its_owners_alone() {
    let site = Site::copying(&[("a", "1")]);
    site.scratch.write("elsewhere/precious", "");
    fs::create_dir_all(site.scratch.path("vardir/client_data")).unwrap();
    symlink(site.scratch.path("elsewhere"), site.scratch.path(STORE)).unwrap();
    let paths = ["", "index", &digest("1")].map(|it| site.scratch.path(&format!("{STORE}/{it}")));
    for _ in 0..2 {
        site.online(&[]);
        let modes = paths.each_ref().map(|path| fs::metadata(path).unwrap().mode() & 0o777);
        assert_eq!(modes, [0o700, 0o600, 0o600]);
        for path in &paths {
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
    }
    assert_eq!(fs::read_dir(site.scratch.path("elsewhere")).unwrap().count(), 1);
}

#[test]
fn web_sources_are_stood_in_for_only_when_the_host_is_offline() {
    let trouble = Arc::new(Mutex::new(None));
    let seen = trouble.clone();
    let port = listen(move |socket| {
        converse(socket, |asked| {
            let dated = "200 OK\r\nLast-Modified: Thu, 29 Feb 2024 12:34:56 GMT";
            let status = if asked.line.contains("dated") { dated } else { "200 OK" };
            (seen.lock().unwrap().unwrap_or(status), "web".into())
        });
    });
    let url = |name: &str| format!("http://me:secret@127.0.0.1:{port}/{name}");
    let site = Site::serving(&[]);
    let archive = |name: &str| {
        let parameters = json!({"source": url(name), "provider": name});
        resource("Archive", &site.scratch.path(name), parameters)
    };
    site.declare(vec![
        site.file("dated", json!({"source": url("dated")})),
        site.file("bare", json!({"source": url("bare")})),
        archive("ruby"),
        archive("curl"),
    ]);
    site.online(&[]).exits(2);
    let marks = site.marks();
    site.online(&[]).exits(0);
    assert_eq!(site.marks(), marks);
    assert!(!site.scratch.read(&format!("{STORE}/index")).contains("secret"));
    *trouble.lock().unwrap() = Some(HANG_UP);
    site.online(&[]).exits(4).never_says(REMEMBERED);
    site.offline(&[]).exits(0);
    site.restores(&["dated", "bare", "ruby", "curl"].map(|name| (name, "web")));
    *trouble.lock().unwrap() = Some("503 Said by a proxy");
    site.restores(&["dated", "bare", "ruby"].map(|name| (name, "web")));
}
