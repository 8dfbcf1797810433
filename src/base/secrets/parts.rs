//! The parts of a secret that a tool or a message may show by themselves.
//!
//! A Sensitive value is often a URL, a `NAME=value`, a command line or a whole configuration file,
//! of which only a piece is printed. But most words of such a file are no secret, and hiding them
//! wherever they occur would garble every message. So each part has a degree of suspicion.

use crate::base::text::{percent_decode, percent_encode};
use crate::base::url::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suspicion {
    /// A plain word, number or path within a secret of one line.
    Slight,
    /// A line of a file, a URL's path, or something that looks like a token.
    Likely,
    /// The whole, a password, or a value that is named like a secret.
    Certain,
}

pub struct Part {
    pub text: String,
    pub suspicion: Suspicion,
}

/// Shorter ones would match by chance.
pub const SHORTEST_PART: usize = 4;
const SHORTEST_LINE: usize = 8;
const LONGEST_PLAIN_WORD: usize = 11;
const SHORTEST_TOKEN: usize = 10;
const TELLING_WORDS: [&str; 3] = ["passw", "passphrase", "secret"];
/// These tell nothing elsewhere in a name, as in `auth_type` and `key_owner`.
const TELLING_ENDS: [&str; 10] =
    ["pass", "pw", "pwd", "token", "key", "auth", "credential", "credentials", "sig", "signature"];
/// Messages use these themselves.
const OWN_WORDS: [&str; 12] = [
    "true", "false", "none", "file", "link", "present", "absent", "sha1", "sha224", "sha256",
    "sha384", "sha512",
];

pub fn parts_of(secret: &str) -> Vec<Part> {
    let secret = secret.trim();
    let mut parts = Parts(Vec::new());
    parts.add(secret, Suspicion::Certain);
    if !secret.contains('\n') {
        parts.add_only_line(secret);
        return parts.0;
    }
    for line in secret.lines().map(str::trim) {
        if line.len() >= SHORTEST_LINE && !is_boilerplate(line) {
            parts.add(line, Suspicion::Likely);
        } else if line.chars().all(char::is_alphanumeric) {
            parts.add(line, by_looks(line));
        }
        parts.add_within(line);
    }
    parts.0.retain(|part| part.suspicion > Suspicion::Slight);
    parts.0
}

struct Parts(Vec<Part>);

impl Parts {
    fn add(&mut self, text: &str, suspicion: Suspicion) {
        if text.len() >= SHORTEST_PART && !OWN_WORDS.contains(&text) {
            self.0.push(Part { text: text.to_owned(), suspicion });
            if suspicion == Suspicion::Certain && !text.contains('\n') {
                self.add_quoted(text);
            }
        }
    }

    /// As a message has it between quotes of either kind.
    fn add_quoted(&mut self, text: &str) {
        for quote in ["'", "\""] {
            let escaped = text.replace('\\', r"\\").replace(quote, &format!(r"\{quote}"));
            if escaped != text {
                self.0.push(Part { text: escaped, suspicion: Suspicion::Certain });
            }
        }
    }

    fn add_only_line(&mut self, line: &str) {
        if let Some((_, value)) = assignment(line) {
            self.add(value, if is_path(value) { Suspicion::Likely } else { Suspicion::Certain });
        }
        for word in words(line) {
            self.add(word, by_looks(word));
        }
        self.add_within(line);
    }

    fn add_within(&mut self, line: &str) {
        if let Some((name, value)) = assignment(line) {
            self.add_named(name, value);
        }
        for word in words(line) {
            if let Some((scheme, rest)) = word.split_once("://") {
                self.add_url(scheme, rest);
            } else if let Some((name, value)) = word.split_once('=') {
                self.add_named(name, value);
            } else if let Some((_, path)) = word.split_once('@').and_then(|it| it.1.split_once(':'))
            {
                self.add_path(path);
            }
        }
        if !is_boilerplate(line) {
            self.add_fields(line);
        }
    }

