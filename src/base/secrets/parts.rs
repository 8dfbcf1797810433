//! The parts of a secret that a tool or a message may show by themselves.
//!
//! A Sensitive value is often a URL, a `NAME=value`, a command line or a whole configuration file,
//! of which only a piece is printed. But most words of such a file are no secret, and hiding them
//! wherever they occur would garble every message. So each part has a degree of suspicion.

use crate::base::text::{percent_decode, percent_encode};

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
const TELLING_NAMES: [&str; 8] = ["pass", "pw", "secret", "token", "key", "auth", "cred", "sig"];
/// Messages use these themselves.
const OWN_WORDS: [&str; 8] =
    ["true", "false", "none", "sha1", "sha224", "sha256", "sha384", "sha512"];

pub fn parts_of(secret: &str) -> Vec<Part> {
    let secret = secret.trim();
    let mut parts = Parts(Vec::new());
    parts.add(secret, Suspicion::Certain);
    if !secret.contains('\n') {
        parts.add_only_line(secret);
        return parts.0;
    }
    for line in secret.lines().map(str::trim) {
        if line.len() >= SHORTEST_LINE {
            parts.add(line, Suspicion::Likely);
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
        }
    }

    fn add_only_line(&mut self, line: &str) {
        if let Some((_, value)) = assignment(line) {
            self.add(value, Suspicion::Certain);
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
    }

    fn add_named(&mut self, name: &str, value: &str) {
        let name = name.to_ascii_lowercase();
        let is_telling = TELLING_NAMES.iter().any(|word| name.contains(word));
        let is_secret = is_telling && !value.starts_with('/');
        self.add(value, if is_secret { Suspicion::Certain } else { by_looks(value) });
    }

    fn add_url(&mut self, scheme: &str, rest: &str) {
        let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, path) = location.split_once('/').unwrap_or((location, ""));
        let (credentials, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        match credentials.split_once(':') {
            Some((_, password)) => {
                self.add(credentials, Suspicion::Certain);
                self.add_spellings(password, Suspicion::Certain);
            }
            None => self.add_spellings(credentials, by_looks(credentials)),
        }
        if !path.is_empty() {
            self.add(&format!("{scheme}://{host}/{path}"), Suspicion::Likely);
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

fn by_looks(text: &str) -> Suspicion {
    let is_word = text.chars().all(|c| c.is_alphabetic() || "_-.".contains(c));
    let is_number = text.chars().all(|c| c.is_ascii_digit() || ".:,-".contains(c));
    if text.starts_with('/') || (text.len() <= LONGEST_PLAIN_WORD && (is_word || is_number)) {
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
            ("git@host:a/b0rrowed.git", "a/b0rrowed.git", Some(Likely)),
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
        ] {
            assert_eq!(suspicion(secret, text), expected, "{text} in {secret}");
        }
        crate::base::chance::fuzz_text(&[url, file], |text| drop(parts_of(text)));
    }
}
