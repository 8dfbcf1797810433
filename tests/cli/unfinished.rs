//! Work of several steps that fails or is killed.

use crate::modules::{apply_with_stand_in, converge, repository, sh, with_origin};
use crate::support::*;

/// Ends the run as a power loss would, from a tool that it has started.
const KILL_RUN: &str = "kill -9 $PPID; exit 1";

/// Applies with a tool that runs `script` when its arguments fit `pattern`. There, `real` is the
/// tool itself.
fn sabotaged(scratch: &Scratch, tool: &str, pattern: &str, script: &str, with: &[Value]) -> Ran {
    let real = sh(scratch, &format!("command -v {tool}"));
    let wrapper = format!(
        "real() {{ {} \"$@\"; }}; case \"$*\" in {pattern}) {script};; *) real \"$@\";; esac",
        real.trim()
    );
    apply_with_stand_in(scratch, tool, &wrapper, with)
}

fn packed(scratch: &Scratch, name: &str, creates: Value) -> [Value; 1] {
    let parameters = json!({
        "source": scratch.path(name), "extract": true, "extract_path": scratch.path("into"),
        "cleanup": !creates.is_null(), "creates": creates,
    });
    [resource("Archive", &scratch.path(&format!("copy-{name}")), parameters)]
}

#[test]
fn an_extraction_that_fails_or_is_killed_is_done_again() {
    for (ending, code) in [("exit 2", 4), (KILL_RUN, 1)] {
        for has_creates in [true, false] {
            let scratch = Scratch::new();
            sh(&scratch, "mkdir app into; echo whole >app/f; tar cf a.tar app");
            let creates = json!(has_creates.then(|| scratch.path("into/app")));
            let resources = packed(&scratch, "a.tar", creates);
            let half = format!("mkdir app; {ending}");
            sabotaged(&scratch, "tar", "xf*", &half, &resources).exits(code);
            converge(&scratch, &resources);
            assert_eq!(scratch.read("into/app/f"), "whole\n");
        }
    }
}

#[test]
fn a_marker_without_a_version_still_counts() {
    let scratch = Scratch::new();
    sh(&scratch, "mkdir -p app into/app vardir/state; echo whole >app/f; tar cf a.tar app");
    let resources = packed(&scratch, "a.tar", scratch.path("into/app").into());
    scratch.apply(&resources, &[]).exits(0);
    let path = scratch.path("copy-a.tar");
    let digest = sh(&scratch, &format!("printf %s {path} | sha256sum"));
    scratch.write(&format!("vardir/state/extracting-{}", &digest[..32]), path);
    converge(&scratch, &resources);
    assert_eq!(scratch.read("into/app/f"), "whole\n");
}

#[test]
fn a_stream_that_ends_between_two_members_is_not_a_whole_archive() {
    let scratch = Scratch::new();
    sh(&scratch, "mkdir into; echo 1 >f; echo 2 >g; tar cf a.tar.xz f g");
    let resources = packed(&scratch, "a.tar.xz", Value::Null);
    let damaged = r#"head -c 1024 "$2"; echo Unexpected end of input >&2; exit 1"#;
    apply_with_stand_in(&scratch, "unxz", damaged, &resources).exits(4).says("Unexpected end");
    assert!(!scratch.has("into/f"));
}