    /// For any other syntax: JSON, XML, PHP, `requirepass word`, or columns between colons.
    fn add_fields(&mut self, line: &str) {
        let fields = words(line).flat_map(|word| word.split(|c| "=:,;<>(){}[]".contains(c)));
        let mut previous = "";
        for field in fields.filter(|field| !field.is_empty()) {
            if is_token(field) || (is_telling(previous) && !is_path(field)) {
                self.add(field, Suspicion::Likely);
            }
            previous = field;
        }
    }

    fn add_named(&mut self, name: &str, value: &str) {
        let is_secret = is_telling(name) && !is_path(value);
        let otherwise = if is_host(value) { Suspicion::Slight } else { by_looks(value) };
        self.add(value, if is_secret { Suspicion::Certain } else { otherwise });
    }

    fn add_url(&mut self, scheme: &str, rest: &str) {
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let Location { credentials, host, path } = Location::of(location);
        let credentials = credentials.unwrap_or_default();
        match credentials.split_once(':') {
            Some((_, password)) => {
                self.add(credentials, Suspicion::Certain);
                self.add_spellings(password, Suspicion::Certain);
            }
            None => self.add_spellings(credentials, by_looks(credentials)),
        }
        if !matches!(path, "" | "/") {
            self.add(&format!("{scheme}://{host}{path}"), Suspicion::Likely);
            self.add_path(path);
        }
        self.add_spellings(query, Suspicion::Likely);
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            self.add_named(name, value);
            self.add_named(name, &String::from_utf8_lossy(&percent_decode(value)));
        }
    }

    fn add_path(&mut self, path: &str) {
        let path = path.trim_matches('/');
        if path.contains('/') {
            self.add_spellings(path, Suspicion::Likely);
        }
        for segment in path.split('/') {
            self.add_spellings(segment, by_looks(segment));
        }
    }

    /// As it is, escaped for a URL, and unescaped.
    fn add_spellings(&mut self, text: &str, suspicion: Suspicion) {
        self.add(text, suspicion);
        self.add(&percent_encode(text, "/=&"), suspicion);
        self.add(&String::from_utf8_lossy(&percent_decode(text)), suspicion);
    }
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || matches!(c, '"' | '\''))
}

/// `NAME=value`, `name = "value";` or `Name: value`.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("export ").unwrap_or(line);
    let at = line.find(['=', ':'])?;
    let (name, value) = (line[..at].trim(), &line[at + 1..]);
    if name.contains(char::is_whitespace) || line[at..].starts_with("://") {
        return None;
    }
    Some((name, value.trim().trim_end_matches([',', ';']).trim_matches(['"', '\''])))
}

fn is_telling(name: &str) -> bool {
    let name = name.trim_end_matches(|c: char| !c.is_alphabetic()).to_ascii_lowercase();
    TELLING_WORDS.iter().any(|word| name.contains(word))
        || TELLING_ENDS.iter().any(|end| name.ends_with(end))
}

/// A comment or a section's heading, which many files share.
fn is_boilerplate(line: &str) -> bool {
    let is_heading = line.starts_with('[') && line.ends_with(']') && !line.contains(['"', '\'']);
    (is_heading || line.starts_with(['#', ';'])) && !line.contains(|c: char| c.is_ascii_digit())
}

/// A key in Base64 may start with a slash too.
fn is_path(text: &str) -> bool {
    text.starts_with('/') && !text.contains(|c: char| c.is_ascii_uppercase() || c == '+')
}

fn is_host(text: &str) -> bool {
    let is_plain = text.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-' | '.'));
    is_plain && text.matches('.').count() >= 2 && !text.split('.').any(is_token)
}

fn is_token(text: &str) -> bool {
    text.len() >= SHORTEST_TOKEN
        && text.chars().all(char::is_alphanumeric)
        && text.contains(char::is_alphabetic)
        && text.contains(char::is_numeric)
}

