//! `file_line`, from puppetlabs-stdlib.
//!
//! It edits a file that exists and never makes one. A pattern is compiled only if some line holds
//! all of its plain text, since compiling costs more than the rest of a converged resource.

mod search;

use std::borrow::Cow;
use std::path::Path;
use std::rc::Rc;

use search::Search;

use crate::base::error::{Error, Result, fail};
use crate::base::pattern::LazyPattern;
use crate::resource::{
    Attribute, Cache, Catalog, Claim, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::types::shared::lines;
use crate::types::shared::parameters::{absolute, presence, required, wants_present};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::STDLIB,
    doc: "Keeps one line in a file, or out of it. The file must exist, \
          and this comes after it.",
    attributes: &[
        Attribute::property("ensure", "present (the default) or absent."),
        Attribute::parameter("path", "The file."),
        Attribute::parameter("line", "The whole line."),
        Attribute::parameter(
            "match",
            "A pattern for the line to replace, if the line itself is not there.",
        ),
        Attribute::parameter(
            "after",
            "A pattern for the line that a new one goes after. By default it goes last.",
        ),
        Attribute::parameter(
            "multiple",
            "Whether match or after may find several lines. Default: false.",
        ),
        Attribute::parameter(
            "replace",
            "If false, any line that match finds is good enough. Default: true.",
        ),
        Attribute::parameter(
            "append_on_no_match",
            "Whether to add the line if match finds none. Default: true.",
        ),
        Attribute::parameter(
            "replace_all_matches_not_matching_line",
            "Whether to replace what match finds even if the line is there already. Default: \
             false.",
        ),
        Attribute::parameter(
            "match_for_absence",
            "Whether absent removes what match finds, instead of the line.",
        ),
        Attribute::parameter(
            "encoding",
            "UTF-8 (the default) or ISO-8859-1. Other extensions of ASCII serve if the line and \
             patterns are ASCII.",
        ),
    ],
    providers: &[("ruby", "Built in.")],
    differences: &[
        "The file is replaced atomically where a new one can have all that belongs to it. Ruby \
         always writes in place.",
        "A file in UTF-16 or UTF-32, or whose lines end in a bare CR, is refused. Ruby takes \
         several of its lines for one.",
        "Patterns see neither a byte-order mark nor, unless they name it, the CR of CRLF. New \
         lines end as the file's first line does, and bytes that are not UTF-8 are no error.",
        "A line with newlines in it is looked for as a run of lines. Ruby adds it again on every \
         run.",
        "A pattern is compiled only when its answer is needed, so a bad one may go unnoticed \
         until then.",
        "With match_for_absence, line is ignored. Ruby reports a removal on every run if only \
         line is found.",
    ],
    ..Type::new("file_line", parse)
};

const FILES: Cache<Search> = Cache::named("files of lines");

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Latin1,
}

enum Goal {
    Present { after: Option<LazyPattern>, replace: bool, replace_all: bool, append: bool },
    Absent,
}

struct FileLine {
    path: String,
    /// As the file would hold it. There are several if it has newlines in it.
    lines: Vec<Vec<u8>>,
    pattern: Option<LazyPattern>,
    goal: Goal,
    multiple: bool,
    encoding: Encoding,
}

impl Encoding {
    fn parse(declaration: &Declaration) -> Result<Self> {
        let Some(name) = declaration.text("encoding")?.map(|name| name.to_uppercase()) else {
            return Ok(Self::Utf8);
        };
        let is_ascii = ["line", "match", "after"]
            .iter()
            .all(|name| declaration.get(name).to_string().is_ascii());
        let families = [
            "ISO-8859-",
            "ISO8859-",
            "WINDOWS-",
            "CP",
            "ASCII",
            "US-ASCII",
            "BINARY",
            "KOI8-",
            "EUC",
        ];
        match name.as_str() {
            "UTF-8" | "BOM|UTF-8" => Ok(Self::Utf8),
            "ISO-8859-1" | "ISO8859-1" => Ok(Self::Latin1),
            _ if is_ascii && families.iter().any(|family| name.starts_with(family)) => {
                Ok(Self::Latin1)
            }
            _ => Err(Error::unsupported(format_args!("the encoding '{name}' for this line"))),
        }
    }