#[test]
fn a_clone_that_is_killed_at_any_step_is_finished() {
    let no_objects = r#"for path; do :; done; real init -q $bare "$path"
        real -C "$path" remote add origin "${path%/*}/origin""#;
    for (ensure, pattern, script) in [
        ("present", "clone*", no_objects),
        ("bare", "clone*", &format!("bare=--bare; {no_objects}")),
        ("present", "clone*", r#"real "$@""#),
        ("bare", "clone*", r#"real "$@""#),
        ("present", "checkout*", "echo half >f; touch .git/index.lock"),
    ] {
        let scratch = with_origin();
        let resources = repository(&scratch, json!({"ensure": ensure}));
        sabotaged(&scratch, "git", pattern, &format!("{script}; {KILL_RUN}"), &resources).exits(1);
        scratch.apply(&resources, &["--noop"]).exits(0).says("(noop)");
        converge(&scratch, &resources);
        let read = if ensure == "bare" { "git -C copy show HEAD:f" } else { "cat copy/f" };
        assert_eq!(sh(&scratch, read), "1\n", "{ensure}: {script}");
    }
}

#[test]
fn a_repository_that_someone_has_made_since_is_not_taken_for_half_a_clone() {
    let scratch = with_origin();
    let resources = repository(&scratch, json!({"ensure": "present"}));
    sabotaged(&scratch, "git", "clone*", KILL_RUN, &resources).exits(1);
    sh(
        &scratch,
        "git clone -q $PWD/origin copy; cd copy; git commit -qm mine --allow-empty; echo 2 >f",
    );
    converge(&scratch, &resources);
    assert_eq!(sh(&scratch, "cd copy; git log -1 --format=%s; cat f"), "mine\n2\n");
}

#[test]
fn submodules_that_failed_are_tried_until_they_are_there() {
    let scratch = with_origin();
    scratch.write(".gitconfig", "[protocol \"file\"]\nallow = always\n");
    sh(
        &scratch,
        "git clone -q origin part; cd origin
         git -c protocol.file.allow=always submodule -q add ../part; git commit -qm 2
         mv ../part ../away",
    );
    let resources = repository(&scratch, json!({"ensure": "present"}));
    let apply = || -> Ran {
        let mut command = scratch.apply_command(&resources, &[]);
        command.env("GIT_CONFIG_GLOBAL", scratch.path(".gitconfig")).output().unwrap().into()
    };
    apply().exits(4);
    scratch.write("copy/g", "mine");
    apply().exits(4).says("change from 'unfinished' to 'finished' failed");
    sh(&scratch, "mv away part");
    apply().exits(2);
    apply().exits(0);
    assert_eq!([scratch.read("copy/part/f"), scratch.read("copy/g")], ["1\n", "mine"]);
}

#[test]
fn edits_that_a_killed_run_had_stashed_come_back() {
    let scratch = with_origin();
    let resources = repository(&scratch, json!({"ensure": "latest", "keep_local_changes": true}));
    converge(&scratch, &resources);
    sh(&scratch, "echo mine >copy/g; cd origin; echo 2 >f; git commit -qam 2");
    sabotaged(&scratch, "git", "reset*", &format!("echo half >f; {KILL_RUN}"), &resources).exits(1);
    converge(&scratch, &resources);
    assert_eq!(sh(&scratch, "cd copy; cat f g; git show stash:f"), "2\nmine\nhalf\n");
}

#[test]
fn half_a_conversion_is_finished_or_refused() {
    let scratch = with_origin();
    converge(&scratch, &repository(&scratch, json!({"ensure": "present"})));
    let bare = repository(&scratch, json!({"ensure": "bare"}));
    sabotaged(&scratch, "git", "*core.bare*", KILL_RUN, &bare).exits(1);
    sh(&scratch, "mv copy copy.poppet-converting");
    scratch.apply(&bare, &[]).exits(4).says("is now in").says("copy.poppet-converting");
    sh(&scratch, "mv copy.poppet-converting copy");
    converge(&scratch, &bare);
    assert_eq!(sh(&scratch, "git -C copy config core.bare"), "true\n");
}

#[test]
fn half_a_removal_is_finished() {
    let scratch = with_origin();
    scratch.write("copy.poppet-removing/left", "");
    converge(&scratch, &repository(&scratch, json!({"ensure": "absent"})));
    assert!(!scratch.has("copy.poppet-removing"));
}

#[test]
fn half_a_removal_spares_what_has_been_made_in_its_place() {
    let scratch = with_origin();
    scratch.write("copy.poppet-removing/left", "");
    scratch.write("copy/notes", "mine");
    converge(&scratch, &repository(&scratch, json!({"ensure": "absent"})));
    assert_eq!(scratch.read("copy/notes"), "mine");
}

#[test]
fn a_checkout_that_someone_has_put_right_keeps_their_edits() {
    for (keeps, by_hand) in
        [(false, "git reset -q --hard origin/main; echo mine >g"), (true, "git stash pop -q")]
    {
        let scratch = with_origin();
        let parameters = json!({"ensure": "latest", "keep_local_changes": keeps});
        let resources = repository(&scratch, parameters);
        converge(&scratch, &resources);
        sh(&scratch, "cd copy; echo old >g; git stash -q; echo mine >g");
        sh(&scratch, "cd origin; echo 2 >f; git commit -qam 2");
        sabotaged(&scratch, "git", "reset*", KILL_RUN, &resources).exits(1);
        sh(&scratch, &format!("cd copy; {by_hand}"));
        converge(&scratch, &resources);
        let found = sh(&scratch, "cd copy; cat f g; git stash list | wc -l");
        assert_eq!(found, "2\nmine\n1\n", "{keeps}");
    }
}

#[test]
fn edits_to_half_a_checkout_are_put_in_the_stash() {
    let scratch = with_origin();
    let resources = repository(&scratch, json!({"ensure": "present"}));
    sabotaged(&scratch, "git", "checkout*", KILL_RUN, &resources).exits(1);
    scratch.write("copy/g", "mine\n");
    converge(&scratch, &resources).says("'git stash list'");
    assert_eq!(sh(&scratch, "cd copy; cat f g; git show stash:g"), "1\n1\nmine\n");
}

#[test]
fn a_repository_with_no_index_is_not_always_half_a_clone() {
    let scratch = with_origin();
    let resources = repository(&scratch, json!({"ensure": "present"}));
    sabotaged(&scratch, "git", "clone*", KILL_RUN, &resources).exits(1);
    sh(&scratch, "git -C origin worktree add -q ../copy");
    scratch.apply(&resources, &[]).exits(4).says("linked worktree");
    sh(&scratch, "rm -r copy; git clone -qn $PWD/origin copy; git -C copy branch mine");
    converge(&scratch, &resources);
    assert_eq!(sh(&scratch, "cd copy; git branch --list mine; cat f"), "  mine\n1\n");
}

#[test]
fn half_a_submodule_is_checked_out_and_a_whole_one_keeps_its_edits() {
    let scratch = with_origin();
    sh(
        &scratch,
        "git clone -q origin part; cd origin
         for name in a b; do git -c protocol.file.allow=always submodule -q add ../part $name; done
         git commit -qm 2",
    );
    let resources = repository(&scratch, json!({"ensure": "present"}));
    let half = r#"real -c protocol.file.allow=always "$@"; rm b/f .git/modules/b/index; exit 1"#;
    sabotaged(&scratch, "git", "submodule*", half, &resources).exits(4);
    scratch.write("copy/a/f", "mine");
    converge(&scratch, &resources);
    assert_eq!([scratch.read("copy/a/f"), scratch.read("copy/b/f")], ["mine", "1\n"]);
}

#[test]
fn what_someone_installs_after_an_extraction_made_nothing_is_theirs() {
    let scratch = Scratch::new();
    sh(&scratch, "mkdir app into; echo whole >app/f; tar cf a.tar app");
    let resources = packed(&scratch, "a.tar", scratch.path("into/app").into());
    sabotaged(&scratch, "tar", "xf*", "exit 2", &resources).exits(4);
    scratch.write("into/app/f", "mine");
    scratch.apply(&resources, &[]).exits(0);
    assert_eq!(scratch.read("into/app/f"), "mine");
}
