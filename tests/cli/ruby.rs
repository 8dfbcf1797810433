//! A Ruby that will not do. What a working one does is tested in the lab.

use crate::support::{Scratch, json, resource};

#[test]
fn a_broken_ruby_is_tried_once_and_fails_only_what_needs_it() {
    let scripts = [
        ("echo cannot load json >&2; exit 3", "it returned 3, and said: cannot load json"),
        ("echo Segmentation fault; exec cat", "gave an answer that cannot be read"),
        ("exec >&-; exec sleep 999", "Ruby closed its output"),
        (r#"echo '{"reply": {"error": "it lacks puppet"}}'"#, "cannot be used: it lacks puppet"),
    ];
    for (script, cause) in scripts {
        let scratch = Scratch::new();
        scratch.stand_in("ruby", script);
        let deferred = json!({"__ptype": "Deferred", "name": "vault"});
        let resources = [
            resource("Widget", "a", json!({})),
            resource("Package", "b", json!({"provider": "gem"})),
            resource("Notify", "c", json!({"message": deferred})),
            resource("File", &scratch.path("made"), json!({"content": ""})),
        ];
        scratch
            .apply(&resources, &["--ruby", &scratch.path("bin/ruby")])
            .exits(6)
            .says(cause)
            .says("does not support the resource type 'widget'")
            .says("does not support the provider 'gem' of package")
            .says("does not support the Deferred function 'vault'");
        assert!(scratch.has("made"));
        assert_eq!(scratch.read("calls").lines().count(), 1);
    }
}

#[test]
fn built_in_types_start_no_ruby() {
    let scratch = Scratch::new();
    scratch.stand_in("ruby", "");
    let notify = resource("Notify", "a", json!({}));
    scratch.apply(&[notify], &["--ruby", &scratch.path("bin/ruby")]).exits(2);
    assert!(!scratch.has("calls"));
}

#[test]
fn a_type_that_is_given_to_ruby_is_never_applied_without_it() {
    let scratch = Scratch::new();
    let file = [resource("Concat_file", &scratch.path("a"), json!({}))];
    let with = |types| scratch.apply(&file, &["--ruby_types", types]);
    with("concat_file").exits(4).says("while it is in ruby_types");
    with("Concat_fragment").exits(4).says("does not support the resource type 'concat_file'");
    with("concat_fil").exits(1).says("did you mean 'concat_file'?");
    with("schedule").exits(1).says("cannot go to Ruby");
    assert!(!scratch.has("a"));
    scratch.apply(&file, &["--ruby", "ruby"]).exits(1).says("expected auto, none or the full path");
}
