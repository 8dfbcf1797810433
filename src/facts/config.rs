//! Facter's options: what `facter.conf` says, and for the `facter` command what its flags say.

use std::path::{Path, PathBuf};

use super::blocklist::Blocklist;
use super::hocon;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{self, MIB};
use crate::value::Value;
use crate::{log, sys};

/// Who wants the facts.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    #[default]
    Agent,
    /// The command by itself, which knows nothing of modules and plugins.
    Facter,
    FacterWithPuppet,
}

#[derive(Default)]
pub struct Config {
    pub caller: Caller,
    pub blocklist: Blocklist,
    /// The file's own: a hash of lists of names.
    pub groups: Value,
    /// In place of the host's usual ones. An earlier one overrides a later one.
    pub external_directories: Vec<PathBuf>,
    pub custom_directories: Vec<PathBuf>,
    pub show_legacy: Option<bool>,
    /// Whether the site's fact `a.b` is the member `b` of a hash `a`.
    pub splits_dots: bool,
    /// These four count only for the command, as in Facter.
    pub no_external_facts: bool,
    pub no_custom_facts: bool,
    pub no_ruby: bool,
    pub log_level: Option<String>,
    /// Core facts that the command can spare. Unlike blocked ones, they hide nothing of the site's.
    pub unasked: Vec<&'static str>,
    has_ttls: bool,
    /// Why the file was not read. It waits until facts are wanted.
    problem: Option<Error>,
}

impl Config {
    pub fn for_agent() -> Self {
        Self::load(&sys::layout::facter_conf(), Caller::Agent)
    }

    /// A missing file is an empty one.
    pub fn load(path: &Path, caller: Caller) -> Self {
        Self::read(path, caller).unwrap_or_else(|cause| {
            let problem = cause.reworded(|it| format!("Could not use {}: {it}", path.display()));
            Self { caller, problem: Some(problem), ..Self::default() }
        })
    }

    /// Facter goes on without a faulty file, and so does poppet. One that only poppet cannot read
    /// is an error, since the facts would not be Facter's.
    pub fn judge(&self) -> Result<()> {
        match &self.problem {
            Some(cause) if cause.kind() == ErrorKind::Unsupported => return Err(cause.clone()),
            Some(cause) => log::warning(format_args!("{cause}; all of the file is ignored")),
            None if self.has_ttls => log::debug("No fact is cached, whatever the ttls say"),
            None => {}
        }
        Ok(())
    }

    fn read(path: &Path, caller: Caller) -> Result<Self> {
        let Ok(metadata) = path.metadata() else { return Ok(Self { caller, ..Self::default() }) };
        if metadata.len() > MIB {
            return Err(Error::unsupported("a facter.conf of more than 1 MiB"));
        }
        sys::refuse_planted(path)?;
        let bytes = sys::read_optional(path, MIB)?.unwrap_or_default();
        Self::parse(&bytes, caller)
    }

    fn parse(bytes: &[u8], caller: Caller) -> Result<Self> {
        // UTF-16, which Facter cannot read either. It does read past a comment in Latin-1.
        if bytes.contains(&0) {
            text::decode(bytes)?;
        }
        Self::of(&hocon::parse(&String::from_utf8_lossy(bytes))?, caller)
    }

    /// Facter never ignores valid HOCON, so every error here is of the kind `Unsupported`.
    fn of(file: &Value, caller: Caller) -> Result<Self> {
        let mut config = Self {
            caller,
            groups: file.get("fact-groups").clone(),
            external_directories: directories(file, "global.external-dir")?,
            custom_directories: directories(file, "global.custom-dir")?,
            show_legacy: flag(file, "global.show-legacy")?,
            splits_dots: is_on(file, "global.force-dot-resolution")?,
            has_ttls: !file.dig("facts.ttls").is_undef(),
            ..Self::default()
        };
        // Facter fails at this, and "a, b" would block nothing.
        if file.dig("facts.blocklist").as_str().is_some() {
            return Err(Error::unsupported("a facts.blocklist that is not a list; put it in [ ]"));
        }
        for entry in texts(file, "facts.blocklist")? {
            config.blocklist.add(entry, &config.groups)?;
        }
        if caller != Caller::Agent {
            config.no_external_facts = is_on(file, "global.no-external-facts")?;
            config.no_custom_facts = is_on(file, "global.no-custom-facts")?;
            config.no_ruby = is_on(file, "global.no-ruby")?;
            config.log_level = log_level(file)?.map(str::to_owned);
        }
        Ok(config)
    }

