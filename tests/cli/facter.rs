//! The program under the name `facter`. The drills in `tests/lab/drills/facter` hold it to the real
//! one, which is where the texts here come from.

use std::process::Command;

use crate::support::*;

const FACTS: &str = r#"{"role": "web", "a.b": "dotted", "note": "say \"hi\"\nthere",
    "site": {"racks": [{"z": 1, "a": []}, -2], "name": "north", "load": 0.5, "on": "12"}}"#;

fn host() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("facts.d/site.json", FACTS);
    scratch.write("facter.conf", "global.external-dir: facts.d\n");
    std::fs::create_dir(scratch.path("bin")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_poppet"), scratch.path("bin/facter")).unwrap();
    scratch
}

fn command(scratch: &Scratch, words: &str) -> Command {
    let mut command = Command::new(scratch.path("bin/facter"));
    command.args(["-c", "facter.conf"]).args(words.split_whitespace()).current_dir(&scratch.root);
    command.env_clear().env("HOME", &scratch.root);
    command.env("PATH", scratch.path("bin") + ":/usr/bin:/bin");
    command
}

fn facter(scratch: &Scratch, words: &str) -> Ran {
    command(scratch, words).output().unwrap().into()
}

fn printed(scratch: &Scratch, words: &str) -> String {
    facter(scratch, words).exits(0).stdout
}

fn configure(scratch: &Scratch, text: &str) {
    scratch.write("facter.conf", format!("global.external-dir: facts.d\n{text}"));
}

#[test]
fn one_query_gives_a_bare_value_and_several_give_names() {
    let scratch = host();
    for (words, text) in [
        ("kernel", "Linux\n"),
        ("role role", "web\n"),
        ("a.b", "dotted\n"),
        ("site.racks.1", "-2\n"),
        ("site.racks.0", "{\n  z => 1,\n  a => [\n\n  ]\n}\n"),
        ("nothing", "\n"),
        ("role nothing note", "note => say \"hi\"\nthere\nnothing => \nrole => web\n"),
        ("role xen", "web\n"),
        ("puppetversion", "\n"),
        ("--version", "4.10.0\n"),
    ] {
        assert_eq!(printed(&scratch, words), text, "{words}");
    }
}

#[test]
fn each_format_is_facters() {
    let scratch = host();
    assert_eq!(printed(&scratch, "-j role no"), "{\n  \"no\": null,\n  \"role\": \"web\"\n}\n");
    assert_eq!(
        printed(&scratch, "--yaml site no"),
        "no: \"\"\nsite:\n  load: 0.5\n  name: \"north\"\n  on: '12'\n  racks:\n  - z: 1\n    \
         a: []\n  - \"-2\"\n"
    );
    assert_eq!(printed(&scratch, "--hocon a.b site.on"), "\"a.b\"=dotted\n\"site.on\"=\"12\"\n");
}

#[test]
fn a_listing_has_neither_legacy_facts_nor_the_agents() {
    let scratch = host();
    let has = |words, name| printed(&scratch, words).contains(&format!("\n{name} => "));
    assert!(has("", "role") && has("", "os") && has("--show-legacy", "osfamily"));
    assert!(!has("", "osfamily") && !has("", "clientcert") && !has("", "implementation"));
}

#[test]
fn exit_codes_tell_of_bad_flags_bad_files_and_strict_queries() {
    let scratch = host();
    facter(&scratch, "--strict role site.no").exits(0);
    let ran = facter(&scratch, "--strict role no").exits(1).says("fact \"no\" does not exist.");
    assert_eq!(ran.stdout, "no => \nrole => web\n");
    facter(&scratch, "--bogus").exits(1).says("unrecognised option '--bogus'");
    facter(&scratch, "-j --yaml").exits(1).says("--json and --yaml options conflict");
    facter(&scratch, "--external-dir").exits(1).says("needs a value");
    facter(&scratch, "-l loud").exits(1).says("'loud' is not none, trace");
    scratch.write("facts.d/cut.json", "{");
    assert_eq!(facter(&scratch, "role").exits(1).says("cut.json").stdout, "web\n");
    assert_eq!(facter(&scratch, "-l none role").exits(1).stderr, "");
}

#[test]
fn a_file_that_facter_passes_over_fails_no_script() {
    let scratch = host();
    scratch.write("facts.d/short.yml", "a: 1");
    scratch.executable("facts.d/killed", "kill -9 $$");
    let ran = facter(&scratch, "role").exits(0).says("short.yml").says("signal 9");
    assert_eq!(ran.stdout, "web\n");
}

#[test]
fn a_file_with_the_name_of_a_costly_fact_is_run() {
    let scratch = host();
    scratch.executable("facts.d/cloud", "echo region=north");
    assert_eq!(printed(&scratch, "region"), "north\n");
}

#[test]
fn a_cloud_fact_that_was_not_looked_for_is_named() {
    let scratch = host();
    let ran = facter(&scratch, "ec2_metadata.hostname").exits(0).says("cloud_facts = true");
    assert_eq!(ran.stdout, "\n");
    scratch.write("facts.d/own.txt", "cloud=ours");
    configure(&scratch, "facts.blocklist: [EC2]");
    assert_eq!(facter(&scratch, "cloud ec2_metadata").exits(0).stderr, "");
}