    fn encode(self, text: &str) -> Result<Vec<u8>> {
        let narrow = |c| {
            u8::try_from(c).map_err(|_| Error::unsupported("a line that its encoding cannot hold"))
        };
        if self == Self::Utf8 { Ok(text.into()) } else { text.chars().map(narrow).collect() }
    }

    fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        if self == Self::Utf8 {
            String::from_utf8_lossy(bytes)
        } else {
            bytes.iter().map(|it| char::from(*it)).collect()
        }
    }
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["match", "after"]);
    let pattern = |name: &str| {
        let source = match declaration.get(name) {
            Value::Regexp(source) => Some(source.clone()),
            _ => declaration.text(name)?,
        };
        let pattern = source.map(LazyPattern::new);
        pattern.as_ref().map_or(Ok(()), LazyPattern::require_supported).map(|()| pattern)
    };
    let (multiple, replace) =
        (declaration.flag("multiple")?, declaration.flag("replace")?.unwrap_or(true));
    let replace_all = declaration.flag("replace_all_matches_not_matching_line")?.unwrap_or(false);
    if replace_all && (multiple == Some(false) || !replace) {
        fail!(
            "multiple and replace must be true when replace_all_matches_not_matching_line is true"
        );
    }
    let append = declaration.flag("append_on_no_match")?.unwrap_or(true);
    let is_present = wants_present(declaration)?;
    let uses_match = declaration.flag("match_for_absence")? == Some(true) || is_present;
    let main_pattern = if uses_match { pattern("match")? } else { None };
    let needs_line = is_present || main_pattern.is_none();
    let line = if needs_line { Some(required(declaration, "line")?) } else { None };
    let encoding = Encoding::parse(declaration)?;
    let lines = line.iter().flat_map(|line| line.strip_suffix('\n').unwrap_or(line).split('\n'));
    Ok(Box::new(FileLine {
        path: absolute(declaration, "path", required(declaration, "path")?)?,
        lines: lines
            .map(|line| encoding.encode(line.strip_suffix('\r').unwrap_or(line)))
            .collect::<Result<_>>()?,
        pattern: main_pattern,
        goal: if is_present {
            Goal::Present { after: pattern("after")?, replace, replace_all, append }
        } else {
            Goal::Absent
        },
        multiple: multiple.unwrap_or(false),
        encoding,
    }))
}

impl FileLine {
    fn file(&self, cx: &Context) -> Result<Rc<Search>> {
        // Under noop, the resource that would have made the file has not made it.
        if cx.noop && !Path::new(&self.path).exists() {
            return Ok(Rc::default());
        }
        self.parsed(cx, &|| lines::read(&self.path))
    }

    fn parsed(
        &self,
        cx: &Context,
        read: &dyn Fn() -> Result<Option<Vec<u8>>>,
    ) -> Result<Rc<Search>> {
        let read = || match read()? {
            Some(content) => Ok(content),
            None => fail!("{} does not exist, and file_line does not create files", self.path),
        };
        let parse = |content, former: Option<Search>| Ok(former.unwrap_or_default().with(content));
        cx.host.caches.from_content(&FILES, &self.path, read, parse)
    }

    /// The lines of the file that are the wanted line, or part of the wanted run of lines. They are
    /// in order.
    fn own_lines(&self, file: &Search) -> Vec<usize> {
        let is_run = |start: &usize| {
            (*start..)
                .zip(&self.lines)
                .all(|(at, line)| at < file.lines.count() && file.lines.text(at) == line)
        };
        let starts = self.lines.first().map(|first| file.equal_to(first)).unwrap_or_default();
        let mut own = Vec::new();
        for start in starts.into_iter().filter(is_run) {
            if own.last().is_none_or(|last| *last < start) {
                own.extend(start..start + self.lines.len());
            }
        }
        own
    }

