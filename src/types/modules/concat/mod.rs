//! `concat_file` and `concat_fragment`, from puppetlabs-concat.
//!
//! Neither changes the host. A concat_file makes a `file` resource before the run, so that others
//! can be related to it, and gives it its content at its own turn. A fragment is only read.

mod data;
mod intact;
mod links;

use std::path::Path;

use data::{Format, Piece, Rules};
use intact::Recipe;

use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::{Attribute, Claim, Context, Declaration, Generated, Resource, Type};
use crate::sys::{LINE_END, files};
use crate::types::shared::download::{Access, Download};
use crate::types::shared::parameters::{absolute, refuse_attributes, wants_present};
use crate::types::shared::paths::normalized;
use crate::types::shared::releases;
use crate::value::Value;

/// The attributes and metaparameters that the `file` resource gets as they are.
const PASSED_TO_FILE: [&str; 14] = [
    "owner",
    "group",
    "mode",
    "backup",
    "replace",
    "show_diff",
    "validate_cmd",
    "selinux_ignore_defaults",
    "selrange",
    "selrole",
    "seltype",
    "seluser",
    "alias",
    "audit",
];

const AS_FOR_FILE: &str = "As for file.";

pub static FILE: Type = Type {
    module: releases::CONCAT,
    doc: "Joins the fragments that name its path, its title or its tag, \
          and manages the result through a file resource. If the catalog has that file already, \
          only its content is set.",
    attributes: &[
        Attribute::property("ensure", "present (the default) or absent."),
        Attribute::parameter("path", "The file; by default, the title."),
        Attribute::parameter("order", "How fragments are sorted: numeric (the default) or alpha."),
        Attribute::parameter(
            "ensure_newline",
            "Whether to end each fragment with a newline. Default: false.",
        ),
        Attribute::parameter(
            "format",
            "plain (the default) joins text. yaml, json and json-pretty merge data. json-array \
             and json-array-pretty make a list of it.",
        ),
        Attribute::parameter(
            "force",
            "Whether the first value wins when merged data disagree. Default: false.",
        ),
        Attribute::parameter(
            "create_empty_file",
            "If false, a file with no content is removed. Default: true.",
        ),
        Attribute::parameter("owner", AS_FOR_FILE),
        Attribute::parameter("group", AS_FOR_FILE),
        Attribute::parameter("mode", AS_FOR_FILE),
        Attribute::parameter("backup", AS_FOR_FILE),
        Attribute::parameter("replace", AS_FOR_FILE),
        Attribute::parameter("show_diff", AS_FOR_FILE),
        Attribute::parameter("validate_cmd", AS_FOR_FILE),
        Attribute::parameter("selinux_ignore_defaults", AS_FOR_FILE),
        Attribute::parameter("selrange", AS_FOR_FILE),
        Attribute::parameter("selrole", AS_FOR_FILE),
        Attribute::parameter("seltype", AS_FOR_FILE),
        Attribute::parameter("seluser", AS_FOR_FILE),
    ],
    differences: &[
        "If a fragment cannot be fetched or merged, the resource fails and its file is skipped. \
         Ruby goes on, and makes an empty file if there was none.",
        "In numeric order, numbers come before words. Ruby cannot sort a mixture.",
        "A JSON fragment with comments in it fails, and so does data with an integer of more than \
         64 bits.",
    ],
    identity: |declaration| Some(declaration.namevar("path")),
    inseparable: &["concat_file", "concat_fragment"],
    needs_early: |_, name| matches!(name, "name" | "path" | "ensure" | "tag"),
    ..Type::new("concat_file", parse_file)
};

pub static FRAGMENT: Type = Type {
    module: releases::CONCAT,
    doc: "A piece of the concat_file that target or tag names. If its \
          content or source is Sensitive, so is the whole file's content.",
    attributes: &[
        Attribute::parameter("target", "The path or title of a concat_file."),
        Attribute::parameter("content", "The text."),
        Attribute::parameter(
            "source",
            "A URL or path to take it from. Of several, the first that exists is used.",
        ),
        Attribute::parameter(
            "order",
            "Its place. Fragments with the same order are sorted by name. Default: 10.",
        ),
    ],
    inseparable: &["concat_file", "concat_fragment"],
    ..Type::new("concat_fragment", parse_fragment)
};

struct ConcatFile {
    path: String,
    is_wanted: bool,
    order: Order,
    ends_lines: bool,
    format: Format,
    force: bool,
    keeps_empty: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Alpha,
    Numeric,
}

struct Fragment;

fn parse_file(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    if !files::HAS_OWNERS {
        refuse_attributes(declaration, &["owner", "group"], "Windows")?;
    }
    let orders = [("alpha", Order::Alpha), ("numeric", Order::Numeric)];
    let path = declaration.namevar("path");
    // The module takes a path of Windows on any system.
    if matches!(path.as_bytes(), [_, b':', b'/' | b'\\', ..]) && !Path::new(&path).is_absolute() {
        return Err(declaration.harmful("path", format_args!("'{path}' is not a full path here")));
    }
    Ok(Box::new(ConcatFile {
        path: absolute(declaration, "path", path)?,
        is_wanted: wants_present(declaration)?,
        order: declaration.choice("order", &orders)?.unwrap_or(Order::Numeric),
        ends_lines: declaration.flag("ensure_newline")?.unwrap_or(false),
        format: declaration
            .leniently("format", |it, name| it.choice(name, &Format::NAMES))?
            .unwrap_or(Format::Plain),
        force: declaration.flag("force")?.unwrap_or(false),
        keeps_empty: declaration.flag("create_empty_file")?.unwrap_or(true),
    }))
}