fn by_looks(text: &str) -> Suspicion {
    let is_word = text.chars().all(|c| c.is_alphabetic() || "_-.".contains(c));
    let is_number = text.chars().all(|c| c.is_ascii_digit() || ".:,-".contains(c));
    if is_path(text) || (text.len() <= LONGEST_PLAIN_WORD && (is_word || is_number)) {
        Suspicion::Slight
    } else {
        Suspicion::Likely
    }
}

#[cfg(test)]
mod tests {
    use super::Suspicion::{Certain, Likely, Slight};
    use super::*;

    fn suspicion(secret: &str, text: &str) -> Option<Suspicion> {
        parts_of(secret).iter().filter(|part| part.text == text).map(|part| part.suspicion).max()
    }

    #[test]
    fn each_part_is_as_suspect_as_its_place_and_its_looks() {
        let url = "https://me:p%40ss@host/plain/t0ken?sig=a%2Fbcd&format=json";
        let file = "[client]\nuser = root\npassword = \"swordfish\"\nid: a1b2c3\nkey=/etc/key\n";
        for (secret, text, expected) in [
            (url, "p@ss", Some(Certain)),
            (url, "a/bcd", Some(Certain)),
            (url, "plain/t0ken", Some(Likely)),
            (url, "t0ken", Some(Likely)),
            (url, "json", Some(Slight)),
            (url, "host", None),
            ("https://me:pa/ss@host/a", "pa/ss", Some(Certain)),
            ("git@host:a/b0rrowed.git", "a/b0rrowed.git", Some(Certain)),
            ("NAME=two words", "two words", Some(Certain)),
            ("Authorization: Bearer a1b2c3", "a1b2c3", Some(Likely)),
            ("login --password=swordfish --as=root", "swordfish", Some(Certain)),
            ("login --password=swordfish --as=root", "root", Some(Slight)),
            (file, "swordfish", Some(Certain)),
            (file, "a1b2c3", Some(Likely)),
            (file, "user = root", Some(Likely)),
            (file, "root", None),
            (file, "/etc/key", None),
            ("DEBUG=true", "true", None),
            (r#"a\b"c"#, r#"a\\b\"c"#, Some(Certain)),
            ("it's", r"it\'s", Some(Certain)),
            ("me\nhush12", "hush12", Some(Likely)),
            ("PATH=/usr/bin", "/usr/bin", Some(Likely)),
        ] {
            assert_eq!(suspicion(secret, text), expected, "{text} in {secret}");
        }
        crate::base::chance::fuzz_text(&[url, file], |text| drop(parts_of(text)));
    }

    #[test]
    fn a_files_password_is_found_in_any_syntax() {
        for (line, password) in [
            ("secret_access_key = /aB3+x", "/aB3+x"),
            ("requirepass hush", "hush"),
            ("- password: hush", "hush"),
            ("define('DB_PASSWORD', 'hush');", "hush"),
            ("<password>hush</password>", "hush"),
            (r#"{"user":"me","token":"hush"}"#, "hush"),
            ("db:5432:app:me:hush4u2know", "hush4u2know"),
        ] {
            assert!(suspicion(&format!("a\n{line}"), password) >= Some(Likely), "{line}");
        }
    }

    #[test]
    fn a_files_ordinary_words_are_no_secret() {
        for (line, word) in [
            ("auth_type = password", "password"),
            ("key_owner = root", "root"),
            ("session_key = file", "file"),
            ("server = db01.example.com", "db01.example.com"),
            ("bind = 192.168.100.200", "192.168.100.200"),
            ("[mysqldump]", "[mysqldump]"),
            ("# The password must be long", "must"),
            ("#!/bin/bash", "#!/bin/bash"),
        ] {
            assert_eq!(suspicion(&format!("a\n{line}"), word), None, "{line}");
        }
    }
}