    /// Whether a core fact that takes time is worth finding.
    pub(super) fn wants(&self, fact: &str) -> bool {
        !self.blocklist.blocks(fact) && !self.unasked.contains(&fact)
    }

    /// Where Facter looks for Ruby facts without being told by Puppet.
    pub fn ruby_directories(&self) -> Vec<PathBuf> {
        let listed = std::env::var_os("FACTERLIB").unwrap_or_default();
        let listed = std::env::split_paths(&listed).flat_map(std::path::absolute);
        listed.chain(self.custom_directories.iter().cloned()).collect()
    }

    /// What `helper/facts.rb` must know.
    pub fn for_ruby(&self) -> Value {
        Value::hash([
            ("blocked", Value::array(self.blocklist.names())),
            ("blocks_legacy", self.blocklist.has_legacy().into()),
            ("with_puppet", (self.caller != Caller::Facter).into()),
        ])
    }
}

fn log_level(file: &Value) -> Result<Option<&str>> {
    Ok(if let Some(level) = file.dig("cli.log-level").as_str() {
        Some(level)
    } else if is_on(file, "cli.debug")? {
        Some("debug")
    } else if is_on(file, "cli.verbose")? {
        Some("info")
    } else {
        None
    })
}

fn flag(file: &Value, option: &str) -> Result<Option<bool>> {
    match file.dig(option) {
        Value::Undef => Ok(None),
        Value::Bool(flag) => Ok(Some(*flag)),
        // Facter would take any text for true, even "false".
        Value::Text(text) if text == "true" || text == "false" => Ok(Some(text == "true")),
        _ => Err(Error::unsupported(format_args!("a {option} other than true or false"))),
    }
}

fn is_on(file: &Value, option: &str) -> Result<bool> {
    Ok(flag(file, option)? == Some(true))
}

/// Each only once, since an entry may stand for a whole group.
fn texts<'a>(file: &'a Value, option: &str) -> Result<Vec<&'a str>> {
    let mut texts = Vec::new();
    for item in file.dig(option).flattened() {
        let Some(text) = item.as_str() else {
            return Err(Error::unsupported(format_args!("{item} in {option}; list only strings")));
        };
        if !texts.contains(&text) {
            texts.push(text);
        }
    }
    Ok(texts)
}

fn directories(file: &Value, option: &str) -> Result<Vec<PathBuf>> {
    Ok(texts(file, option)?.into_iter().flat_map(std::path::absolute).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(bytes: &[u8]) -> Result<Config> {
        Config::parse(bytes, Caller::Agent)
    }

    #[test]
    fn what_facter_reads_is_read() {
        for bytes in [
            &b"# caf\xe9\nfacts.blocklist: [role]"[..],
            b"\xef\xbb\xbffacts.blocklist: [role, role, null]",
            b"facts { blocklist: [role]; };",
        ] {
            assert_eq!(parse(bytes).unwrap().blocklist.names(), ["role"]);
        }
    }

    #[test]
    fn a_file_is_ignored_only_if_facter_ignores_it() {
        let kind = |bytes| parse(bytes).err().unwrap().kind();
        for bytes in [
            &b"facts.blocklist: [role, {slow: 1 day}]"[..],
            b"facts.blocklist: [role, \"a(\"]",
            b"facts.blocklist: \"role, os\"",
            b"global.external-dir: /caf\xe9",
            b"facts {\r blocklist: [role]\r}",
        ] {
            assert_eq!(kind(bytes), ErrorKind::Unsupported, "{}", bytes.escape_ascii());
        }
        for bytes in [&b"\xff\xfea\0:\0b\0"[..], b"[facts]\nblocklist = role"] {
            assert_eq!(kind(bytes), ErrorKind::Failed, "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn fuzz_options() {
        let sample = "facts.blocklist: [EC2, legacy, mine, \"os.(name|family)\"]\n\
                      fact-groups { mine: [\"a.+\", b] }\n\
                      global { external-dir: [a], show-legacy: true }\ncli.log-level: warn";
        crate::base::chance::fuzz(&[sample], |bytes| {
            if let Ok(config) = Config::parse(bytes, Caller::Facter) {
                config.blocklist.blocks("os.name");
            }
        });
    }
}
