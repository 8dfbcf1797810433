//! Which of the command line, the file and the defaults gives a setting its value, and `$name`
//! within it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::file::{self, Assignment};
use super::kinds::Kind;
use super::layout::Layout;
use super::release::{AUTO, Predecessor, Release};
use super::table::{BY_RELEASE, IGNORED_WITH_WARNING};
use super::{Flag, default_of, known_names};
use crate::base::error::{Doing, Result, fail};
use crate::base::text::suggestion;

const LONGEST_VALUE: usize = 64 << 10;
/// How many `$name`s one value may draw on, directly or not.
const MOST_REFERENCES: u32 = 200;

#[derive(Clone)]
pub struct Sources {
    flags: Vec<Flag>,
    path: PathBuf,
    /// Of the sections that apply, the most specific first.
    assignments: Vec<Assignment>,
    layout: Layout,
    fqdn: OnceLock<String>,
    pub predecessor: Predecessor,
}

impl Sources {
    pub fn without_file(flags: &[Flag], layout: Layout) -> Self {
        Self {
            flags: flags.to_vec(),
            path: PathBuf::new(),
            assignments: Vec::new(),
            layout,
            fqdn: OnceLock::new(),
            predecessor: Predecessor::NONE,
        }
    }

    pub fn load(flags: &[Flag], section: &str, layout: Layout) -> Result<Self> {
        let mut sources = Self::without_file(flags, layout);
        sources.path = sources.typed("config")?;
        if sources.flag("config").is_some() && !sources.path.exists() {
            fail!(
                "Could not read {}, which --config names: there is no such file",
                sources.path.display()
            );
        }
        let all = file::parse(&file::read(&sources.path)?)
            .doing(|| format!("Could not read {}", sources.path.display()))?;
        // The sections of old releases and of environments are ignored, but a slip must not lose a
        // whole section.
        for it in all.iter().filter(|it| !["main", "agent"].contains(&it.section.as_str())) {
            let nearest = suggestion(&it.section.to_lowercase(), ["main", "agent"]);
            if !nearest.is_empty() {
                fail!(
                    "[{}], above line {} of {}, is not a section{nearest}",
                    it.section,
                    it.line,
                    sources.path.display()
                );
            }
        }
        // As in Ruby, `runinterval =` leaves the default, while `prerun_command =` is a value.
        let is_unset = |it: &Assignment| {
            // Ruby sets its PATH before it knows that it is the agent.
            let is_too_late = it.name == "path" && !matches!(it.section.as_str(), "main" | "user");
            let needs_value =
                || super::definition(&it.name).is_some_and(|known| (known.normalize)("").is_err());
            is_too_late || (it.value.is_empty() && needs_value())
        };
        let older_name = match section {
            "agent" => "puppetd",
            "server" => "master",
            _ => "",
        };
        for wanted in [section, older_name, if section == "main" { "" } else { "main" }] {
            sources
                .assignments
                .extend(all.iter().filter(|it| it.section == wanted && !is_unset(it)).cloned());
        }
        // If either is bad, `check_all` says so.
        if let (Ok(statedir), Ok(summary)) =
            (sources.typed::<PathBuf>("statedir"), sources.typed::<PathBuf>("lastrunfile"))
        {
            sources.predecessor = Predecessor::find(&statedir, &summary);
        }
        Ok(sources)
    }

    pub fn path(&self) -> &std::path::Path {
        &self.path
    }

    pub fn flags(&self) -> &[Flag] {
        &self.flags
    }

    pub fn flag(&self, name: &str) -> Option<&str> {
        self.flags.iter().rev().find(|flag| flag.name == name).map(|flag| flag.value.as_str())
    }

    pub fn assignment(&self, name: &str) -> Option<&Assignment> {
        self.assignments.iter().find(|it| it.name == name)
    }

    pub fn modes(&self) -> impl Iterator<Item = (&str, u32)> {
        self.assignments.iter().filter_map(|it| Some((it.name.as_str(), it.mode?)))
    }

    fn given(&self, name: &str) -> Option<&str> {
        self.flag(name).or_else(|| Some(&self.assignment(name)?.value))
    }

    pub fn follows_predecessor(&self) -> bool {
        matches!(self.given("follow_puppet"), None | Some(AUTO))
    }

