//! Where a URL's credentials are, for all that must keep them secret.

/// What follows a URL's `//`.
pub struct Location<'a> {
    /// `user:password` or a token, without the `@`.
    pub credentials: Option<&'a str>,
    /// With its port.
    pub host: &'a str,
    /// Empty, or from its first slash to the end.
    pub path: &'a str,
}

impl<'a> Location<'a> {
    pub fn of(text: &'a str) -> Self {
        let slash_from = |at: usize| at + text[at..].find('/').unwrap_or(text.len() - at);
        let mut end = slash_from(0);
        // A password with a slash that is not escaped leaves a port that is no number.
        let port = text[..end].rsplit_once(':').map_or("", |(_, port)| port);
        if !port.contains(['@', ']'])
            && port.contains(|c: char| !c.is_ascii_digit())
            && let Some(at) = text[end..].find('@')
        {
            end = slash_from(end + at);
        }
        let (authority, path) = text.split_at(end);
        match authority.rsplit_once('@') {
            Some((credentials, host)) => Self { credentials: Some(credentials), host, path },
            None => Self { credentials: None, host: authority, path },
        }
    }
}