#[test]
fn the_first_directory_wins_and_a_variable_over_all() {
    let scratch = host();
    scratch.write("other/role.txt", "role=db");
    assert_eq!(printed(&scratch, "--external-dir other --external-dir=facts.d role"), "db\n");
    assert_eq!(printed(&scratch, "--no-external-facts role"), "\n");
    let output = command(&scratch, "role").env("FACTER_Role", "mail").output().unwrap();
    assert_eq!(Ran::from(output).stdout, "mail\n");
}

#[test]
fn an_external_fact_may_run_facter() {
    let scratch = host();
    scratch
        .executable("facts.d/asks", "echo x >>calls; echo asked=$(facter -c facter.conf kernel)");
    let ran = facter(&scratch, "asked").exits(0);
    assert_eq!([&*ran.stdout, &ran.stderr, &scratch.read("calls")], ["Linux\n", "", "x\n"]);
    scratch.executable("facts.d/asks", "echo asked=$(facter -c facter.conf role)");
    assert_eq!(facter(&scratch, "asked").says("Recursion detected").stdout, "\n");
}

#[test]
fn a_blocked_fact_is_missing_and_a_blocked_file_is_not_run() {
    let scratch = host();
    scratch.executable("facts.d/slow.sh", "touch ran");
    configure(&scratch, "facts.blocklist: [mine, slow.sh, legacy]\nfact-groups.mine: [a, kernel]");
    assert_eq!(
        printed(&scratch, "a.b kernel osfamily role"),
        "a.b => \nkernel => \nosfamily => \nrole => web\n"
    );
    assert!(!scratch.has("ran"));
    assert_eq!(printed(&scratch, "--no-block kernel"), "Linux\n");
}

#[test]
fn dots_make_hashes_if_the_file_says_so() {
    let scratch = host();
    scratch.write("facts.d/more.txt", "site.rows=3\nrole.x=1");
    configure(&scratch, "global.force-dot-resolution: true");
    let ran = facter(&scratch, "a site.rows").says("role.x is left out");
    assert_eq!(ran.stdout, "a => {\n  b => \"dotted\"\n}\nsite.rows => 3\n");
}

#[test]
fn a_faulty_file_is_ignored_aloud_and_one_that_only_facter_can_read_is_refused() {
    let scratch = host();
    configure(&scratch, "facts { blocklist: [kernel }");
    let ran = facter(&scratch, "kernel").exits(0).says("facter.conf: line 2: expected");
    assert_eq!(ran.stdout, "Linux\n");
    configure(&scratch, "include \"more.conf\"");
    let ran = facter(&scratch, "kernel").exits(1).says("line 2: poppet does not support include");
    assert_eq!(ran.stdout, "");
    configure(&scratch, &" ".repeat(1 << 20));
    facter(&scratch, "kernel").exits(1).says("more than 1 MiB");
}

#[test]
fn it_is_a_subcommand_too() {
    let output = Command::new(env!("CARGO_BIN_EXE_poppet")).args(["facter", "-v"]).output();
    assert_eq!(Ran::from(output.unwrap()).exits(0).stdout, "4.10.0\n");
}

/// The entries are those of Puppet's own packages and of Red Hat's.
#[test]
fn ruby_is_described_without_being_started() {
    let scratch = Scratch::new();
    let entries = [
        r#"CONFIG["prefix"] = (TOPDIR || DESTDIR + "/elsewhere")"#,
        r#"CONFIG["ruby_install_name"] = "$(RUBY_BASE_NAME)""#,
        r#"CONFIG["sitelibdir"] = "$(sitedir)/$(ruby_version)""#,
        r#"CONFIG["sitedir"] = "$(prefix)/lib/$(RUBY_BASE_NAME)/site_ruby""#,
        r#"CONFIG["ruby_version"] = "3.2.0""#,
        r#"CONFIG["arch"] = "x86_64-linux""#,
        r#"CONFIG["RUBY_BASE_NAME"] = "ruby""#,
        r#"CONFIG["RUBY_PROGRAM_VERSION"] = "3.2.5""#,
    ];
    for (prefix, directory) in [("own", "lib/ruby/3.2.0/x86_64-linux"), ("red", "lib64/ruby")] {
        scratch.executable(&format!("{prefix}/bin/ruby"), "touch started");
        scratch.write(&format!("{prefix}/{directory}/rbconfig.rb"), entries.join("\n"));
        let ruby = scratch.path(&format!("{prefix}/bin/ruby"));
        let ran = scratch.run(&["facts", "show", "ruby", "rubyversion", "--ruby", &ruby]).exits(0);
        let sitedir = scratch.path(&format!("{prefix}/lib/ruby/site_ruby/3.2.0"));
        let ruby = json!({"platform": "x86_64-linux", "sitedir": sitedir, "version": "3.2.5"});
        let facts: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!(facts, json!({"ruby": ruby, "rubyversion": "3.2.5"}));
    }
    assert!(!scratch.has("started"));
}

#[test]
fn augparse_is_asked_only_if_its_library_does_not_tell() {
    let scratch = host();
    scratch.program("augparse", "touch started; echo 'augparse 1.2.3 <http://augeas.net/>' >&2");
    assert_eq!(printed(&scratch, "role"), "web\n");
    assert!(!scratch.has("started"));
    assert_eq!(printed(&scratch, "augeas.version"), "1.2.3\n");
    // Across two of the pieces that it is read in.
    scratch.write("lib/libaugeas.so.0", "x".repeat(16_365) + "/augeas/version\x001.14.1\0");
    assert_eq!(printed(&scratch, "augeasversion"), "1.14.1\n");
}