fn parse_fragment(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    if declaration.text("target")?.is_none() && !declaration.has("tag") {
        fail!("No 'target' or 'tag' set");
    }
    if declaration.has("content") == declaration.has("source") {
        fail!("Set either 'source' or 'content'");
    }
    if declaration.has("content") && declaration.get("content").as_bytes().is_none() {
        return Err(declaration.invalid("content", "Content must be a String"));
    }
    if declaration.text("order")?.is_some_and(|order| order.contains(['/', ':', '\n'])) {
        return Err(declaration.invalid("order", "Order cannot contain '/', ':', or a newline"));
    }
    declaration.list("source")?;
    Ok(Box::new(Fragment))
}

/// An order or a name, as it sorts.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Number { length: usize, digits: String },
    Word(String),
}

impl Order {
    fn rank(self, text: &str) -> Rank {
        let is_number = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
        if self == Self::Alpha || !is_number {
            return Rank::Word(text.into());
        }
        let digits = text.trim_start_matches('0');
        Rank::Number { length: digits.len(), digits: digits.into() }
    }

    /// Puppet joins the two and parts them again, so underscores in an order can end it early.
    fn place(self, order: &str, name: &str) -> [Rank; 2] {
        let separator = match self {
            Self::Alpha => "__",
            Self::Numeric => "___",
        };
        let joined = format!("{order}___{name}");
        let (order, name) = joined.split_once(separator).unwrap_or((order, name));
        [self.rank(order), self.rank(name)]
    }
}

impl ConcatFile {
    fn text_of(&self, cx: &Context, fragment: &Declaration) -> Result<Vec<u8>> {
        let mut text = match fragment.get("content").as_bytes() {
            Some(content) => content.to_vec(),
            None => {
                fetch(cx, fragment).map_err(|cause| cause.reworded(|it| fragment.redact(it)))?
            }
        };
        if self.ends_lines && !text.ends_with(b"\n") {
            text.extend(LINE_END);
        }
        Ok(text)
    }

    fn content(&self, cx: &Context) -> Result<Value> {
        let mut is_sensitive = false;
        let (mut placed, mut recipe, mut lack) = (Vec::new(), Recipe::of(cx.declaration), None);
        let ids = links::fragments(cx)?;
        let is_remembered =
            cx.host.files.store().is_some() && ids.iter().any(|id| cx.catalog[*id].has("source"));
        for id in ids {
            let (fragment, reference) = (cx.resolved(id)?, &*cx.catalog[id].reference);
            is_sensitive |= fragment.is_sensitive("content") || fragment.is_sensitive("source");
            let order = fragment.text("order")?.unwrap_or_else(|| "10".into());
            let text = match self.text_of(cx, &fragment).doing(|| reference) {
                Err(cause) if is_remembered && cause.is_unanswered() => {
                    lack.get_or_insert(cause);
                    Vec::new()
                }
                text => text?,
            };
            if is_remembered {
                recipe.add(cx, &fragment, &text);
            }
            let place = self.order.place(&order, &fragment.namevar("name"));
            placed.push((place, Piece { reference, text }));
        }
        placed.sort_by(|(one, _), (other, _)| one.cmp(other));
        let pieces = placed.into_iter().map(|(_, piece)| piece).collect();
        let rules = Rules { force: self.force, is_sensitive };
        let content = Value::from_bytes(match lack {
            Some(cause) => recipe.intact(cx, &self.path, cause)?,
            None => {
                let joined = self.format.join(pieces, rules)?;
                recipe.note(cx, &self.path, &joined);
                joined
            }
        });
        Ok(if is_sensitive { Value::Sensitive(Box::new(content)) } else { content })
    }
}

/// The content of the first source that exists.
fn fetch(cx: &Context, fragment: &Declaration) -> Result<Vec<u8>> {
    let sources = fragment.list("source")?;
    for (at, text) in sources.iter().enumerate() {
        let source = Download::parse(text, fragment.is_sensitive("source"))?;
        // The last one's absence is an error anyway, so no request is spent on it.
        if at + 1 == sources.len() || source.may_exist(cx)? {
            return source.read(cx, &Access::default());
        }
    }
    fail!("its list of sources is empty")
}

impl Resource for ConcatFile {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        vec![Claim { follows: false, ..Claim::on_content(normalized(self.path.as_ref())) }]
    }

    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", if self.is_wanted { "file" } else { "absent" });
        for name in PASSED_TO_FILE {
            file.set(name, cx.declaration.get(name).clone());
        }
        file.sensitive.clone_from(&cx.declaration.sensitive);
        Ok(vec![file])
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        let mut file = Declaration::new("file", &self.path);
        if self.is_wanted {
            file.set("content", self.content(cx)?);
            if !self.keeps_empty && file.get("content").as_bytes().is_some_and(<[u8]>::is_empty) {
                file.set("ensure", "absent".into());
            }
        }
        Ok(vec![Generated { declaration: file, resource: None, after: None }])
    }
}

impl Resource for Fragment {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        if !links::has_file(cx) {
            let attribute = if cx.declaration.has("target") { "target" } else { "tag" };
            let link = cx.declaration.get(attribute);
            cx.log(
                Level::Warning,
                format_args!("No Concat_file has the path, title or tag '{link}'"),
            );
        }
        Ok(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::resource::METAPARAMETERS;

    #[test]
    fn the_manual_says_as_for_file_of_just_what_is_passed_to_it() {
        let described = FILE.attributes.iter().filter(|it| it.doc == AS_FOR_FILE).map(|it| it.name);
        let passed = PASSED_TO_FILE.into_iter().filter(|name| !METAPARAMETERS.contains(name));
        assert_eq!(described.collect::<Vec<_>>(), passed.collect::<Vec<_>>());
    }
}
