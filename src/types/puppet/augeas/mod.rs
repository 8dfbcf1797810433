//! `augeas`: edits to configuration files, through the host's augtool.
//!
//! | File | Job |
//! |---|---|
//! | `words`, `change`, `condition`, `list` | the module's language, in `changes` and `onlyif` |
//! | `edit`, `diff`, `fault` | one pass over a resource, and what it has to tell |
//! | `scope`, `session` | which files it needs, and the augtool that a run shares |
//! | `augtool`, `printed` | text to augtool and back |

mod augtool;
mod change;
mod condition;
mod diff;
mod edit;
mod fault;
mod list;
mod printed;
mod scope;
mod session;
mod words;

use std::path::PathBuf;

use augtool::Options;
use change::Change;
use condition::Condition;
use edit::{Edit, Pass};
use scope::Transform;

use crate::base::error::{Error, ErrorKind, Result, error, fail};
use crate::resource::{Attribute, Claim, Context, Declaration, Property, Resource, Type};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "Edits configuration files as trees, with Augeas. It needs the host's augtool, which the \
          same run may install. Without that, the resource goes to Ruby's Augeas binding if the \
          host has one.\n\n\
          The lenses in the modules' lib/augeas/lenses are synced and found.",
    module: releases::AUGEAS,
    attributes: &[
        Attribute::parameter("name", "A name; by default, the title."),
        Attribute::parameter(
            "changes",
            "An array of commands, or a string with one on each line: set PATH VALUE, setm PATH \
             SUB VALUE, rm or remove PATH, clear PATH, clearm PATH SUB, touch PATH, ins or insert \
             LABEL before|after PATH, mv or move PATH PATH, rename PATH LABEL, defvar NAME PATH, \
             defnode NAME PATH VALUE.",
        ),
        Attribute::parameter(
            "onlyif",
            "A condition: get PATH, then ==, !=, <, <=, >, >= or =~, then a string; match PATH \
             size, then a comparison with a number; or match PATH or values PATH, then include or \
             not_include and a string, or == or != and an array.",
        ),
        Attribute::parameter(
            "context",
            "What comes before each relative path. With incl, the default is that file's node.",
        ),
        Attribute::parameter("incl", "The only file to load, or a pattern. It needs lens."),
        Attribute::parameter("lens", "The lens for incl, such as Hosts.lns."),
        Attribute::parameter("root", "The directory below which the files are. Default: /."),
        Attribute::parameter(
            "load_path",
            "More directories of lenses, as an array or with colons.",
        ),
        Attribute::parameter("type_check", "Whether Augeas checks the lenses. Default: false."),
        Attribute::parameter(
            "force",
            "Whether it counts as a change whenever onlyif holds, even if no file changes.",
        ),
        Attribute::parameter(
            "show_diff",
            "Whether changes are logged when the show_diff setting is on. Default: true.",
        ),
        Attribute::property("returns", "What its events are about. Do not set it."),
    ],
    providers: &[("augeas", "Drives augtool.")],
    differences: &[
        "A path into a file that its lens cannot parse fails the resource with Augeas's line and \
         reason, as does a lens that is missing. Ruby takes such a file for an empty one, and \
         fails only if it comes to save it.",
        "A set or clearm that Augeas refuses, a get of several nodes, words after a command's last \
         argument and a path into no loaded file are passed over as in Ruby, but with a warning.",
        "force works. Ruby fails with it.",
        "Removing a file's node deletes the file, but not under noop. Ruby deletes it even then, \
         and fails. An rm with no path never deletes a file.",
        "Characters past ASCII are compared and split as any others are. Ruby finds no such \
         value equal to the one in onlyif.",
        "Sensitive changes have no diff, and no .augnew file is ever written.",
    ],
    observes_by_running: true,
    ..Type::new("augeas", parse)
};

const NEEDS_TO_RUN: Value = Value::symbol("need_to_run");
const REMEDY: &str = "install the package augeas-tools (augeas on Red Hat, SUSE and Alpine)";
const PACKAGES: [&str; 2] = ["augeas-tools", "augeas"];

