//! Keeping a secret URL out of the arguments of git, which every user can read.
//!
//! git is given [`STAND_IN`], and is told through its environment what that stands for. It would
//! hand a URL's password to its transport as an argument, so that comes from a credential helper.

use crate::base::error::{Result, fail};
use crate::base::text::percent_decode;
use crate::base::url::Location;
use crate::types::shared::shell::single_quoted;

pub const STAND_IN: &str = "poppet-secret-url:";
pub const USER_VARIABLE: &str = "POPPET_GIT_USER";
pub const PASSWORD_VARIABLE: &str = "POPPET_GIT_PASSWORD";

pub struct Setting {
    pub key: String,
    pub value: String,
}

impl Setting {
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// As `GIT_CONFIG_PARAMETERS` has it.
    pub fn to_parameter(&self) -> String {
        // The second form takes any key, but needs git 2.31.
        if self.key.contains('=') {
            format!("{}={}", single_quoted(&self.key), single_quoted(&self.value))
        } else {
            single_quoted(&format!("{}={}", self.key, self.value))
        }
    }
}

/// What git needs in order to reach a URL that it is not given.
#[derive(Default)]
pub struct Access {
    pub settings: Vec<Setting>,
    pub user: String,
    pub password: String,
}

impl Access {
    pub fn to(url: &str) -> Result<Self> {
        let instead_of =
            |plain: &str, name: &str| Setting::new(format!("url.{plain}.insteadOf"), name);
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let Location { credentials, host, path } = Location::of(rest);
        // As in `https::https://host`.
        let (transport, protocol) = scheme.split_once("::").unwrap_or((scheme, scheme));
        let asks_helpers = matches!(&*transport.to_lowercase(), "http" | "https" | "ftp" | "ftps");
        let Some(credentials) = credentials.filter(|_| asks_helpers) else {
            return Ok(Self { settings: vec![instead_of(url, STAND_IN)], ..Self::default() });
        };
        if credentials.contains('/') {
            fail!(
                "The repository's URL has a port that is no number, or a slash in its password, \
                 which git cannot read; if it is a slash, write it as %2F"
            );
        }

        let decoded = |text| String::from_utf8_lossy(&percent_decode(text)).into_owned();
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let plain = format!("{scheme}://{host}{path}");
        let credential = |name| format!("credential.{protocol}://{host}.{name}");
        let mut settings = vec![
            instead_of(&plain, STAND_IN),
            instead_of(plain.trim_end_matches('/'), url.trim_end_matches('/')),
            Setting::new(credential("username"), decoded(user)),
        ];
        // The user's helpers may know a password that the URL lacks. They must not store ours.
        if !password.is_empty() {
            settings.push(Setting::new(credential("helper"), ""));
        }
        let answer =
            format!(r#"'username=%s\npassword=%s\n' "${USER_VARIABLE}" "${PASSWORD_VARIABLE}""#);
        let helper = format!(r#"!f() {{ test "$1" != get || printf {answer}; }}; f"#);
        settings.push(Setting::new(credential("helper"), helper));
        Ok(Self { settings, user: decoded(user), password: decoded(password) })
    }
}

/// A repository's configuration with the URL where git has written [`STAND_IN`].
pub fn filled_in(config: &str, url: &str) -> String {
    let mut value = url.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    if url.contains([';', '#']) || url.trim() != url {
        value = format!("\"{value}\"");
    }
    config.replace(STAND_IN, &value)
}
