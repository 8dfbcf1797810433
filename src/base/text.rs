//! Small jobs on text that several formats share. Nothing here opens a file.

use std::collections::HashSet;
use std::fmt::Write as _;
use std::io::Read;
use std::sync::{LazyLock, Mutex, PoisonError};

use foldhash::fast::RandomState;

use crate::base::error::{Result, error, fail};

pub const MIB: u64 = 1 << 20;
/// As many bytes as are compared in one step.
const BLOCK: usize = 16;

/// One copy of a name that thousands of resources share, such as a tag or a parameter's name.
///
/// The table belongs to the whole process and only grows, which is safe because each run has a
/// process of its own. It saves memory and decides nothing: the result always equals `name`.
pub fn intern(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&'static str, RandomState>>> =
        LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = names.get(name) {
        return known;
    }
    let kept: &'static str = Box::leak(name.into());
    names.insert(kept);
    kept
}

/// All that `reader` has. More than `limit` bytes is an error.
pub fn read_limited(reader: impl Read, limit: u64) -> Result<Vec<u8>> {
    read_sized(reader, 0, limit)
}

/// [`read_limited`], for content whose size is likely to be `size`.
pub fn read_sized(reader: impl Read, size: u64, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(limit) as usize);
    if reader.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        fail!("it is larger than the limit of {} MiB", limit / MIB);
    }
    Ok(bytes)
}

/// How many bytes two texts share at their starts.
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let (blocks, others) = (a.as_chunks::<BLOCK>().0, b.as_chunks::<BLOCK>().0);
    let mut same = 0;
    while same < blocks.len() && same < others.len() && blocks[same] == others[same] {
        same += 1;
    }
    same *= BLOCK;
    same + a[same..].iter().zip(&b[same..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes two texts share at their ends.
pub fn common_suffix(a: &[u8], b: &[u8]) -> usize {
    let (blocks, others) = (a.as_rchunks::<BLOCK>().1, b.as_rchunks::<BLOCK>().1);
    let (mut left, mut others_left) = (blocks.len(), others.len());
    while left > 0 && others_left > 0 && blocks[left - 1] == others[others_left - 1] {
        (left, others_left) = (left - 1, others_left - 1);
    }
    let same = (blocks.len() - left) * BLOCK;
    let (a, b) = (&a[..a.len() - same], &b[..b.len() - same]);
    same + a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count()
}

/// `==` for whole files, which musl would compare a byte at a time.
pub fn is_same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && common_prefix(a, b) == a.len()
}

/// Text that a person saved: UTF-8, less any byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<&str> {
    let text = str::from_utf8(bytes).map_err(|cause| {
        let line = 1 + bytes[..cause.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        error!("line {line} is not UTF-8 text; save the file as UTF-8")
    })?;
    if text.contains('\0') {
        fail!("it holds NUL bytes, so it is not UTF-8 text; save the file as UTF-8");
    }
    Ok(text.trim_start_matches('\u{feff}'))
}

pub fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut digits = vec![0; bytes.len() * 2];
    for (pair, byte) in digits.as_chunks_mut().0.iter_mut().zip(bytes) {
        *pair = [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]];
    }
    String::from_utf8(digits).unwrap_or_default()
}

/// Escapes all but the unreserved characters of a URL and those in `keep`.
pub fn percent_encode(bytes: impl AsRef<[u8]>, keep: &str) -> String {
    let mut text = String::with_capacity(bytes.as_ref().len());
    for &byte in bytes.as_ref() {
        if byte.is_ascii_alphanumeric()
            || b"-._~".contains(&byte)
            || keep.as_bytes().contains(&byte)
        {
            text.push(char::from(byte));
        } else {
            let _ = write!(text, "%{byte:02X}");
        }
    }
    text
}

pub fn percent_decode(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    let digit = |byte: Option<&u8>| char::from(*byte?).to_digit(16);
    while let [first, tail @ ..] = rest {
        if let (b'%', Some(high), Some(low)) = (first, digit(tail.first()), digit(tail.get(1))) {
            bytes.push((high * 16 + low) as u8);
            rest = &tail[2..];
        } else {
            bytes.push(*first);
            rest = tail;
        }
    }
    bytes
}

/// Ruby's `capitalize`.
pub fn capitalize(word: &str) -> String {
    let mut letters = word.chars();
    let Some(first) = letters.next() else { return String::new() };
    first.to_uppercase().chain(letters.flat_map(char::to_lowercase)).collect()
}

/// "; did you mean 'x'?" for the candidate nearest to a mistyped word, or nothing if none is near.
pub fn suggestion<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> String {
    const LONGEST_WORD: usize = 64;
    if word.len() > LONGEST_WORD {
        return String::new();
    }
    let word = word.to_lowercase();
    candidates
        .into_iter()
        .map(|candidate| (edit_distance(&word, candidate.as_ref()), candidate))
        .filter(|(distance, _)| *distance <= (word.len() / 3).max(2))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, nearest)| format!("; did you mean '{}'?", nearest.as_ref()))
        .unwrap_or_default()
}

fn edit_distance(from: &str, to: &str) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (i, a) in from.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], i + 1);
        for (j, b) in to.bytes().enumerate() {
            let best = (diagonal + usize::from(a != b)).min(row[j] + 1).min(row[j + 1] + 1);
            diagonal = std::mem::replace(&mut row[j + 1], best);
        }
    }
    row[to.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percent_coding_round_trips() {
        let encoded = percent_encode("a/odd name é+%#?.txt", "/");
        assert_eq!(encoded, "a/odd%20name%20%C3%A9%2B%25%23%3F.txt");
        assert_eq!(percent_decode(&encoded), "a/odd name é+%#?.txt".as_bytes());
        assert_eq!(percent_decode("100%"), b"100%");
    }

    #[test]
    fn a_difference_is_found_wherever_it_is() {
        let text = [b'a'; 50];
        for at in 0..text.len() {
            let mut other = text;
            other[at] = b'b';
            assert_eq!((common_prefix(&text, &other), common_suffix(&text, &other)), (at, 49 - at));
            let part = &text[..at];
            assert_eq!((common_prefix(&text, part), common_suffix(part, &text)), (at, at));
            assert!(is_same(part, part) && !is_same(part, &text) && !is_same(&text, &other));
        }
    }

    #[test]
    fn only_a_near_word_is_suggested() {
        assert_eq!(suggestion("sever", ["splay", "server"]), "; did you mean 'server'?");
        assert_eq!(suggestion("banana", ["splay", "server"]), "");
    }

    #[test]
    fn decoding_drops_the_mark_and_names_the_bad_line() {
        assert_eq!(decode(b"\xef\xbb\xbfa").unwrap(), "a");
        assert!(decode(b"a\ncaf\xe9").unwrap_err().to_string().starts_with("line 2 is not UTF-8"));
    }
}
