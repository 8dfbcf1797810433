//! Sizes as Facter writes them.

use crate::value::Value;

pub fn size(bytes: u64) -> Value {
    let scaled = (1..)
        .zip(["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"])
        .map(|(power, unit)| ((bytes as f64 / 1024f64.powi(power) * 100.0).round() / 100.0, unit));
    match scaled.into_iter().find(|(number, _)| *number < 1024.0).filter(|_| bytes >= 1024) {
        Some((number, unit)) => format!("{number:.2} {unit}"),
        None => format!("{bytes} bytes"),
    }
    .into()
}

/// `NAME` for people and `NAME_bytes` for programs.
pub fn both(name: &str, bytes: u64) -> [(String, Value); 2] {
    [(name.to_owned(), size(bytes)), (format!("{name}_bytes"), bytes.into())]
}

pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.2}%", part as f64 / whole as f64 * 100.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_size_that_rounds_up_takes_the_next_unit() {
        assert_eq!(
            [1023, 1536, 1_048_575].map(|bytes| super::size(bytes).to_string()),
            ["1023 bytes", "1.50 KiB", "1.00 MiB"]
        );
    }
}
