//! `vcsrepo_svn_ver`, from puppetlabs-vcsrepo. It is empty, not missing, without Subversion.

use super::host::{ask, capture};
use crate::process;

pub fn svn_version() -> Option<String> {
    if process::which("svn").is_none() {
        return Some(String::new());
    }
    Some(parse(&ask("svn", &["--version", "--quiet"])?).to_owned())
}

/// All that was said, if RubyGems would take it for a version.
fn parse(said: &str) -> &str {
    let version = r"\A(\d+(?:\.[a-zA-Z\d]+)*(?:-[a-zA-Z\d-]+(?:\.[a-zA-Z\d-]+)*)?)\z";
    capture(version, said).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anything_but_a_version_is_empty() {
        assert_eq!(parse("1.14.2"), "1.14.2");
        assert_eq!(parse("1.15.0-dev"), "1.15.0-dev");
        assert_eq!(parse("1.14.2 (r1899510)"), "");
        assert_eq!(parse(""), "");
    }
}
