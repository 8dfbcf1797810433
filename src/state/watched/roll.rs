//! The list of watched paths, as a run hands it to the daemon.
//!
//! It is a file in memory, which the daemon reads an entry at a time and never copies, so that a
//! large catalog does not make it grow. It never outlives the daemon, and so needs no version.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};

use super::{Aspect, Claim, Entry, Finding, Stamp, Struggle};
use crate::sys::{changes, files};

/// Tells an empty list from one that was never written.
const START: u8 = b'[';
const ASPECTS: [Aspect; 3] = [Aspect::Nothing, Aspect::Attributes, Aspect::Content];

pub struct Roll(File);

impl Roll {
    pub fn new() -> io::Result<Self> {
        changes::file_in_memory().map(Self)
    }

    pub fn is_written(&self) -> bool {
        self.0.metadata().is_ok_and(|it| it.len() > 0)
    }

    /// Strays that are gone are left out. After an error it is unwritten.
    pub fn write(&self, entries: &[Entry]) -> io::Result<()> {
        let mut bytes = vec![START];
        for entry in entries {
            if !entry.claim.is_stray || !entry.stamp.is_missing() {
                encode(entry, &mut bytes);
            }
        }
        let mut file = &self.0;
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&bytes).inspect_err(|_| drop(file.set_len(0)))
    }

    /// One pass at a time, since all share their place in the file.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        let mut reader = BufReader::with_capacity(2048, &self.0);
        let has_begun = reader.rewind().is_ok() && read_array(&mut reader) == Some([START]);
        std::iter::from_fn(move || if has_begun { decode(&mut reader) } else { None })
    }
}

fn encode(Entry { claim, stamp, strays, struggle, .. }: &Entry, bytes: &mut Vec<u8>) {
    let Struggle { rests_until, strikes, repairs, failures, has_warned } = *struggle;
    let has_entries = claim.entries_except.is_some();
    bytes.push(claim.aspect as u8);
    bytes.extend([claim.follows, claim.is_stray, has_entries, has_warned].map(u8::from));
    let patterns = claim.entries_except.as_deref().unwrap_or_default();
    let of_the_path = [stamp.attributes, stamp.content, *strays, patterns.len() as u64];
    for number in of_the_path.iter().chain(&[rests_until, strikes, repairs, failures]) {
        bytes.extend(number.to_ne_bytes());
    }
    let mut add_text = |text: &[u8]| {
        bytes.extend((text.len() as u32).to_ne_bytes());
        bytes.extend(text);
    };
    add_text(claim.path.as_os_str().as_encoded_bytes());
    for pattern in patterns {
        add_text(pattern.as_bytes());
    }
}

fn decode(reader: &mut dyn Read) -> Option<Entry> {
    let [aspect, follows, is_stray, has_entries, has_warned] = read_array(reader)?;
    let mut number = || read_array(reader).map(u64::from_ne_bytes);
    let stamp = Stamp { attributes: number()?, content: number()? };
    let (strays, pattern_count) = (number()?, number()?);
    let struggle = Struggle {
        rests_until: number()?,
        strikes: number()?,
        repairs: number()?,
        failures: number()?,
        has_warned: has_warned != 0,
    };
    let path = files::path_from(read_text(reader)?);
    let mut patterns = Vec::new();
    for _ in 0..pattern_count {
        patterns.push(String::from_utf8(read_text(reader)?).ok()?);
    }
    let claim = Claim {
        path,
        aspect: *ASPECTS.get(usize::from(aspect))?,
        follows: follows != 0,
        is_stray: is_stray != 0,
        entries_except: (has_entries != 0).then_some(patterns),
    };
    Some(Entry {
        claim,
        stamp,
        strays,
        struggle,
        finding: Finding::InSync,
        has_new_attributes: false,
    })
}

fn read_array<const N: usize>(reader: &mut dyn Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    reader.read_exact(&mut bytes).ok().map(|()| bytes)
}

fn read_text(reader: &mut dyn Read) -> Option<Vec<u8>> {
    let mut text = vec![0; u32::from_ne_bytes(read_array(reader)?) as usize];
    reader.read_exact(&mut text).ok().map(|()| text)
}
