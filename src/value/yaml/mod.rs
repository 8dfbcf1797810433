//! YAML as Ruby's Psych understands it: symbols, YAML 1.1's booleans and octals, and block style.
//!
//! There is one layout, and two ways to spell the scalars in it. poppet's own files and output
//! (`write`) need only be read back, so each scalar takes one line. A user's file ([`psych`]) is
//! quoted and folded exactly as Ruby would do it.

mod layout;
pub mod psych;
mod read;
mod tabs;
mod write;

pub use read::{parse, parse_entries};
pub use write::{
    document, is_plain, write_after_key, write_entry, write_record, write_symbol_entry,
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;

    #[test]
    fn text_stays_text() {
        let long = "k".repeat(2000);
        for text in [
            "",
            "yes",
            "No",
            "null",
            "~",
            "0644",
            "1.5",
            "1e3",
            ":sym",
            "a: b",
            "a #b",
            "- a",
            "*a",
            "!ruby/object:X",
            " pad ",
            "two\nlines",
            "tab\t",
            "2026-01-02",
            "12:30",
            "é\u{85}\u{2028}\u{7f}\u{feff}",
            "\"'\\",
            "File[/a b]",
            "a:",
            "<<",
            &long,
        ] {
            let value = Value::hash([(text, Value::array([text]))]);
            assert_eq!(parse(&document(&value)).unwrap(), value, "{text:?}");
        }
    }

    #[test]
    fn collections_are_written_in_block_style() {
        let value = Value::hash([
            (
                "list",
                Value::array([
                    Value::hash([("a", 1i64.into()), ("b", Value::Undef)]),
                    Value::array([Value::ABSENT]),
                ]),
            ),
            ("empty", Value::Hash(vec![])),
            ("bytes", Value::Bytes(vec![255])),
        ]);
        let text = document(&value);
        assert_eq!(text, "---\nlist:\n- a: 1\n  b:\n- - :absent\nempty: {}\nbytes: !binary /w==\n");
        assert_eq!(parse(&text).unwrap(), value);
    }

    #[test]
    fn scalars_and_aliases_are_read_as_ruby_does() {
        let value =
            parse("a: &x [yes, 010, 1_000, 1.5, '1', 1.2.3]\nb: *x\nc: {<<: {d: 1}}").unwrap();
        assert_eq!(value.get("b").inspect(), "[true, 8, 1000, 1.5, '1', '1.2.3']");
        assert_eq!(value.dig("c.d"), &Value::Int(1));
    }

    #[test]
    fn deep_nesting_and_alias_bombs_are_refused() {
        assert!(parse(&"- ".repeat(100_000)).unwrap_err().to_string().contains("nested"));
        let bomb: String =
            (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
        assert!(parse(&format!("a0: &a0 x\n{bomb}")).unwrap_err().to_string().contains("aliases"));
    }

    #[test]
    fn fuzz_round_trip() {
        crate::base::chance::fuzz_text(&["File[/a b]: c", "8.10.0", "a - [b], {c}"], |text| {
            let value = Value::hash([(text, Value::array([text]))]);
            assert_eq!(parse(&document(&value)).unwrap(), value);
        });
    }
}
