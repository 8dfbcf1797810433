//! What a declaration asks for.
//!
//! It is read without knowing the provider, which may be chosen only at the resource's turn.

use crate::base::error::{Error, Result, fail};
use crate::base::secrets::REDACTED;
use crate::resource::Declaration;
use crate::value::Value;

pub const PURGED: Value = Value::symbol("purged");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Ensure {
    #[default]
    Present,
    Absent,
    Purged,
    Latest,
    /// A version or a range.
    Version(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Hold,
    None,
}

#[derive(Default)]
pub struct Spec {
    pub name: String,
    pub ensure: Ensure,
    /// The rest of an array in `ensure`, which will also do.
    pub alternatives: Vec<Ensure>,
    pub mark: Option<Mark>,
    pub source: Option<String>,
    pub response_file: Option<String>,
    pub admin_file: Option<String>,
    pub command: Option<String>,
    pub install_options: Vec<String>,
    pub uninstall_options: Vec<String>,
    /// Names and values, for the commands that change the package.
    pub environment: Vec<(String, String)>,
    pub replaces_config_files: bool,
    pub allows_cdrom: bool,
    pub allows_virtual: Option<bool>,
    pub install_only: bool,
    pub reinstalls_on_refresh: bool,
    /// The tool's arguments hold a secret.
    pub sensitive: bool,
}

impl Ensure {
    pub fn of(value: &Value) -> Self {
        match value.to_string().as_str() {
            "present" | "installed" | "true" => Self::Present,
            "absent" => Self::Absent,
            "purged" => Self::Purged,
            "latest" => Self::Latest,
            version => Self::Version(version.to_owned()),
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Present => Value::PRESENT,
            Self::Absent => Value::ABSENT,
            Self::Purged => PURGED,
            Self::Latest => Value::symbol("latest"),
            Self::Version(version) => version.into(),
        }
    }

    pub fn version(&self) -> Option<&str> {
        if let Self::Version(version) = self { Some(version) } else { None }
    }

    pub fn is_removal(&self) -> bool {
        matches!(self, Self::Absent | Self::Purged)
    }
}

impl Mark {
    pub fn value(self) -> Value {
        Value::symbol(if self == Self::Hold { "hold" } else { "none" })
    }
}

fn environment(declaration: &Declaration) -> Result<Vec<(String, String)>> {
    let is_name = |name: &str| {
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let mut variables = Vec::new();
    for setting in declaration.get("environment").items() {
        match setting.as_str().and_then(|text| text.split_once('=')) {
            Some((name, value)) if is_name(name) => variables.push((name.into(), value.into())),
            _ => {
                let is_secret = declaration.is_sensitive("environment");
                let shown = if is_secret { REDACTED } else { &setting.to_string() };
                let fault = format_args!("Invalid environment setting '{shown}'");
                return Err(declaration.invalid("environment", fault));
            }
        }
    }
    Ok(variables)
}

impl Spec {
    pub fn parse(declaration: &Declaration) -> Result<Self> {
        let declaration = &*declaration.unless_false(&[
            "adminfile",
            "responsefile",
            "source",
            "uninstall_options",
        ]);
        if !matches!(declaration.get("name"), Value::Undef | Value::Text(_)) {
            return Err(declaration.invalid("name", "Name must be a String"));
        }
        for word in declaration.list("ensure")? {
            match word.as_str() {
                "" => return Err(declaration.invalid("ensure", "it is empty")),
                "disabled" => {
                    return Err(declaration
                        .invalid("ensure", "'disabled' is only for the provider dnfmodule"));
                }
                "false" => {
                    return Err(Error::unsupported("'ensure => false' on a package; use absent"));
                }
                _ => {}
            }
        }
        let mut wishes = declaration.get("ensure").flattened().into_iter().map(Ensure::of);
        Ok(Self {
            name: declaration.namevar("name"),
            ensure: wishes.next().unwrap_or_default(),
            alternatives: wishes.collect(),
            mark: declaration.choice("mark", &[("hold", Mark::Hold), ("none", Mark::None)])?,
            source: declaration.text("source")?,
            response_file: declaration.text("responsefile")?,
            admin_file: declaration.text("adminfile")?,
            command: declaration.text("command")?.filter(|command| command != "default"),
            install_options: declaration.leniently("install_options", options)?,
            uninstall_options: declaration.leniently("uninstall_options", options)?,
            environment: environment(declaration)?,
            replaces_config_files: declaration
                .choice("configfiles", &[("keep", false), ("replace", true)])?
                == Some(true),
            allows_cdrom: declaration.flag("allowcdrom")? == Some(true),
            allows_virtual: declaration.flag("allow_virtual")?,
            install_only: declaration.leniently("install_only", Declaration::flag_in_any_case)?
                == Some(true),
            reinstalls_on_refresh: declaration.flag("reinstall_on_refresh")? == Some(true),
            sensitive: !declaration.sensitive.is_empty(),
        })
    }

    pub fn wishes(&self) -> impl Iterator<Item = &Ensure> {
        std::iter::once(&self.ensure).chain(&self.alternatives)
    }

    /// Not every tool knows `--`, so what could pass for an option, or for a second line, is
    /// refused.
    pub fn check_words(&self) -> Result<()> {
        let words = [
            ("name", Some(&self.name)),
            ("source", self.source.as_ref()),
            ("responsefile", self.response_file.as_ref()),
        ];
        for (attribute, word) in words {
            if word.is_some_and(|word| {
                word.is_empty() || word.starts_with('-') || word.contains(char::is_control)
            }) {
                fail!(
                    "A package's {attribute} cannot be empty, start with a dash or hold a control \
                     character"
                );
            }
        }
        Ok(())
    }

    pub fn needed_source(&self, provider: &str) -> Result<&str> {
        let Some(source) = &self.source else {
            fail!("The provider {provider} needs a source: the package's file")
        };
        Ok(source)
    }
}

/// Strings as they are, and each hash's entries as `key=value` in the order of their keys.
fn options(declaration: &Declaration, name: &str) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for option in declaration.get(name).flattened() {
        match option {
            Value::Text(word) => words.push(word.clone()),
            Value::Hash(entries) => {
                let mut pairs: Vec<_> =
                    entries.iter().map(|(key, value)| (key.to_string(), value)).collect();
                pairs.sort_by(|a, b| a.0.cmp(&b.0));
                words.extend(pairs.iter().map(|(key, value)| format!("{key}={value}")));
            }
            _ => {
                return Err(
                    declaration.invalid(name, "Expected either a string or hash of options")
                );
            }
        }
    }
    Ok(words)
}
