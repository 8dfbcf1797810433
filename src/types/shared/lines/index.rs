//! Finding lines by key, in a file that changes a few lines at a time.

use std::collections::HashMap;
use std::ops::Range;

use foldhash::fast::RandomState;

/// Lines are known by ids, so that one that moves need not be filed again.
#[derive(Default)]
pub struct Index {
    ids: HashMap<Vec<u8>, Vec<usize>, RandomState>,
    /// Each id's line, unless that has gone.
    places: Vec<Option<usize>>,
}

impl Index {
    /// Files a line under a key. A line's keys are given one after another.
    pub fn add(&mut self, at: usize, key: &[u8]) {
        if self.places.last() != Some(&Some(at)) {
            self.places.push(Some(at));
        }
        let id = self.places.len() - 1;
        match self.ids.get_mut(key) {
            Some(ids) if ids.last() == Some(&id) => {}
            Some(ids) => ids.push(id),
            None => drop(self.ids.insert(key.to_vec(), vec![id])),
        }
    }

    /// At least as many as there are lines with this key.
    pub fn estimate(&self, key: &[u8]) -> usize {
        self.ids.get(key).map_or(0, Vec::len)
    }

    /// In no order.
    pub fn each(&self, key: &[u8]) -> impl Iterator<Item = usize> + use<'_> {
        self.ids.get(key).map_or(&[][..], Vec::as_slice).iter().filter_map(|id| self.places[*id])
    }

    pub fn in_order(&self, key: &[u8]) -> Vec<usize> {
        let mut places: Vec<usize> = self.each(key).collect();
        places.sort_unstable();
        places
    }

    /// Forgets the lines that are `gone`, and moves the later ones to start at `end`. Returns those
    /// that are now to be added: the new ones, or all `count` once it is mostly of lines long gone.
    pub fn follow(&mut self, gone: Range<usize>, end: usize, count: usize) -> Range<usize> {
        if self.places.len() > 2 * count {
            *self = Self::default();
            return 0..count;
        }
        for place in &mut self.places {
            match *place {
                Some(at) if at >= gone.end => *place = Some(at - gone.end + end),
                Some(at) if at >= gone.start => *place = None,
                _ => {}
            }
        }
        gone.start..end
    }
}
