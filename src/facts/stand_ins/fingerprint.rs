//! Tells releases of a Ruby file apart.

use crate::base::digest::Algorithm;

/// The start of a digest of the file's code. Line ends, indentation, blank lines and whole-line
/// comments do not count, since checkouts and packagers change those.
pub fn fingerprint(ruby: &[u8]) -> String {
    let ruby = ruby.strip_prefix("\u{feff}".as_bytes()).unwrap_or(ruby);
    let code: Vec<_> = ruby
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .filter(|line| !line.is_empty() && !line.starts_with(b"#"))
        .collect();
    let mut digest = Algorithm::Sha256.of(&code.join(&b'\n'));
    digest.truncate(16);
    digest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_start_of_a_sha256_of_the_joined_lines() {
        assert_eq!(fingerprint(b"abc\n"), "ba7816bf8f01cfea");
        assert_eq!(fingerprint(b"a\nb\n"), Algorithm::Sha256.of(b"a\nb")[..16]);
        assert_eq!(fingerprint(b"# nothing\n"), "e3b0c44298fc1c14");
    }

    #[test]
    fn layout_and_whole_line_comments_do_not_count() {
        for same in
            ["a\r\nb\r\n", "\u{feff}# note\na\nb", "\n  a \t\n \n\tb\n\n", "a\n  # note\nb\n"]
        {
            assert_eq!(fingerprint(same.as_bytes()), fingerprint(b"a\nb"), "{same:?}");
        }
    }

    #[test]
    fn all_else_counts() {
        for other in [&b"a b c"[..], b"a  b\nc", b"c\na b", b"a b # note\nc", b"a b\nc\xff"] {
            assert_ne!(fingerprint(other), fingerprint(b"a b\nc"), "{other:?}");
        }
    }
}
