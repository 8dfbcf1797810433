//! What an archive holds, learnt before anything is extracted.
//!
//! Names are given as the tool will use them. A listing that cannot be read for sure is an error,
//! since a member that is missed would go unchecked.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::base::error::{Result, error, fail};
use crate::base::text::MIB;

const ZIP_INDEX_LIMIT: u64 = 256 * MIB;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Directory,
    SymbolicLink,
    /// With the name of the member that it repeats.
    HardLink(Vec<u8>),
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Vec<u8>,
    pub kind: Kind,
}

/// From the output of `tar -t` and `tar -tv`. Only the first says surely where a name starts and
/// ends.
pub fn of_tar(names: &str, details: &str) -> Result<Vec<Member>> {
    let unreadable = || error!("tar's two listings of it do not agree");
    if names.lines().count() != details.lines().count() {
        return Err(unreadable());
    }
    let member = |(name, detail): (&str, &str)| {
        let target = |mark: &str| {
            detail.split_once(&format!(" {name} {mark} ")).map(|(_, target)| unescape(target))
        };
        let kind = match detail.chars().next()? {
            'd' => Kind::Directory,
            'l' => Kind::SymbolicLink,
            'h' => Kind::HardLink(target("link to")?),
            // BusyBox shows a hard link as a plain file with an arrow.
            _ => target("->").map_or(Kind::Other, Kind::HardLink),
        };
        if detail.contains(name) { Some(Member { name: unescape(name), kind }) } else { None }
    };
    names.lines().zip(details.lines()).map(|pair| member(pair).ok_or_else(unreadable)).collect()
}

fn unescape(name: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(name.len());
    let mut rest = name.as_bytes();
    let named = |letter: &u8| match letter {
        b'\\' => Some(b'\\'),
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        _ => None,
    };
    loop {
        let (byte, tail) = match rest {
            [] => return bytes,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', tail @ ..] => {
                ((a & 3) << 6 | (b & 7) << 3 | c & 7, tail)
            }
            [b'\\', letter, tail @ ..] => match named(letter) {
                Some(byte) => (byte, tail),
                None => (b'\\', &rest[1..]),
            },
            [byte, tail @ ..] => (*byte, tail),
        };
        bytes.push(byte);
        rest = tail;
    }
}

/// A little-endian number.
fn number(bytes: &[u8], at: usize, length: usize) -> Option<u64> {
    let digits = bytes.get(at..at + length)?;
    Some(digits.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)))
}

/// From a zip file's own index, as unzip's listings garble names and differ between its versions.
pub fn of_zip(file: &mut File) -> Result<Vec<Member>> {
    /// The closing records, and the longest comment after them.
    const LONGEST_TAIL: u64 = 98 + 0xffff;
    let size = file.metadata()?.len();
    let mut read = |start: u64, length: u64| {
        let mut bytes = vec![0; length as usize];
        file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(&mut bytes)).map(|()| bytes)
    };
    let tail_start = size.saturating_sub(LONGEST_TAIL);
    let damaged = || error!("it is not a zip file, or it is damaged");
    let (end, length) = find_index(&read(tail_start, size - tail_start)?).ok_or_else(damaged)?;
    if length > ZIP_INDEX_LIMIT {
        fail!("its index is larger than the limit of {} MiB", ZIP_INDEX_LIMIT / MIB);
    }
    let start = (tail_start + end as u64).checked_sub(length).ok_or_else(damaged)?;
    read_index(&read(start, length)?).ok_or_else(damaged)
}

/// Where in the tail the index ends, and its length. Its recorded offset is wrong if a script was
/// put in front.
fn find_index(tail: &[u8]) -> Option<(usize, u64)> {
    let last =
        |signature: &[u8], before: usize| tail[..before].windows(4).rposition(|it| it == signature);
    let end = last(b"PK\x05\x06", tail.len())?;
    if end >= 20 && tail[end - 20..].starts_with(b"PK\x06\x07") {
        let wide_end = last(b"PK\x06\x06", end)?;
        return Some((wide_end, number(tail, wide_end + 40, 8)?));
    }
    Some((end, number(tail, end + 12, 4)?))
}

fn read_index(mut index: &[u8]) -> Option<Vec<Member>> {
    const UNICODE_NAME: u64 = 0x7075;
    const MADE_ON_DOS: u64 = 0;
    const LINK_MODE: u64 = 0o12;
    let mut members = Vec::new();
    while !index.is_empty() {
        if !index.starts_with(b"PK\x01\x02") {
            return None;
        }
        let (header, rest) = index.split_at_checked(46)?;
        let (name, rest) = rest.split_at_checked(number(header, 28, 2)? as usize)?;
        let (mut extras, rest) = rest.split_at_checked(number(header, 30, 2)? as usize)?;
        index = rest.get(number(header, 32, 2)? as usize..)?;
        let mut names = vec![name];
        while let Some((extra, rest)) =
            number(extras, 2, 2).and_then(|it| extras.split_at_checked(4 + it as usize))
        {
            if number(extra, 0, 2) == Some(UNICODE_NAME) {
                names.extend(extra.get(9..));
            }
            extras = rest;
        }
        for name in names {
            // As unzip will have it.
            let mut name = name.split(|byte| *byte == 0).next()?.to_vec();
            name.retain(|byte| !byte.is_ascii_control());
            if number(header, 5, 1)? == MADE_ON_DOS {
                name.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
            }
            let kind = match number(header, 40, 2)? >> 12 {
                _ if name.ends_with(b"/") => Kind::Directory,
                LINK_MODE => Kind::SymbolicLink,
                _ => Kind::Other,
            };
            members.push(Member { name, kind });
        }
    }
    Some(members)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    const NAMES: &str = "a -> b\ncaf\\303\\251\\n/\nh\nbusy\n";
    const DETAILS: &str = "lrwxrwxrwx a b/c 0 2020-01-01 00:00 a -> b -> /etc\ndrwxr-xr-x 0/0 0 \
                           2020-01-01 00:00 caf\\303\\251\\n/\nhrw-r--r-- 0/0 0 2020-01-01 00:00 \
                           h link to x/y\n-rw-r--r-- 0/0 0 2020-01-01 00:00:00 busy -> z\n";

    fn member(name: &str, kind: Kind) -> Member {
        Member { name: name.into(), kind }
    }

    #[test]
    fn tar_listings_are_read() {
        let links =
            [member("h", Kind::HardLink("x/y".into())), member("busy", Kind::HardLink("z".into()))];
        let members = of_tar(NAMES, DETAILS).unwrap();
        assert_eq!(
            members[..2],
            [member("a -> b", Kind::SymbolicLink), member("café\n/", Kind::Directory)]
        );
        assert_eq!(members[2..], links);
        chance::fuzz_text(&[NAMES, DETAILS], |text| {
            drop((of_tar(text, DETAILS), of_tar(NAMES, text), of_tar(text, text)))
        });
    }

    #[test]
    fn a_zip_index_gives_every_name_that_unzip_may_use() {
        let mut index = [b"PK\x01\x02", &[0; 42][..], b"a\\b", b"up\x09\0\x01crc!../c"].concat();
        (index[28], index[30], index[41]) = (3, 13, 0xa1);
        assert_eq!(
            read_index(&index).unwrap(),
            [member("a/b", Kind::SymbolicLink), member("../c", Kind::SymbolicLink)]
        );
        let tail = [b"PK\x06\x06", &[1; 52][..], b"PK\x06\x07", &[0; 16], b"PK\x05\x06", &[0; 18]]
            .concat();
        chance::fuzz(&[index, tail], |bytes| drop((read_index(bytes), find_index(bytes))));
    }
}
