//! Taking secrets out of text.

mod parts;

use std::collections::{BTreeSet, HashMap};
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use foldhash::fast::RandomState;
pub use parts::{Part, Suspicion, parts_of};

use parts::SHORTEST_PART;

pub const REDACTED: &str = "[redacted]";
/// A word or a number that is shorter occurs within others by chance.
const SHORTEST_WITHIN_WORDS: usize = 8;

/// By their first bytes, so that a search takes one pass however many there are.
#[derive(Default)]
pub struct Secrets(HashMap<[u8; SHORTEST_PART], BTreeSet<Vec<u8>>, RandomState>);

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, part: Part) {
        if let Some(start) = part.text.as_bytes().first_chunk() {
            self.0.entry(*start).or_default().insert(part.text.into_bytes());
        }
    }

    pub fn add_all(&mut self, others: Self) {
        for (start, texts) in others.0 {
            self.0.entry(start).or_default().extend(texts);
        }
    }

    pub fn forget(&mut self, text: &str) {
        if let Some(texts) = text.as_bytes().first_chunk().and_then(|it| self.0.get_mut(it)) {
            texts.remove(text.as_bytes());
        }
    }

    pub fn forget_all_in(&mut self, text: &str) {
        for place in self.places_in(text) {
            self.forget(&text[place]);
        }
    }

    /// For text that may be about anything.
    pub fn remove_from(&self, text: String) -> String {
        let mut places = self.places_in(&text);
        places.retain(|place| !is_chance(&text, place.clone()));
        blot_out(text, &places)
    }

    /// For text that is about what holds the secrets.
    pub fn remove_strictly_from(&self, text: String) -> String {
        let places = self.places_in(&text);
        blot_out(text, &places)
    }

    /// In the order of their starts. They may overlap.
    fn places_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        if self.is_empty() {
            return places;
        }
        let bytes = text.as_bytes();
        for (at, start) in bytes.windows(SHORTEST_PART).enumerate() {
            let Some(secrets) = self.0.get(start) else { continue };
            // A file's lines often start alike. Any secret that the text starts with is also the
            // start of the last one that sorts before the text.
            let mut rest = &bytes[at..];
            while let Some(near) = secrets.range::<[u8], _>((Unbounded, Included(rest))).next_back()
            {
                let mut common = near.iter().zip(rest).take_while(|(a, b)| a == b).count();
                if common == near.len() {
                    places.push(at..at + common);
                    common -= 1;
                }
                rest = &rest[..common];
            }
        }
        places
    }
}

/// Whether it is a short word within a longer one, as `test` is in `latest`; likewise for numbers.
fn is_chance(text: &str, place: Range<usize>) -> bool {
    let found = &text[place.clone()];
    let continues = |is_alike: fn(char) -> bool| {
        found.chars().all(is_alike)
            && (text[..place.start].ends_with(char::is_alphanumeric)
                || text[place.end..].starts_with(char::is_alphanumeric))
    };
    found.len() < SHORTEST_WITHIN_WORDS
        && (continues(char::is_alphabetic) || continues(char::is_numeric))
}

fn blot_out(text: String, places: &[Range<usize>]) -> String {
    if places.is_empty() {
        return text;
    }
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for place in places {
        if place.start >= done {
            kept += &text[done..place.start];
            kept += REDACTED;
        }
        done = done.max(place.end);
    }
    kept + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(texts: &[&str]) -> Secrets {
        let mut secrets = Secrets::default();
        texts.iter().flat_map(|text| parts_of(text)).for_each(|part| secrets.add(part));
        secrets
    }

    #[test]
    fn secrets_that_overlap_leave_nothing_of_either() {
        let said = secrets(&["abcd12", "d12éfg"]).remove_from("<abcd12éfg> d12éfg".into());
        assert_eq!(said, "<[redacted]> [redacted]");
    }

    #[test]
    fn each_of_many_secrets_that_start_alike_is_found() {
        let secrets = secrets(&["pw12", "pw123", "pw1230", "pw1234x", "pw129"]);
        assert_eq!(secrets.places_in("pw12345 pw11"), [0..5, 0..4]);
    }

    #[test]
    fn a_short_word_counts_within_another_only_where_it_is_expected() {
        let secrets = secrets(&["test", "pw12"]);
        assert_eq!(
            secrets.remove_from("latest test -ppw12".into()),
            "latest [redacted] -p[redacted]"
        );
        assert_eq!(secrets.remove_strictly_from("-ptest".into()), "-p[redacted]");
    }
}