struct Augeas {
    /// As in Puppet, a mistake in these two fails the resource at its turn.
    changes: Result<Vec<Change>>,
    condition: Result<Option<Condition>>,
    /// Empty, or with a slash at its end.
    context: String,
    /// From `incl` and `lens`.
    own_transform: Option<Transform>,
    options: Options,
    is_forced: bool,
    shows_diff: bool,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let mut context = declaration.text("context")?.unwrap_or_default();
    let own_transform = match (declaration.text("incl")?, declaration.text("lens")?) {
        (Some(incl), Some(lens)) => {
            if context.is_empty() {
                context = format!("/files{incl}");
            }
            Some(Transform { name: "Xfm".into(), lens, incl: vec![incl], excl: Vec::new() })
        }
        (None, None) => None,
        _ => fail!("You must specify both the lens and incl parameters, or neither."),
    };
    if !context.is_empty() && !context.ends_with('/') {
        context.push('/');
    }
    if declaration.leniently("returns", Declaration::integer::<i64>)?.is_some_and(|it| it != 0) {
        return Err(declaration.unsupported("returns"));
    }

    let mut changes = change::parse(&commands(declaration, "changes")?, &context)
        .map_err(|cause| discreetly(declaration, "changes", cause));
    if !declaration.has("changes") {
        changes = Err(error!("changes is a required attribute"));
    }
    let condition = match condition::parse(&commands(declaration, "onlyif")?, &context)
        .map_err(|cause| discreetly(declaration, "onlyif", cause))
    {
        Err(lack) if lack.kind() == ErrorKind::Unsupported => return Err(lack),
        condition => condition,
    };

    for change in changes.iter().flatten() {
        augtool::require_manageable(change.text.as_bytes())?;
    }
    if let Ok(Some(condition)) = &condition {
        augtool::require_manageable(condition.path.as_bytes())?;
    }

    let load_path = declaration.list("load_path")?.join(":");
    let options = Options {
        root: declaration.text("root")?.unwrap_or_else(|| "/".into()),
        load_path: load_path.split(':').filter(|it| !it.is_empty()).map(PathBuf::from).collect(),
        checks_types: declaration.choice("type_check", &[("true", true), ("false", false)])?
            == Some(true),
    };
    Ok(Box::new(Augeas {
        changes,
        condition,
        context,
        own_transform,
        options,
        is_forced: declaration.is_switched_on("force"),
        shows_diff: declaration.flag_in_any_case("show_diff")?.unwrap_or(true),
    }))
}

/// A string has a command on each line. An array has one in each item, whatever is in it.
fn commands(declaration: &Declaration, name: &str) -> Result<Vec<String>> {
    if let Some(text) = declaration.get(name).as_str() {
        return Ok(text.split('\n').map(Into::into).collect());
    }
    let items = declaration.get(name).flattened().into_iter().filter(|item| !item.is_undef());
    let text = |item: &Value| item.as_str().map(Into::into);
    items.map(|item| text(item).ok_or_else(|| declaration.unsupported(name))).collect()
}

fn discreetly(declaration: &Declaration, name: &str, cause: Error) -> Error {
    if !declaration.is_sensitive(name) {
        return cause;
    }
    cause.reworded(|_| format!("Could not understand {name}: [redacted]"))
}

impl Augeas {
    fn edit(&self, cx: &Context, pass: Pass, condition: Option<&Condition>) -> Result<bool> {
        let changes = self.changes.as_deref().map_err(Error::clone);
        Edit { cx, resource: self, pass, condition, changes }.run()
    }
}

impl Resource for Augeas {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        let root = &self.options.root;
        let mut files: Vec<PathBuf> = Vec::new();
        for change in self.changes.iter().flatten() {
            let file = scope::file_of(root, &change.path);
            files.extend(file.filter(|file| !files.contains(file)));
        }
        files.into_iter().map(Claim::on_content).collect()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        if augtool::program().is_some() {
            return Ok(Some("augeas"));
        }
        // Ruby gets the resource for good, so only if it can apply it now. Otherwise the resource
        // waits, since the run may yet install augtool.
        let lack = Error::unsupported(format_args!("augeas without augtool; {REMEDY}"));
        let is_worth_waiting = match cx.catalog.types().understudy(TYPE.name, lack.clone()) {
            Ok(ruby) => ruby.parse(cx.declaration, cx.catalog)?.choose_provider(cx).is_err(),
            Err(_) => PACKAGES.iter().any(|name| cx.catalog.find("package", name).is_some()),
        };
        Err(if is_worth_waiting { error!("augtool is not installed; {REMEDY}") } else { lack })
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let condition = self.condition.as_ref().map_err(Error::clone)?;
        let is_due = self.edit(cx, Pass::Trial, condition.as_ref())?;
        Ok(vec![Property::new("returns", if is_due { NEEDS_TO_RUN } else { 0i64.into() }, 0i64)])
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        self.edit(cx, Pass::Save, None).map(drop)
    }

    fn describe_change(&self, _: &Context, _: &Property) -> Option<String> {
        Some("executed successfully".into())
    }
}
