//! Showing a URL without the secrets that it may hold.

/// The `user:password` or the token in a URL.
pub fn credentials_in(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let (credentials, _) = rest.split('/').next()?.rsplit_once('@')?;
    Some(credentials)
        .filter(|it| it.contains(':') || (scheme.starts_with("http") && !it.is_empty()))
}

pub fn without_credentials(url: &str) -> String {
    credentials_in(url)
        .map_or_else(|| url.into(), |it| url.replacen(&format!("//{it}@"), "//[redacted]@", 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_tokens_are_never_shown() {
        assert_eq!(without_credentials("ftp://me:p@ss@host/a@b"), "ftp://[redacted]@host/a@b");
        assert_eq!(without_credentials("https://token@host/a"), "https://[redacted]@host/a");
        assert_eq!(without_credentials("ssh://git@host/a"), "ssh://git@host/a");
    }
}