    fn written(&self, name: &str) -> Option<&str> {
        if name == "follow_puppet" && self.follows_predecessor() {
            return Some(self.predecessor.release.number());
        }
        self.given(name).or_else(|| match name {
            "certname" => Some(self.fqdn.get_or_init(|| {
                crate::sys::host::Names::find_before_forking().fqdn().to_lowercase()
            })),
            "http_connect_timeout" | "http_read_timeout" => {
                self.given("configtimeout").or_else(|| default_of(name))
            }
            _ if default_of(name) == Some(BY_RELEASE) => {
                let release = self.written("follow_puppet").map(Release::parse);
                release?.ok()?.default_of(name)
            }
            _ => self.layout.directory(name).or_else(|| default_of(name)),
        })
    }

    fn expand(&self, name: &str, references: &mut u32) -> Result<String> {
        let Some(mut rest) = self.written(name) else {
            fail!("${name} is not a setting{}", suggestion(name, known_names()))
        };
        let mut value = String::new();
        while let Some((before, after)) = rest.split_once('$') {
            value.push_str(before);
            let (variable, tail) = split_variable(after);
            *references += 1;
            if *references > MOST_REFERENCES || value.len() > LONGEST_VALUE {
                fail!("${variable} leads back to itself, or expands without end");
            }
            if variable.is_empty() {
                value.push('$');
            } else {
                value += &self.expand(variable, references)?;
            }
            rest = tail;
        }
        Ok(value + rest)
    }

    pub fn read<T>(&self, name: &str, parse: fn(&str) -> Result<T>) -> Result<T> {
        self.expand(name, &mut 0).and_then(|text| parse(&text)).doing(|| {
            let value = self.written(name).filter(|_| !name.contains("password")).unwrap_or("…");
            match (self.flag(name), self.assignment(name)) {
                (Some(_), _) => format!("Invalid value '{value}' for --{name}"),
                (_, Some(it)) => {
                    format!(
                        "Invalid value '{value}' for {name} in {}, line {}",
                        self.path.display(),
                        it.line
                    )
                }
                _ => format!("Invalid default '{value}' for {name}"),
            }
        })
    }

    pub fn typed<T: Kind>(&self, name: &str) -> Result<T> {
        self.read(name, T::parse)
    }

    /// Checks what was written before any default that only repeats it, so that the error names the
    /// right line.
    pub fn check_all(&self) -> Result<()> {
        let given = self
            .flags
            .iter()
            .map(|flag| flag.name)
            .chain(self.assignments.iter().map(|it| it.name.as_str()));
        let mut definitions = given.filter_map(super::definition).chain(super::DEFINITIONS);
        definitions
            .try_for_each(|definition| self.read(definition.name, definition.normalize).map(drop))
    }

    /// Only after [`Self::check_all`], which has read this same text in this same way.
    #[inline(never)]
    pub fn checked<T: Kind>(&self, name: &str) -> T {
        self.typed(name).unwrap_or_else(|cause| unreachable!("{cause}"))
    }

    /// Lines that do less than their author thinks.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for it in &self.assignments {
            let place = || format!("{} in {}, line {},", it.name, self.path.display(), it.line);
            let first = self
                .assignments
                .iter()
                .find(|other| other.section == it.section && other.name == it.name);
            if let Some(first) = first.filter(|first| first.value != it.value) {
                warnings.push(format!(
                    "{} is ignored: line {} already sets it",
                    place(),
                    first.line
                ));
            } else if default_of(&it.name).is_none() {
                let nearest = suggestion(&it.name, known_names());
                if !nearest.is_empty() {
                    warnings.push(format!("{} is not a setting{nearest}", place()));
                }
            }
        }
        if let Some(damage) = &self.predecessor.damage
            && self.follows_predecessor()
        {
            let number = self.predecessor.release.number();
            warnings.push(format!(
                "{damage}, so Puppet {number} is followed; set follow_puppet to 7 or 8"
            ));
        }
        for (name, instead) in IGNORED_WITH_WARNING {
            if self.written(name) != default_of(name) {
                warnings.push(format!("poppet does not support the setting {name}: {instead}"));
            }
        }
        warnings
    }
}

/// The `name` or `{name}` that follows a `$`, and the text after it. The name may be empty.
fn split_variable(text: &str) -> (&str, &str) {
    let is_end = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    if let Some(inner) = text.strip_prefix('{')
        && let Some((name, tail)) = inner.split_once('}')
        && !name.contains(is_end)
    {
        return (name, tail);
    }
    text.split_at(text.find(is_end).unwrap_or(text.len()))
}
