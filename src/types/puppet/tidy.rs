//! `tidy`.
//!
//! It removes nothing itself. Before the run it makes a `file` resource for each thing that is to
//! go, so that noop, ordering and the report treat each removal as they do any other.

use std::path::{Path, PathBuf};

use crate::base::error::{Doing, Result};
use crate::base::time::{DAY, Timestamp};
use crate::log::Level;
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
use crate::sys::files;
use crate::sys::place::{FileKind, Stat};
use crate::types::shared::paths::glob::{self, Hidden};
use crate::types::shared::paths::walk::Walk;
use crate::types::shared::paths::{ONLY_IF_EMPTY, declaration_at, normalized};
use crate::value::Value;

pub static TYPE: Type = Type {
    doc: "Removes files by name, age or size. They are chosen before the run, and each becomes a \
          file resource with this one's relationships. Files that the catalog manages stay, and \
          links are never followed. With both age and size, either is enough; with neither, all \
          that match go.",
    attributes: &[
        Attribute::parameter("path", "A file, or a directory to look in; by default, the title."),
        Attribute::parameter(
            "recurse",
            "true or inf for all levels below, or a number of levels. Default: false.",
        ),
        Attribute::parameter(
            "matches",
            "Shell patterns, one of which the name must match. It needs recurse.",
        ),
        Attribute::parameter("age", "The least age, in s, m, h, d (the default) or w, such as 2w."),
        Attribute::parameter("type", "What age goes by: atime (the default), mtime or ctime."),
        Attribute::parameter(
            "size",
            "The least size, in b, k (the default), m, g or t, such as 10m.",
        ),
        Attribute::parameter(
            "rmdirs",
            "Whether directories that qualify are removed too, once they are empty.",
        ),
        Attribute::parameter(
            "max_files",
            "The most entries that recursion accepts. 0 warns past 1000.",
        ),
        Attribute::parameter(
            "backup",
            "Accepted. As in Puppet, what is tidied is never backed up.",
        ),
    ],
    differences: &[
        "rmdirs removes a directory only if all that is in it is tidied too. Ruby removes it with \
         whatever it holds.",
        "An age or a size may be a bare number of any length. Ruby takes only one digit, as a \
         string.",
    ],
    identity: |_| None,
    needs_early: |_, _| true,
    sweeps: |_| Some("file".into()),
    ..Type::new("tidy", parse)
};

const AGE_UNITS: [(char, u64); 5] =
    [('d', DAY as u64), ('s', 1), ('m', 60), ('h', 3600), ('w', 7 * DAY as u64)];
const SIZE_UNITS: [(char, u64); 5] =
    [('k', 1 << 10), ('b', 1), ('m', 1 << 20), ('g', 1 << 30), ('t', 1 << 40)];
/// The engine hands down the other metaparameters.
const RELATIONSHIPS: [&str; 4] = ["require", "subscribe", "before", "notify"];

type Clock = fn(&Stat) -> Timestamp;

struct Tidy {
    path: PathBuf,
    /// `None` for no limit.
    levels: Option<u32>,
    max_files: u32,
    matches: Option<Vec<String>>,
    age: Option<u64>,
    clock: Clock,
    size: Option<u64>,
    rmdirs: bool,
}

/// A number, then a word whose first letter is the unit. The first unit is the default.
fn quantity(text: &str, units: &[(char, u64); 5]) -> Option<u64> {
    let (number, word) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let letter = word.chars().next().map_or(units[0].0, |letter| letter.to_ascii_lowercase());
    let (_, unit) = units
        .iter()
        .find(|(known, _)| *known == letter && word.chars().all(char::is_alphanumeric))?;
    number.parse::<u64>().ok()?.checked_mul(*unit)
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let amount = |name: &str, units| {
        let Some(text) = declaration.text(name)? else { return Ok(None) };
        match quantity(&text, units) {
            None => Err(declaration.invalid(name, format_args!("Invalid tidy {name} {text}"))),
            amount => Ok(amount),
        }
    };
    let clocks: [(&str, Clock); 3] =
        [("atime", |it| it.atime), ("mtime", |it| it.mtime), ("ctime", |it| it.ctime)];
    let path = std::path::absolute(declaration.namevar("path"))
        .map_err(|cause| declaration.harmful("path", cause))?;
    let tidy = Tidy {
        path: normalized(&path),
        levels: match declaration.text("recurse")?.as_deref() {
            None | Some("false") => Some(0),
            Some("true" | "inf") => None,
            Some(_) => declaration.integer("recurse")?,
        },
        max_files: declaration.integer("max_files")?.unwrap_or(0),
        matches: if declaration.has("matches") { Some(declaration.list("matches")?) } else { None },
        age: amount("age", &AGE_UNITS)?,
        clock: declaration.choice("type", &clocks)?.unwrap_or(clocks[0].1),
        size: amount("size", &SIZE_UNITS)?,
        rmdirs: declaration.flag("rmdirs")?.unwrap_or(false),
    };
    if tidy.matches.is_some() && tidy.levels == Some(0) {
        return Err(declaration
            .invalid("matches", "Tidy can't use matches with recurse 0, false, or undef"));
    }
    Ok(Box::new(tidy))
}

