//! Deferred values that poppet has the functions for, and that would still go wrong in a run.

use super::findings::{Findings, Obstacle};
use crate::base::error::ErrorKind;
use crate::catalog::Declaration;
use crate::deferred::{self, reads_files};
use crate::resource::Host;
use crate::value::{Deferred, Value};

/// A resource may be invalid without these, so they get a text that is also a path and a command.
const NEEDED: [&str; 5] = ["command", "content", "key", "line", "source"];
const STAND_IN: &str = "/poppet/check/withheld";
const REMEDY: &str = "set preprocess_deferred to false";

/// Puts in the result of each value that the built-in functions can give now, so that it is
/// reviewed like any other. Those functions only read.
pub(super) fn try_out(
    host: &Host,
    is_early: bool,
    declarations: &mut [Declaration],
    findings: &mut Findings,
) {
    let manner = deferred::Manner::new(host.settings, is_early);
    for declaration in declarations.iter_mut().filter(|it| it.has_deferred()) {
        if declaration.parameters.iter().any(|(_, value)| !deferred::lacks(value).is_empty()) {
            continue;
        }
        let mut resolved = declaration.clone();
        let is_known = findings.has_hazard(declaration);
        match deferred::resolve_chosen(
            &mut resolved,
            &|_| true,
            &|| host.facts.facts(),
            manner,
            None,
        ) {
            Ok(()) => {
                crate::log::conceal(resolved.certain_secrets());
                *declaration = resolved;
            }
            Err(lack) if lack.kind() == ErrorKind::Unsupported => {
                let mut values = declaration.parameters.iter().filter(|(_, it)| it.has_deferred());
                if !values.all(|(_, it)| host.evaluator.is_some_and(|ruby| ruby.can_resolve(it))) {
                    findings.unsupported.push(Obstacle::at(declaration, lack.to_string()));
                }
            }
            // By its turn, the run may have made what it reads.
            Err(_) if !is_early && calls(declaration).into_iter().any(reads_files) => {
                let reference = &declaration.reference;
                findings.note(format!("{reference}, whose Deferred value cannot be had yet"));
            }
            Err(_) if is_known => {}
            Err(cause) => {
                let effect = if is_early && !cause.is_confined() {
                    "the whole run would fail"
                } else {
                    "it would fail"
                };
                findings.hazards.push(Obstacle::at(declaration, format!("{effect}: {cause}")));
            }
        }
    }
}

/// A parameter's value for the comparison under noop; undef to leave it out.
pub(super) struct Edit {
    /// Of the resource, in the catalog.
    pub index: usize,
    pub name: &'static str,
    pub value: Value,
}

/// What keeps both agents from calling a function that is not built in. It may do anything, such as
/// use up a secret that can be read only once.
pub(super) fn withhold(declarations: &[Declaration]) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (index, declaration) in declarations.iter().enumerate() {
        let before = edits.len();
        for &(name, ref value) in &declaration.parameters {
            if !deferred::lacks(value).is_empty() {
                let value = NEEDED.contains(&name).then_some(STAND_IN).into();
                edits.push(Edit { index, name, value });
            }
        }
        // Its guards must not run with a part of their setting left out.
        if edits.len() > before && declaration.type_name == "exec" {
            edits.extend(["onlyif", "unless"].map(|name| Edit {
                index,
                name,
                value: Value::Undef,
            }));
        }
    }
    edits
}

/// For when values are resolved before the run: those that read what the run is to make.
pub(super) fn read_too_early(declarations: &[Declaration]) -> Vec<Obstacle> {
    let mut hazards = Vec::new();
    for declaration in declarations {
        let mut paths = Vec::new();
        for call in calls(declaration).into_iter().filter(|call| may_read(call)) {
            for argument in call.arguments.iter().flat_map(Value::flattened) {
                let argument =
                    if let Value::Sensitive(inner) = argument { inner } else { argument };
                let is_path = |text: &&str| text.len() > 1 && text.contains(['/', '\\']);
                paths.extend(argument.as_str().filter(is_path).map(String::from));
            }
            paths.extend(deferred::paths_in_template(call).unwrap_or_default());
        }
        if paths.is_empty() {
            continue;
        }
        let mut others = declarations.iter().filter(|it| it.reference != declaration.reference);
        if let Some(maker) = others.find(|it| paths.iter().any(|path| makes(it, path))) {
            let problem = format!(
                "its Deferred value is resolved before the run, and so before {} has made what it \
                 reads; {REMEDY}",
                maker.reference
            );
            hazards.push(Obstacle::at(declaration, problem));
        }
    }
    hazards
}

/// For when poppet resolves values before the run, and the Ruby agent does so at their turn.
pub(super) fn earlier_than_ruby(declarations: &[Declaration], findings: &mut Findings) {
    for declaration in declarations {
        let is_known = findings.has_hazard(declaration);
        if !is_known && calls(declaration).into_iter().any(may_read) {
            let problem = format!(
                "poppet would resolve its Deferred value before the run, and the Ruby agent does \
                 so at its turn; {REMEDY}"
            );
            findings.hazards.push(Obstacle::at(declaration, problem));
        }
    }
}

/// Nothing is known of a function that is not built in.
fn may_read(call: &Deferred) -> bool {
    let bare = Deferred { name: call.name.clone(), arguments: Vec::new() };
    let is_foreign = || !deferred::lacks(&Value::Deferred(Box::new(bare))).is_empty();
    reads_files(call) || is_foreign()
}

/// At any depth.
fn calls(declaration: &Declaration) -> Vec<&Deferred> {
    // A container's parameters have been copied to the resources that use them.
    if declaration.is_container {
        return Vec::new();
    }
    declaration.parameters.iter().flat_map(|(_, value)| value.calls()).collect()
}

/// Whether a resource may write the file at this path.
fn makes(declaration: &Declaration, path: &str) -> bool {
    let holds = |directory: &str| {
        let rest = path.strip_prefix(directory.trim_end_matches('/'));
        !directory.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let gives = |name: &str| {
        declaration.get(name).flattened().iter().any(|it| it.as_str().is_some_and(holds))
    };
    match declaration.type_name {
        _ if declaration.is_container => false,
        "exec" => {
            let is_named = |line: &str| super::agents::words(line).any(|word| word == path);
            gives("creates") || is_named(&super::agents::command_of(declaration))
        }
        "file" if declaration.has("source") && declaration.has("recurse") => {
            holds(&declaration.namevar("path"))
        }
        // One that sets only a mode or an owner leaves the content as it is.
        "file" => {
            declaration.namevar("path") == path
                && ["content", "ensure", "source", "target"].iter().any(|it| declaration.has(it))
        }
        "vcsrepo" => holds(&declaration.namevar("path")),
        _ => declaration.namevar("path") == path || gives("extract_path") || gives("target"),
    }
}
