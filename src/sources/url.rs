//! The secrets that a URL may hold: finding them, and showing the URL without them.

use crate::base::text::percent_encode;
use crate::base::url::Location;

/// The `user:password` or the token in a URL. A bare user, as in `ssh://git@host`, is no secret.
pub fn credentials_in(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let credentials = Location::of(rest).credentials?;
    let is_token = scheme.to_ascii_lowercase().starts_with("http") && !credentials.is_empty();
    if credentials.contains(':') || is_token { Some(credentials) } else { None }
}

pub fn without_credentials(url: &str) -> String {
    match credentials_in(url) {
        Some(secret) => url.replacen(&format!("//{secret}@"), "//[redacted]@", 1),
        None => url.into(),
    }
}

/// With these credentials in place of any that it has.
pub(super) fn with_credentials(url: &str, user: &str, password: &str) -> String {
    let old = match credentials_in(url) {
        Some(secret) => format!("//{secret}@"),
        None => "//".into(),
    };
    let new = format!("//{}:{}@", percent_encode(user, ""), percent_encode(password, ""));
    url.replacen(&old, &new, 1)
}

pub(super) fn without_user_and_query(url: &str) -> String {
    let (scheme, rest) = url.split_once("//").unwrap_or(("", url));
    let before_query = rest.split('?').next().unwrap_or_default();
    let Location { host, path, .. } = Location::of(before_query);
    format!("{scheme}//{host}{path}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_tokens_are_never_shown() {
        assert_eq!(without_credentials("ftp://me:p@ss@host/a@b"), "ftp://[redacted]@host/a@b");
        assert_eq!(without_credentials("https://token@host/a"), "https://[redacted]@host/a");
        assert_eq!(without_credentials("ssh://git@host/a"), "ssh://git@host/a");
        assert_eq!(without_credentials("http://me:p/ss@host/a"), "http://[redacted]@host/a");
        assert_eq!(without_user_and_query("http://me:p/ss@host/a"), "http://host/a");
        assert_eq!(without_user_and_query("http://[::1]/a@b"), "http://[::1]/a@b");
    }
}
