//! PSON, which Puppet 7 falls back on: JSON whose strings hold raw bytes.

use std::borrow::Cow;

use crate::value::Value;

/// Each byte that is not UTF-8 travels through the JSON parser as this private-use character plus
/// its value.
const RAW_BYTE: u32 = 0x10_FF00;

/// Borrowed if the bytes are plain JSON, and owned if they hold raw bytes to [`restore`].
pub(super) fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.trim_start_matches('\u{feff}').into();
    }
    let stand_in = |byte: u8| char::from_u32(RAW_BYTE + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            // A real character from that range goes as its bytes, so that it too comes back whole.
            if is_stand_in(c) {
                text.extend(c.to_string().bytes().filter_map(stand_in))
            } else {
                text.push(c)
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
    }
    text.into()
}

fn raw_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match u32::from(c).checked_sub(RAW_BYTE) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub(super) fn is_stand_in(c: char) -> bool {
    u32::from(c) >= RAW_BYTE
}

/// Gives every string in the value its own bytes back.
pub(super) fn restore(value: &mut Value) {
    match value {
        Value::Text(text) => *value = Value::from_bytes(raw_bytes(text)),
        Value::Array(items) => items.iter_mut().for_each(restore),
        Value::Hash(entries) => {
            for (key, value) in entries {
                restore(key);
                restore(value);
            }
        }
        _ => {}
    }
}