impl Tidy {
    fn qualifies(&self, path: &Path, stat: &Stat, now: Timestamp) -> bool {
        if stat.kind == FileKind::Directory && !self.rmdirs {
            return false;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(patterns) = &self.matches
            && !patterns.iter().any(|pattern| glob::matches(pattern, &name, Hidden::Matched))
        {
            return false;
        }
        if self.age.is_none() && self.size.is_none() {
            return true;
        }
        // A time in the future is no age at all.
        let age = u64::try_from(now.seconds.saturating_sub((self.clock)(stat).seconds));
        let is_old = self.age.is_some_and(|least| age.is_ok_and(|age| age >= least));
        let is_large = self.size.is_some_and(|least| stat.size >= least);
        is_old || is_large
    }

    /// The resource that removes it. `inner` are those that remove its entries, which must be all
    /// that it has.
    fn removal(
        &self,
        cx: &Context,
        path: &Path,
        inner: Vec<Value>,
        now: Timestamp,
    ) -> Result<Option<Declaration>> {
        let stat =
            files::look(path, false).doing(|| format!("Could not examine {}", path.display()))?;
        let Some(stat) = stat.filter(|stat| self.qualifies(path, stat, now)) else {
            return Ok(None);
        };
        let mut removal = declaration_at(path).with("ensure", "absent");
        if cx.catalog.twin(&removal).is_some() {
            return Ok(None);
        }
        for name in RELATIONSHIPS {
            removal.set(name, cx.declaration.get(name).clone());
        }
        if stat.kind == FileKind::Directory {
            let entries = path.read_dir().doing(|| format!("Could not list {}", path.display()))?;
            if entries.count() > inner.len() {
                return Ok(None);
            }
            removal.set(
                "require",
                Value::Array([cx.declaration.get("require").items(), &inner].concat()),
            );
            removal.set("force", ONLY_IF_EMPTY);
        }
        Ok(Some(removal))
    }
}

impl Resource for Tidy {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let walk = Walk { limit: self.levels, max_files: self.max_files.into(), ..Walk::WHOLE };
        let entries = walk.entries(&self.path, &|_| true)?;
        let (now, top) = (Timestamp::now(), entries.len());
        let mut removals = Vec::new();
        let mut inner = vec![Vec::new(); top + 1];
        // Backwards, so that a directory comes after its entries.
        for (at, entry) in entries.iter().enumerate().rev() {
            let (path, emptied_by) = (self.path.join(&entry.name), std::mem::take(&mut inner[at]));
            let Some(removal) = self.removal(cx, &path, emptied_by, now)? else { continue };
            if self.rmdirs {
                inner[entry.parent.unwrap_or(top)].push(Value::from(&*removal.reference));
            }
            removals.push(removal);
        }
        removals.extend(self.removal(cx, &self.path, std::mem::take(&mut inner[top]), now)?);
        if !removals.is_empty() {
            cx.log(Level::Notice, format_args!("Tidying {} files", removals.len()));
        }
        Ok(removals)
    }

    fn follows_generated(&self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_is_the_first_letter_of_its_word() {
        assert_eq!(quantity("2Weeks", &AGE_UNITS), Some(14 * 86_400));
        assert_eq!(quantity("30", &AGE_UNITS), Some(30 * 86_400));
        assert_eq!(quantity("3", &SIZE_UNITS), Some(3072));
        for text in ["", "w", "-1d", "1.5d", "1 d", "1y", "1d!", "99999999999999999w"] {
            assert_eq!(quantity(text, &AGE_UNITS), None, "{text}");
        }
        crate::base::chance::fuzz_text(&["10m", "2weeks"], |text| {
            assert!(
                quantity(text, &SIZE_UNITS).is_none()
                    || text.starts_with(|first: char| first.is_ascii_digit())
            );
        });
    }
}
