//! The checks that every format must pass.

use super::{Format, Record, Table};
use crate::base::chance::{self, Chance};

pub fn records(format: &'static Format, text: &str) -> Vec<Record> {
    Table::parse(format, text.as_bytes()).records().map(|(_, record)| record.clone()).collect()
}

/// The text after its first record has been edited.
pub fn edited(format: &'static Format, text: &str, edit: impl Fn(Record) -> Record) -> String {
    let mut table = Table::parse(format, text.as_bytes());
    let (at, record) =
        table.records().map(|(at, record)| (at, edit(record.clone()))).next().unwrap();
    table.put(Some(at), &record, &table.lines(at)).unwrap();
    String::from_utf8(table.bytes().to_vec()).unwrap()
}

/// Mangled files keep every byte, and rewriting any record in them adds no other.
pub fn survives_damage(format: &'static Format, entries: &[&str]) {
    chance::fuzz(&[entries.concat()], |bytes| {
        let mut table = Table::parse(format, bytes);
        assert_eq!(table.bytes(), bytes);
        let all: Vec<_> = table.records().map(|(at, record)| (at, record.clone())).collect();
        for (at, record) in &all {
            let _ = table.put(Some(*at), record, &table.lines(*at));
        }
        assert_eq!(Table::parse(format, table.bytes()).records().count(), all.len());
    });
}

/// Each of `entries` is one named record. In any order and among any other lines, saved in any way,
/// they read the same; and rewriting or removing one leaves every other byte as it was.
pub fn round_trips(format: &'static Format, entries: &[&str]) {
    const OTHER_LINES: [&[u8]; 4] = [b"", b"\n", b"#  caf\xe9 \t\n", b"# HEADER: old\n\n"];
    for seed in 0..300 {
        let mut chance = Chance::new(seed);
        let ending = *chance.pick(&["\n", "\r\n"]);
        let saved = |bytes: &[u8]| {
            bytes.split(|byte| *byte == b'\n').collect::<Vec<_>>().join(ending.as_bytes())
        };
        let mut order = entries.to_vec();
        order.rotate_left(chance.below(entries.len()));
        let mut pieces = vec![chance.pick(&["", "\u{feff}"]).as_bytes().to_vec()];
        for entry in &order {
            pieces.extend([saved(chance.pick::<&[u8]>(&OTHER_LINES)), saved(entry.as_bytes())]);
        }
        if let (Some(last), 0) = (pieces.last_mut(), chance.below(2)) {
            last.truncate(last.len() - ending.len());
        }
        let expected: Vec<_> = order.iter().flat_map(|entry| records(format, entry)).collect();
        assert_eq!(expected.len(), entries.len());
        let read = |bytes: &[u8]| {
            Table::parse(format, bytes).records().map(|(_, it)| it.clone()).collect::<Vec<_>>()
        };
        assert_eq!(read(&pieces.concat()), expected, "seed {seed}");

        let chosen = chance.below(entries.len());
        let (before, after) =
            (pieces[..2 * chosen + 2].concat(), pieces[2 * chosen + 3..].concat());
        let mut table = Table::parse(format, &pieces.concat());
        let at = table.find(&expected[chosen].name).unwrap();
        table.put(Some(at), &expected[chosen], &table.lines(at)).unwrap();
        let rewritten = table.bytes().to_vec();
        assert!(rewritten.starts_with(&before) && rewritten.ends_with(&after), "seed {seed}");
        assert_eq!(read(&rewritten), expected, "seed {seed}");

        table.remove(at);
        assert_eq!(table.bytes(), [before, after].concat(), "seed {seed}");
        table.put(None, &expected[chosen], &[]).unwrap();
        let mut moved = expected.clone();
        moved[chosen..].rotate_left(1);
        assert_eq!(read(table.bytes()), moved, "seed {seed}");

        follows_edits(format, &pieces.concat(), &expected, &mut chance);
    }
}

/// A table that is kept through many edits does just what one that is parsed for each would.
fn follows_edits(format: &'static Format, content: &[u8], all: &[Record], chance: &mut Chance) {
    let mut kept = Table::parse(format, content);
    for _ in 0..12 {
        let (record, removes) = (chance.pick(all), chance.below(2) == 0);
        let mut fresh = Table::parse(format, kept.bytes());
        let [kept, fresh] = [&mut kept, &mut fresh].map(|table| {
            match table.find(&record.name) {
                Some(at) if removes => table.remove(at),
                at => {
                    let old = at.map(|at| table.lines(at)).unwrap_or_default();
                    table.put(at, record, &old).unwrap();
                }
            }
            let found = all.iter().map(|it| table.record(table.find(&it.name)?).cloned());
            // A file that has been emptied no longer shows which line ends it had.
            (String::from_utf8_lossy(table.bytes()).replace('\r', ""), Vec::from_iter(found))
        });
        assert_eq!(kept, fresh);
    }
}
