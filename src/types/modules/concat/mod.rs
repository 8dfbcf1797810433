//! `concat_file` and `concat_fragment`, from puppetlabs-concat.

mod data;
mod json;
mod yaml;

use std::collections::HashMap;

use data::Format;

use super::archive::{Access, Source};
use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::{Attribute, Context, Declaration, Generated, Resource, Type};
use crate::types::shared::parameters::{absolute, wants_present};
use crate::value::Value;

const AS_FOR_FILE: &str = "As for file.";

pub static FILE: Type = Type {
    doc: "From puppetlabs-concat. Joins the fragments that name its path, its title or its tag, \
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
    ..Type::new("concat_file", parse_file)
};

pub static FRAGMENT: Type = Type {
    doc: "From puppetlabs-concat. A piece of the concat_file that target or tag names. If its \
          content is Sensitive, so is the whole file's.",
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
    ..Type::new("concat_fragment", parse_fragment)
};

struct ConcatFile {
    path: String,
    is_wanted: bool,
    is_numeric: bool,
    ends_lines: bool,
    format: Format,
    force: bool,
    keeps_empty: bool,
    /// The fragments' ids. They are found before the run, while no change can drop the directory.
    fragments: Option<Vec<usize>>,
}

struct Fragment;

/// What ties fragments to files.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Target(String),
    Tag(String),
}

/// For each link that a file answers to, the ids of the fragments that have it.
struct Directory(HashMap<Link, Vec<usize>>);

fn links_of_file(file: &Declaration) -> impl Iterator<Item = Link> {
    let tags =
        file.get("tag").items().iter().chain(Some(file.get("tag")).filter(|tag| !tag.is_undef()));
    let names = [file.title().to_owned(), file.namevar("path")];
    names.map(Link::Target).into_iter().chain(tags.map(|tag| Link::Tag(tag.to_string())))
}

fn links_of_fragment(fragment: &Declaration) -> impl Iterator<Item = Link> {
    let given = |name| fragment.has(name).then(|| fragment.get(name).to_string());
    given("target").map(Link::Target).into_iter().chain(given("tag").map(Link::Tag))
}

impl crate::resource::CatalogIndex for Directory {
    fn of(catalog: &crate::resource::Catalog) -> Self {
        let links = catalog.of_type(FILE.name).flat_map(links_of_file);
        let mut directory: HashMap<Link, Vec<usize>> =
            links.map(|link| (link, Vec::new())).collect();
        for (id, fragment) in
            catalog.all().iter().enumerate().filter(|(_, it)| it.type_name == FRAGMENT.name)
        {
            for link in links_of_fragment(fragment) {
                directory.entry(link).and_modify(|ids| ids.push(id));
            }
        }
        Self(directory)
    }
}

impl Directory {
    fn fragments_of(&self, file: &Declaration) -> Vec<usize> {
        let mut ids: Vec<usize> =
            links_of_file(file).filter_map(|link| self.0.get(&link)).flatten().copied().collect();
        ids.sort();
        ids.dedup();
        ids
    }
}

