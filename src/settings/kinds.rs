//! The kinds of value that a setting can have. An error says only what was expected: the caller
//! adds the setting's name and where it was written.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::digest::Algorithm;
use crate::base::error::{Result, error, fail};
use crate::base::text::suggestion;
use crate::log::{Color, FACILITIES, Level};

pub trait Kind: Sized {
    /// Whether it is given as `--name` and `--no-name`.
    const IS_FLAG: bool = false;
    const IS_PATH: bool = false;

    fn parse(text: &str) -> Result<Self>;

    fn normalize(text: &str) -> Result<String> {
        Self::parse(text).map(|_| text.to_owned())
    }
}

fn one_of<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T> {
    choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        error!("expected one of {}{}", names.join(", "), suggestion(text, &names))
    })
}

impl Kind for bool {
    const IS_FLAG: bool = true;

    fn parse(text: &str) -> Result<Self> {
        one_of(&text.to_lowercase(), &[("true", true), ("false", false)])
    }
}

impl Kind for String {
    fn parse(text: &str) -> Result<Self> {
        Ok(text.to_owned())
    }
}

impl Kind for PathBuf {
    const IS_PATH: bool = true;

    /// Made absolute now, because a daemon leaves its working directory.
    fn parse(text: &str) -> Result<Self> {
        let path = match (text.strip_prefix("~/"), std::env::home_dir()) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => text.into(),
        };
        std::path::absolute(path).map_err(|_| error!("expected a path"))
    }
}

impl Kind for u16 {
    fn parse(text: &str) -> Result<Self> {
        text.parse().map_err(|_| error!("expected a number up to 65535"))
    }
}

impl Kind for Duration {
    fn parse(text: &str) -> Result<Self> {
        let units = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400), ('y', 365 * 86_400)];
        let (digits, scale) = units
            .iter()
            .find_map(|(unit, scale)| Some((text.strip_suffix(*unit)?, *scale)))
            .unwrap_or((text, 1));
        let count: u32 = digits
            .parse()
            .map_err(|_| error!("expected a duration such as 90, 30s, 15m, 2h, 1d or 1y"))?;
        Ok(Self::from_secs(u64::from(count) * scale))
    }

    fn normalize(text: &str) -> Result<String> {
        Self::parse(text).map(|duration| duration.as_secs().to_string())
    }
}

/// A duration that may be `unlimited`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit(pub Option<Duration>);

impl Limit {
    /// For the settings where 0 also means no limit.
    pub fn nonzero(self) -> Option<Duration> {
        self.0.filter(|duration| !duration.is_zero())
    }
}

impl Kind for Limit {
    fn parse(text: &str) -> Result<Self> {
        if matches!(text, "unlimited" | "") {
            Ok(Self(None))
        } else {
            Duration::parse(text).map(Some).map(Self)
        }
    }

    fn normalize(text: &str) -> Result<String> {
        match Self::parse(text)? {
            Self(Some(duration)) => Ok(duration.as_secs().to_string()),
            Self(None) => Ok(text.to_owned()),
        }
    }
}

/// A number of bytes. As in Puppet's `tidy`, the units are powers of 1,024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

impl Kind for Size {
    fn parse(text: &str) -> Result<Self> {
        let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
        let scale = match &*text[digits.len()..].to_lowercase() {
            "" | "b" => Some(1),
            "k" | "kb" | "kib" => Some(1 << 10),
            "m" | "mb" | "mib" => Some(1 << 20),
            "g" | "gb" | "gib" => Some(1 << 30),
            _ => None,
        };
        let count = digits.trim_end().parse::<u64>().ok();
        let bytes = count.zip(scale).and_then(|(count, scale)| count.checked_mul(scale));
        bytes.map(Self).ok_or_else(|| error!("expected a size such as 0, 4096, 500kB, 8MB or 1GB"))
    }
}

impl<T: Kind> Kind for Option<T> {
    fn parse(text: &str) -> Result<Self> {
        if matches!(text, "" | "none") { Ok(None) } else { T::parse(text).map(Some) }
    }
}

