//! Finding lines without reading them all each time, as thousands of resources may share one file.
//!
//! An index is built only once a file has been searched often enough to pay for it. With or without
//! one, the answers are the same.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use crate::base::text;
use crate::resource::Parsed;
use crate::types::shared::lines::{Index, Lines};

/// An index costs about as much to build as this many plain searches.
const SEARCHES_BEFORE_INDEX: u32 = 16;
const TRIPLE: usize = 3;

#[derive(Default)]
pub struct Search {
    pub lines: Lines,
    searches: Cell<u32>,
    by_text: OnceCell<Index>,
    by_triple: OnceCell<Index>,
}

impl Parsed for Search {
    fn is_of(&self, content: &[u8]) -> bool {
        text::is_same(self.lines.bytes(), content)
    }
}

fn add_texts(index: &mut Index, lines: &Lines, added: Range<usize>) {
    added.for_each(|at| index.add(at, lines.text(at)));
}

fn add_triples(index: &mut Index, lines: &Lines, added: Range<usize>) {
    for at in added {
        lines.text(at).windows(TRIPLE).for_each(|triple| index.add(at, triple));
    }
}

type Add = fn(&mut Index, &Lines, Range<usize>);

impl Search {
    /// The same file with other content.
    pub fn with(mut self, content: Vec<u8>) -> Self {
        let gone = self.lines.gone_from(&content);
        let end = self.lines.follow(gone.clone(), content);
        for (index, add) in
            [(&mut self.by_text, add_texts as Add), (&mut self.by_triple, add_triples)]
        {
            if let Some(index) = index.get_mut() {
                let added = index.follow(gone.clone(), end, self.lines.count());
                add(index, &self.lines, added);
            }
        }
        self
    }

    /// `None` while it would not pay.
    fn index<'a>(&self, index: &'a OnceCell<Index>, add: Add) -> Option<&'a Index> {
        let build = || {
            let mut index = Index::default();
            add(&mut index, &self.lines, 0..self.lines.count());
            index
        };
        let searches = self.searches.replace(self.searches.get() + 1);
        (searches >= SEARCHES_BEFORE_INDEX).then(|| index.get_or_init(build))
    }

    /// The lines that are exactly this text, in order.
    pub fn equal_to(&self, text: &[u8]) -> Vec<usize> {
        match self.index(&self.by_text, add_texts) {
            Some(index) => index.in_order(text),
            None => (0..self.lines.count()).filter(|at| self.lines.text(*at) == text).collect(),
        }
    }

    /// The lines that hold every one of these pieces, in order. No piece may be empty.
    pub fn holding(&self, pieces: &[String]) -> Vec<usize> {
        let holds = |at: usize, piece: &[u8]| {
            self.lines.text(at).windows(piece.len()).any(|part| part == piece)
        };
        let triples: Vec<_> = pieces.iter().flat_map(|it| it.as_bytes().windows(TRIPLE)).collect();
        let index = triples.first().and_then(|_| self.index(&self.by_triple, add_triples));
        let rarest = index.and_then(|index| {
            Some(index.in_order(triples.iter().min_by_key(|triple| index.estimate(triple))?))
        });
        let mut found = rarest.unwrap_or_else(|| (0..self.lines.count()).collect());
        found.retain(|at| pieces.iter().all(|piece| holds(*at, piece.as_bytes())));
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::Chance;

    #[test]
    fn the_indexes_find_what_a_plain_search_does() {
        let mut chance = Chance::new(1);
        let mut word = |longest| {
            (0..=chance.below(longest)).map(|_| *chance.pick(&['a', 'b', 'c'])).collect::<String>()
        };
        let mut lines: Vec<String> = (0..200).map(|_| word(8)).collect();
        let mut search = Search::default();
        for step in 0..1000 {
            let at = step * 7 % (lines.len() - 1);
            lines.splice(at..at + step % 3, (0..step / 3 % 3).map(|_| word(8)));
            search = search.with(lines.join("\n").into());
            let those = |test: &dyn Fn(&str) -> bool| {
                (0..lines.len()).filter(|at| test(&lines[*at])).collect::<Vec<_>>()
            };
            let pieces = [word(5), word(2)];
            assert_eq!(search.equal_to(pieces[0].as_bytes()), those(&|line| line == pieces[0]));
            assert_eq!(
                search.holding(&pieces),
                those(&|line| pieces.iter().all(|piece| line.contains(piece)))
            );
        }
        assert!(search.by_text.get().is_some() && search.by_triple.get().is_some());
    }
}