fn parse_file(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    crate::types::refuse_on_windows(declaration, &["owner", "group"])?;
    Ok(Box::new(ConcatFile {
        path: absolute(declaration, "path", declaration.namevar("path"))?,
        is_wanted: wants_present(declaration)?,
        is_numeric: declaration
            .choice("order", &[("alpha", false), ("numeric", true)])?
            .unwrap_or(true),
        ends_lines: declaration.flag("ensure_newline")?.unwrap_or(false),
        format: declaration.choice("format", &Format::NAMES)?.unwrap_or(Format::Plain),
        force: declaration.flag("force")?.unwrap_or(false),
        keeps_empty: declaration.flag("create_empty_file")?.unwrap_or(true),
        fragments: None,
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

impl ConcatFile {
    fn rank(&self, text: String) -> Rank {
        if !self.is_numeric || text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Rank::Word(text);
        }
        let digits = text.trim_start_matches('0');
        Rank::Number { length: digits.len(), digits: digits.into() }
    }

    /// Puppet joins the two and parts them again, so underscores in an order can end it early.
    fn place(&self, order: &str, name: &str) -> [Rank; 2] {
        let joined = format!("{order}___{name}");
        let (order, name) =
            joined.split_once(if self.is_numeric { "___" } else { "__" }).unwrap_or((order, name));
        [order, name].map(|it| self.rank(it.into()))
    }

    fn text_of(&self, cx: &Context, fragment: &Declaration) -> Result<Vec<u8>> {
        let mut text = match fragment.get("content").as_bytes() {
            Some(content) => content.to_vec(),
            None => fetch(cx, &fragment.list("source")?)?,
        };
        if self.ends_lines && !text.ends_with(b"\n") {
            text.extend(crate::sys::LINE_END);
        }
        Ok(text)
    }

    fn content(&self, cx: &Context, ids: &[usize]) -> Result<Value> {
        let mut is_sensitive = false;
        let mut pieces = Vec::with_capacity(ids.len());
        for &id in ids {
            let fragment = &*cx.resolved(id)?;
            is_sensitive |= fragment.is_sensitive("content");
            let order = fragment.text("order")?.unwrap_or_else(|| "10".into());
            let text = self.text_of(cx, fragment).doing(|| &fragment.reference)?;
            pieces.push((
                self.place(&order, &fragment.namevar("name")),
                &*cx.catalog[id].reference,
                text,
            ));
        }
        pieces.sort_by(|a, b| a.0.cmp(&b.0));
        let texts = pieces.iter().map(|(_, reference, text)| (*reference, text.as_slice()));
        let content = Value::from_bytes(self.format.join(texts.collect(), self.force)?);
        Ok(if is_sensitive { Value::Sensitive(Box::new(content)) } else { content })
    }
}

fn fetch(cx: &Context, sources: &[String]) -> Result<Vec<u8>> {
    for (at, text) in sources.iter().enumerate() {
        let source = Source::parse(text)?;
        // The last one's absence is an error anyway, so no request is spent on it.
        if at + 1 == sources.len() || source.exists(cx)? {
            return source.read(cx, &Access::default());
        }
    }
    fail!("its list of sources is empty")
}

impl Resource for ConcatFile {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        self.fragments =
            Some(cx.host.run.index::<Directory>(cx.catalog).fragments_of(cx.declaration));
        let mut file = Declaration::new("file", &self.path)
            .with("ensure", if self.is_wanted { "file" } else { "absent" });
        let shared = FILE.attributes.iter().filter(|it| it.doc == AS_FOR_FILE).map(|it| it.name);
        for name in shared.chain(["alias", "audit"]) {
            file.set(name, cx.declaration.get(name).clone());
        }
        file.sensitive.clone_from(&cx.declaration.sensitive);
        Ok(vec![file])
    }

    fn expand(&mut self, cx: &Context) -> Result<Vec<Generated>> {
        let mut file = Declaration::new("file", &self.path);
        if self.is_wanted {
            let ids = match self.fragments.take() {
                Some(ids) => ids,
                None => cx.host.run.index::<Directory>(cx.catalog).fragments_of(cx.declaration),
            };
            file.set("content", self.content(cx, &ids)?);
            if !self.keeps_empty && file.get("content").as_bytes().is_some_and(<[u8]>::is_empty) {
                file.set("ensure", "absent".into());
            }
        }
        Ok(vec![Generated { declaration: file, resource: None, after: None }])
    }
}

impl Resource for Fragment {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let directory = cx.host.run.index::<Directory>(cx.catalog);
        if !links_of_fragment(cx.declaration).any(|link| directory.0.contains_key(&link)) {
            let target =
                cx.declaration.get(if cx.declaration.has("target") { "target" } else { "tag" });
            cx.log(
                Level::Warning,
                format_args!("No Concat_file has the path, title or tag '{target}'"),
            );
        }
        Ok(Vec::new())
    }
}
