//! Finding lines without reading them all each time, as thousands of resources may share one file.
//!
//! An index is built only once a file has been searched often enough to pay for it. With or without
//! one, the answers are the same.

use std::cell::{Cell, OnceCell};
use std::collections::HashMap;

use crate::resource::Parsed;
use crate::types::shared::lines::Lines;

/// An index costs about as much to build as this many plain searches.
const SEARCHES_BEFORE_INDEX: u32 = 16;

type Triple = [u8; 3];

pub struct Search {
    pub lines: Lines,
    searches: Cell<u32>,
    /// Line numbers in the order of their text.
    sorted: OnceCell<Vec<usize>>,
    by_triple: OnceCell<HashMap<Triple, Vec<u32>>>,
}

fn triples(text: &[u8]) -> impl Iterator<Item = Triple> {
    text.windows(3).filter_map(|triple| triple.try_into().ok())
}

impl Parsed for Search {
    fn is_of(&self, content: &[u8]) -> bool {
        self.lines.bytes() == content
    }
}

impl Search {
    pub fn new(lines: Lines) -> Self {
        Self { lines, searches: Cell::new(0), sorted: OnceCell::new(), by_triple: OnceCell::new() }
    }

    fn is_worth_an_index(&self) -> bool {
        self.searches.replace(self.searches.get() + 1) >= SEARCHES_BEFORE_INDEX
    }

    /// The lines that are exactly this text, in order.
    pub fn equal_to(&self, text: &[u8]) -> Vec<usize> {
        let (lines, all) = (&self.lines, 0..self.lines.count());
        let is_equal = |at: &usize| lines.text(*at) == text;
        if !self.is_worth_an_index() {
            return all.filter(is_equal).collect();
        }
        let sorted = self.sorted.get_or_init(|| {
            let mut sorted: Vec<usize> = all.collect();
            sorted.sort_by_key(|at| lines.text(*at));
            sorted
        });
        sorted[sorted.partition_point(|at| lines.text(*at) < text)..]
            .iter()
            .copied()
            .take_while(is_equal)
            .collect()
    }

    /// The lines that hold every one of these pieces, in order. No piece may be empty.
    pub fn holding(&self, pieces: &[String]) -> Vec<usize> {
        let holds = |at: usize, piece: &[u8]| {
            self.lines.text(at).windows(piece.len()).any(|part| part == piece)
        };
        let holds_all = |at: &usize| pieces.iter().all(|piece| holds(*at, piece.as_bytes()));
        let mut wanted = pieces.iter().flat_map(|piece| triples(piece.as_bytes())).peekable();
        if wanted.peek().is_none() || !self.is_worth_an_index() {
            return (0..self.lines.count()).filter(holds_all).collect();
        }
        let index = self.by_triple.get_or_init(|| self.index_triples());
        let rarest = wanted
            .map(|triple| index.get(&triple).map_or(&[][..], Vec::as_slice))
            .min_by_key(|it| it.len());
        rarest.unwrap_or_default().iter().map(|at| *at as usize).filter(holds_all).collect()
    }

    fn index_triples(&self) -> HashMap<Triple, Vec<u32>> {
        let mut index: HashMap<Triple, Vec<u32>> = HashMap::new();
        for at in 0..self.lines.count() {
            for triple in triples(self.lines.text(at)) {
                let holders = index.entry(triple).or_default();
                if holders.last() != Some(&(at as u32)) {
                    holders.push(at as u32);
                }
            }
        }
        index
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
        let lines: Vec<String> = (0..200).map(|_| word(8)).collect();
        let search = Search::new(Lines::new(lines.join("\n").into()));
        let those = |test: &dyn Fn(&str) -> bool| {
            (0..200).filter(|at| test(&lines[*at])).collect::<Vec<_>>()
        };
        for _ in 0..300 {
            let pieces = [word(5), word(2)];
            assert_eq!(search.equal_to(pieces[0].as_bytes()), those(&|line| line == pieces[0]));
            assert_eq!(
                search.holding(&pieces),
                those(&|line| pieces.iter().all(|piece| line.contains(piece)))
            );
        }
        assert!(search.sorted.get().is_some() && search.by_triple.get().is_some());
    }
}