impl<T: Kind> Kind for Vec<T> {
    fn parse(text: &str) -> Result<Self> {
        text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(T::parse).collect()
    }
}

/// The name of a host, node or environment. It goes into paths and URLs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(pub String);

impl Kind for Name {
    fn parse(text: &str) -> Result<Self> {
        if matches!(text, "" | "." | "..")
            || text
                .contains(|c: char| c.is_whitespace() || c.is_control() || "/\\?#\"'".contains(c))
        {
            fail!("expected a name without spaces, quotes or slashes");
        }
        Ok(Self(text.to_owned()))
    }
}

/// A host, and perhaps a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub host: String,
    pub port: Option<u16>,
}

impl Kind for Endpoint {
    fn parse(text: &str) -> Result<Self> {
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if host.ends_with(']') || !host.contains(':') => (host, Some(port)),
            _ => (text, None),
        };
        let port = port
            .map(str::parse)
            .transpose()
            .map_err(|_| error!("expected HOST or HOST:PORT, with commas between"))?;
        Ok(Self { host: Name::parse(host.trim_matches(['[', ']']))?.0, port })
    }
}

impl Endpoint {
    pub fn or_port(&self, port: u16) -> Address {
        Address { host: self.host.clone(), port: self.port.unwrap_or(port) }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub host: String,
    pub port: u16,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { host, port } = self;
        if host.contains(':') { write!(f, "[{host}]:{port}") } else { write!(f, "{host}:{port}") }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Revocation {
    Off,
    Leaf,
    Chain,
}

impl Kind for Revocation {
    fn parse(text: &str) -> Result<Self> {
        one_of(
            text,
            &[
                ("chain", Self::Chain),
                ("true", Self::Chain),
                ("leaf", Self::Leaf),
                ("false", Self::Off),
            ],
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyType {
    Ec,
    Rsa,
}

impl Kind for KeyType {
    fn parse(text: &str) -> Result<Self> {
        one_of(text, &[("ec", Self::Ec), ("rsa", Self::Rsa)])
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interpreter {
    Auto,
    None,
    At(PathBuf),
}

impl Kind for Interpreter {
    fn parse(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "none" | "false" => Ok(Self::None),
            path if Path::new(path).is_absolute() => Ok(Self::At(path.into())),
            _ => fail!("expected auto, none or the full path of a Ruby"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Facility(pub u8);

impl Kind for Facility {
    fn parse(text: &str) -> Result<Self> {
        one_of(&text.to_lowercase(), &FACILITIES).map(Self)
    }
}

#[derive(Clone, Copy)]
pub struct Niceness(pub i32);

impl Kind for Niceness {
    fn parse(text: &str) -> Result<Self> {
        text.parse()
            .or_else(|_| one_of(text, &[("high", -10), ("normal", 0), ("low", 10), ("idle", 19)]))
            .map(Self)
    }
}

impl Kind for Level {
    fn parse(text: &str) -> Result<Self> {
        one_of(text, &Self::NAMES)
    }
}

impl Kind for Color {
    fn parse(text: &str) -> Result<Self> {
        let auto = Self::Auto;
        one_of(
            text,
            &[
                ("ansi", auto),
                ("true", auto),
                ("always", Self::Always),
                ("false", Self::None),
                ("html", Self::None),
            ],
        )
    }
}

impl Kind for Algorithm {
    fn parse(text: &str) -> Result<Self> {
        one_of(text, &Self::ALL.map(|algorithm| (algorithm.name(), algorithm)))
    }
}

/// One of the ways to compare content, by the name that the server knows it by.
#[derive(Clone, Copy)]
pub struct ChecksumType(pub &'static str);

impl Kind for ChecksumType {
    fn parse(text: &str) -> Result<Self> {
        let names = "sha256 sha256lite sha384 sha512 sha224 sha1 sha1lite md5 md5lite mtime ctime";
        one_of(text, &names.split(' ').map(|name| (name, Self(name))).collect::<Vec<_>>())
    }
}
