//! A catalog's stamp: what differs from one compile to the next though nothing has changed.
//!
//! That is its `catalog_uuid`, and its `version` if that is a number, as the default time is. Any
//! other version, such as a commit's id, is part of what the catalog means.

use std::ops::Range;

/// Where a catalog's JSON has its stamp, in order.
pub(super) struct Stamp(Vec<Range<usize>>);

impl Stamp {
    /// A server puts both near the start, so little is read.
    pub fn find(json: &[u8]) -> Self {
        let (mut places, mut depth, mut at, mut keys_left) = (Vec::new(), 0, 0, 2);
        while at < json.len() && keys_left > 0 {
            match json[at] {
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth -= 1,
                b'"' => {
                    let end = end_of_string(json, at);
                    let is_part: Option<fn(&u8) -> bool> = match &json[at + 1..end] {
                        b"version" if depth == 1 => Some(u8::is_ascii_digit),
                        b"catalog_uuid" if depth == 1 => Some(is_in_uuid),
                        _ => None,
                    };
                    if let Some(is_part) = is_part
                        && let Some(start) = start_of_value(json, end + 1)
                    {
                        keys_left -= 1;
                        places.extend(whole_value(json, start, is_part));
                    }
                    at = end;
                }
                _ => {}
            }
            at += 1;
        }
        Self(places)
    }

    /// Nothing after this is part of it.
    pub fn end(&self) -> usize {
        self.0.last().map_or(0, |place| place.end)
    }

    pub fn read(&self, json: &[u8]) -> Vec<u8> {
        self.0.iter().flat_map(|place| &json[place.clone()]).copied().collect()
    }

    /// The start of `json`, up to [`Self::end`], with another stamp. `None` unless that is a stamp
    /// of the same shape, so that a damaged one never passes.
    pub fn replaced(&self, json: &[u8], mut stamp: &[u8]) -> Option<Vec<u8>> {
        let mut start = json[..self.end()].to_vec();
        for place in &self.0 {
            let (part, rest) = stamp.split_at_checked(place.len())?;
            let is_number = json[place.start - 1] != b'"';
            let is_valid = match part {
                [b'0', _, ..] if is_number => false,
                _ if is_number => part.iter().all(u8::is_ascii_digit),
                _ => part.iter().all(is_in_uuid),
            };
            if !is_valid {
                return None;
            }
            start[place.clone()].copy_from_slice(part);
            stamp = rest;
        }
        stamp.is_empty().then_some(start)
    }
}

fn is_in_uuid(byte: &u8) -> bool {
    byte.is_ascii_hexdigit() || *byte == b'-'
}

/// The place of the closing quote, or else the end.
fn end_of_string(json: &[u8], opening: usize) -> usize {
    let mut at = opening + 1;
    while at < json.len() && json[at] != b'"' {
        at += if json[at] == b'\\' { 2 } else { 1 };
    }
    at.min(json.len())
}

/// `None` if the string before was no key.
fn start_of_value(json: &[u8], after_key: usize) -> Option<usize> {
    let value = json.get(after_key..)?.trim_ascii_start().strip_prefix(b":")?.trim_ascii_start();
    Some(json.len() - value.len())
}

/// The value without its quotes, if it has only such bytes.
fn whole_value(json: &[u8], start: usize, is_part: fn(&u8) -> bool) -> Option<Range<usize>> {
    let is_quoted = json.get(start) == Some(&b'"');
    let start = start + usize::from(is_quoted);
    let end = start + json[start..].iter().take_while(|byte| is_part(byte)).count();
    let endings: &[u8] = if is_quoted { b"\"" } else { b",} \n" };
    (end > start && endings.contains(json.get(end)?)).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = r#"{"name":"version","a":["\"",{"version":7}],"version":123,
        "catalog_uuid" : "0a-1b","resources":[{"version":8}]}"#;

    fn stamp_of(json: &str) -> String {
        String::from_utf8(Stamp::find(json.as_bytes()).read(json.as_bytes())).unwrap()
    }

    #[test]
    fn only_the_catalogs_own_number_and_uuid_are_its_stamp() {
        assert_eq!(stamp_of(SAMPLE), "1230a-1b");
        assert_eq!(stamp_of(&SAMPLE.replace("123", "\"456\"")), "4560a-1b");
        for version in ["\"12ab\"", "\"12 34\"", "1.5", "null"] {
            assert_eq!(stamp_of(&SAMPLE.replace("123", version)), "0a-1b");
        }
    }

    #[test]
    fn a_stamp_of_another_shape_is_refused() {
        let json = SAMPLE.as_bytes();
        let replaced = |stamp: &str| Stamp::find(json).replaced(json, stamp.as_bytes());
        assert!(replaced("456ff-00").unwrap().ends_with(b" : \"ff-00"));
        for stamp in ["456ff-0", "456ff-000", "056ff-00", "45aff-00", "456ff\"00"] {
            assert_eq!(replaced(stamp), None, "{stamp}");
        }
    }

    #[test]
    fn fuzz_find() {
        crate::base::chance::fuzz_text(&[SAMPLE], |text| {
            let (json, stamp) = (text.as_bytes(), Stamp::find(text.as_bytes()));
            if let Some(start) = stamp.replaced(json, &stamp.read(json)) {
                assert!(json.starts_with(&start));
            }
        });
    }
}