    fn matches(
        &self,
        file: &Search,
        pattern: &LazyPattern,
        except: &[usize],
    ) -> Result<Vec<usize>> {
        let names_cr = pattern.source().contains("\\r") || pattern.source().contains('\r');
        let mut found = Vec::new();
        let candidates = file.holding(&pattern.required_pieces());
        for at in candidates.into_iter().filter(|at| except.binary_search(at).is_err()) {
            let whole = file.lines.whole(at);
            let clean: Cow<[u8]> = match whole.strip_suffix(b"\r\n") {
                Some(text) if !names_cr => [text, b"\n"].concat().into(),
                _ => whole.into(),
            };
            if pattern.compiled()?.is_match(&self.encoding.decode(&clean))? {
                found.push(at);
            }
        }
        Ok(found)
    }

    fn is_there(&self, file: &Search) -> Result<bool> {
        let own = self.own_lines(file);
        let Some(pattern) = &self.pattern else { return Ok(!own.is_empty()) };
        let has_match = |except| self.matches(file, pattern, except).map(|found| !found.is_empty());
        Ok(match self.goal {
            Goal::Absent => has_match(&[])?,
            Goal::Present { replace_all, .. } if !own.is_empty() => {
                !(replace_all && has_match(&own)?)
            }
            Goal::Present { replace: true, append: true, .. } => false,
            Goal::Present { replace, append, .. } => {
                if has_match(&[])? {
                    !replace
                } else {
                    !append
                }
            }
        })
    }

    fn permitted_matches(
        &self,
        file: &Search,
        pattern: &LazyPattern,
        except: &[usize],
    ) -> Result<Vec<usize>> {
        let found = self.matches(file, pattern, except)?;
        if found.len() > 1 && !self.multiple {
            let (count, path, source) = (found.len(), &self.path, pattern.source());
            fail!(
                "{count} lines of {path} match /{source}/; narrow the pattern, or set multiple => \
                 true"
            );
        }
        Ok(found)
    }

    fn converged(&self, file: &Search) -> Result<Vec<u8>> {
        let has = |lines: &[usize], at: usize| lines.binary_search(&at).is_ok();
        let own = self.own_lines(file);
        let matched = match &self.pattern {
            Some(pattern) => Some(self.permitted_matches(file, pattern, &own)?),
            None => None,
        };
        let Goal::Present { after, .. } = &self.goal else {
            return Ok(file.lines.edited(&matched.unwrap_or(own), &mut |_, _| {}));
        };
        let mut anchors = match (after, &matched) {
            (Some(after), None) => self.permitted_matches(file, after, &[])?,
            (Some(after), Some(none)) if none.is_empty() => {
                self.matches(file, after, &[])?.into_iter().take(1).collect()
            }
            _ => Vec::new(),
        };
        let replaced = matched.unwrap_or_default();
        if replaced.is_empty() && anchors.is_empty() {
            anchors.push(file.lines.count());
        }
        Ok(file.lines.edited(&[&replaced[..], &anchors].concat(), &mut |at, draft| {
            if !has(&replaced, at) {
                draft.keep(at);
            }
            if has(&replaced, at) || has(&anchors, at) {
                self.lines.iter().for_each(|line| draft.put(line));
            }
            draft.end_line();
        }))
    }
}

impl Resource for FileLine {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        vec![Claim::on_content(&self.path)]
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        vec![Relation::require("file", &self.path)]
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("ruby"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let is = presence(self.is_there(&*self.file(cx)?)?);
        Ok(vec![Property::new("ensure", is, presence(!matches!(self.goal, Goal::Absent)))])
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        lines::edit(cx, &self.path, &mut |content| {
            let file = self.parsed(cx, &|| Ok(content.map(Vec::from)))?;
            // Another run may have done it since it was observed.
            if self.is_there(&file)? != matches!(self.goal, Goal::Absent) {
                return Ok(None);
            }
            self.converged(&file).map(Some)
        })
    }
}
