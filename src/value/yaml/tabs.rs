//! Tabs that Psych takes for white space, and our parser refuses: after a key's colon, and at the
//! start of a line within brackets or quotes.
//!
//! This follows the text just far enough to tell those from tabs that are part of a value.

/// Deeper than any real document, and a bound on how much the text can grow.
const MOST_INDENT: usize = 100;

/// The same document, with spaces for those tabs. Lines keep their numbers.
pub fn respaced(text: &str) -> String {
    let mut scan = Scan::default();
    let mut out = String::new();
    for line in text.split_inclusive('\n') {
        let content = line.trim_start_matches([' ', '\t']);
        let indent = line.len() - line.trim_start_matches(' ').len();
        let is_blank = content.trim_end().is_empty();
        scan.is_in_text &= is_blank || scan.parent.is_none_or(|parent| indent > parent);
        if scan.is_in_text {
            out += line;
        } else if scan.depth > 0 || scan.quote.is_some() {
            let indent = if is_blank { 0 } else { scan.parent.map_or(0, |parent| parent + 2) };
            out += &" ".repeat(indent.min(MOST_INDENT));
            scan.line(content, &mut out);
        } else {
            scan.line(line, &mut out);
        }
    }
    out
}

#[derive(Default)]
struct Scan {
    /// How many brackets are open.
    depth: usize,
    quote: Option<u8>,
    /// The column of the key or dash that the current value belongs to.
    parent: Option<usize>,
    /// Within a block scalar, or after a plain one that deeper lines continue.
    is_in_text: bool,
}

impl Scan {
    fn line(&mut self, line: &str, out: &mut String) {
        let bytes = line.as_bytes();
        let is_blank = |at: usize| bytes.get(at).is_none_or(u8::is_ascii_whitespace);
        let (mut at, mut copied, mut key) = (0, 0, None);
        if (line.starts_with("---") || line.starts_with("...")) && is_blank(3) {
            (at, *self) = (3, Self::default());
        } else if line.starts_with('%') && self.parent.is_none() {
            at = bytes.len();
        }
        while let Some(&byte) = bytes.get(at) {
            let start = at;
            at += 1;
            match (self.quote, byte) {
                (Some(b'"'), b'\\') => at += 1,
                // A doubled quote reads as one scalar's end and another's start, which is as good.
                (Some(quote), _) => self.quote = Some(quote).filter(|quote| *quote != byte),
                _ if byte.is_ascii_whitespace() => {}
                (_, b'#') => break,
                (_, b':' | b'?' | b'-') if is_blank(at) => {
                    if self.depth == 0 {
                        self.parent = Some(key.take().unwrap_or(start));
                        self.is_in_text = false;
                    }
                    if byte != b'-' && bytes.get(at) == Some(&b'\t') {
                        out.extend([&line[copied..at], " "]);
                        copied = at + 1;
                    }
                }
                (_, b'|' | b'>') if self.depth == 0 => {
                    self.is_in_text = true;
                    break;
                }
                (_, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                (_, b',') if self.depth > 0 => {}
                // As in JSON, no space need follow the colon of a quoted key.
                (_, b':') if self.depth > 0 && line[..start].trim_end().ends_with(['"', '\'']) => {}
                _ => {
                    if self.depth == 0 {
                        key.get_or_insert(start);
                    }
                    at = self.pass_node(bytes, start);
                }
            }
        }
        *out += &line[copied..];
    }

    /// Takes in the start of a node, and gives the place after it.
    fn pass_node(&mut self, bytes: &[u8], start: usize) -> usize {
        let is_blank = |at: usize| bytes.get(at).is_none_or(u8::is_ascii_whitespace);
        let is_in_flow = self.depth > 0;
        let is_end = |at: &usize| match bytes[*at] {
            b',' | b'[' | b']' | b'{' | b'}' if is_in_flow => true,
            _ if b"&*!".contains(&bytes[start]) => is_blank(*at),
            b':' => is_blank(at + 1),
            b'#' => is_blank(at - 1),
            _ => false,
        };
        match bytes[start] {
            b'[' | b'{' => self.depth += 1,
            quote @ (b'"' | b'\'') => self.quote = Some(quote),
            first => {
                self.is_in_text = !is_in_flow && !b"&*!".contains(&first);
                return (start + 1..bytes.len()).find(is_end).unwrap_or(bytes.len());
            }
        }
        start + 1
    }
}

#[cfg(test)]
mod tests {
    use crate::value::yaml::parse;

    /// Each is what Psych gives.
    #[test]
    fn tabs_mean_what_they_do_to_ruby() {
        for (text, expected) in [
            ("a:\t-1", "-1"),
            ("a:\t\tb\t# c\nd:\t[x,\ty]\t\n", "'b'"),
            ("a\t:\tb", "'b'"),
            ("\"a\"\t:\tb", "'b'"),
            ("a:\t{b:\tc,\td:\te}", "{'b' => 'c', 'd' => 'e'}"),
            ("a: {?\tb :\tc}", "{'b' => 'c'}"),
            ("a:\t\n  b:\tc", "{'b' => 'c'}"),
            ("a:\n- b:\tc\n  d:\te", "[{'b' => 'c', 'd' => 'e'}]"),
            ("a: [\n\tb,\n\t# it's\n\tc\n]", "['b', 'c']"),
            ("a:\n  b: {\n\t\"c\":\t1\n\t}\n", "{'b' => {'c' => 1}}"),
            ("{\n\t\"a\":\t[\n\t\t2\n\t]\n}", "[2]"),
            ("a:\n  b: \"b\n\tc\"", "{'b' => 'b c'}"),
            ("a:\n  b: 'b\n\n\tc'", "{'b' => \"b\\nc\"}"),
            ("c:\t&x\tb\na:\t*x\t", "'b'"),
            ("%YAML\t1.1\n---\t# c\na:\tb\r\nc:\td\r\n", "'b'"),
            ("日本:\tc\na:\tb", "'b'"),
            // These tabs are the value's own.
            ("z:\tz\na:\t'x'':\ty'", r#""x':\ty""#),
            ("z:\tz\na: \"x\\\":\ty\"", r#""x\":\ty""#),
            ("a:\t|\t\n  x:\ty\n\n  \t[z\nz:\tz", r#""x:\ty\n\n\t[z\n""#),
            ("a:\n- k: |\n    x:\ty\n  z:\tz", r#"[{'k' => "x:\ty\n", 'z' => 'z'}]"#),
            ("a:\tx\ty\n  'tis\nz:\tz", r#""x\ty 'tis""#),
        ] {
            let value = parse(text).unwrap_or_else(|cause| panic!("{text:?}: {cause}"));
            assert_eq!(value.get("a").inspect(), expected, "{text:?}");
        }
    }

    #[test]
    fn a_tab_still_cannot_indent() {
        let error = parse("z:\tz\na:\n  b: c\n\td: e").unwrap_err().to_string();
        assert!(error.contains("is not valid YAML") && error.contains("tab"), "{error}");
    }

    #[test]
    fn fuzz_respacing_changes_no_document_that_was_valid() {
        let samples =
            ["a: |\n  x:\ty\nb: [c,\t'd:\té',\n  {e: \"f\n  \tg\"}]\nh:\n- i: j\n    k\n"];
        crate::base::chance::fuzz_text(&samples, |text| {
            let respaced = super::respaced(text);
            if super::super::read::is_valid(text) {
                assert_eq!(parse(&respaced).ok(), parse(text).ok(), "{text:?}");
            }
        });
    }
}
