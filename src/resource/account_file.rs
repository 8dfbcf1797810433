//! Finding lines in /etc/passwd, /etc/group or /etc/shadow.
//!
//! A run that adds accounts sees a new file after each, and asks it few questions. So no line is
//! parsed until it is wanted, and an index is built only once it would pay.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;
use std::path::Path;

use crate::base::error::Result;
use crate::base::text::MIB;
use crate::sys;

/// An index costs about as much to build as this many plain searches.
const SEARCHES_BEFORE_INDEX: u32 = 16;

/// What a line is found by.
#[derive(Clone, Copy)]
pub enum Key {
    /// Its name, or the number in its third field.
    Identity,
    /// One of the names in its fourth field.
    Member,
}

impl Key {
    fn all_in(self, line: &str) -> Vec<&str> {
        let mut fields = line.split(':');
        match self {
            Self::Identity => {
                let (name, id) = (fields.next(), fields.nth(1));
                let id = id.map(|id| id.trim_start_matches(['+', '0']));
                name.into_iter().chain(id.map(|id| if id.is_empty() { "0" } else { id })).collect()
            }
            Self::Member => fields.nth(3).unwrap_or_default().split(',').collect(),
        }
    }
}

/// Where the lines that have a word start and end.
type Index = HashMap<String, Vec<(usize, usize)>>;

#[derive(Default)]
pub struct AccountFile {
    text: String,
    searches: Cell<u32>,
    /// One for each kind of key.
    indexes: [OnceCell<Index>; 2],
}

impl AccountFile {
    /// One that does not exist is empty.
    pub fn read(path: &str) -> Result<Self> {
        let bytes = sys::read_optional(Path::new(path), 256 * MIB)?.unwrap_or_default();
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        Ok(Self { text, ..Self::default() })
    }

    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text.lines().filter(|line| !line.starts_with('#'))
    }

    /// In the file's order.
    pub fn lines_with(&self, key: Key, word: &str) -> Vec<&str> {
        if self.searches.get() < SEARCHES_BEFORE_INDEX {
            self.searches.set(self.searches.get() + 1);
            let has_word = |line: &&str| line.contains(word) && key.all_in(line).contains(&word);
            return self.lines().filter(has_word).collect();
        }
        let places = self.indexes[key as usize].get_or_init(|| self.index(key)).get(word);
        places.into_iter().flatten().map(|&(start, end)| &self.text[start..end]).collect()
    }

    fn index(&self, key: Key) -> Index {
        let mut index = Index::new();
        for line in self.lines() {
            let start = line.as_ptr().addr() - self.text.as_ptr().addr();
            for word in key.all_in(line) {
                let places = index.entry(word.to_owned()).or_default();
                if places.last().is_none_or(|(last, _)| *last != start) {
                    places.push((start, start + line.len()));
                }
            }
        }
        index
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answers_are_the_same_with_an_index() {
        let [root, ann, anna, seven] =
            ["root:x:0:", "ann:x:007:anna,b,b", "anna:x:70:ann", "7:x:7:"];
        let text = format!("{root}\n#ann:x:7:b\n{ann}\r\n\n{anna}\n{seven}");
        let file = AccountFile { text, ..AccountFile::default() };
        for _ in 0..SEARCHES_BEFORE_INDEX {
            assert_eq!(file.lines_with(Key::Identity, "0"), [root]);
            assert_eq!(file.lines_with(Key::Identity, "ann"), [ann]);
            assert_eq!(file.lines_with(Key::Identity, "7"), [ann, seven]);
            assert_eq!(file.lines_with(Key::Member, "ann"), [anna]);
            assert_eq!(file.lines_with(Key::Member, "b"), [ann]);
            assert!(file.lines_with(Key::Member, "root").is_empty());
        }
        assert!(file.indexes.iter().all(|index| index.get().is_some()));
    }
}
