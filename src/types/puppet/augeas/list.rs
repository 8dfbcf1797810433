//! The array in an `onlyif`: quoted strings, written as in Ruby.

use super::words::is_space;

const ESCAPES: [(char, u8); 11] = [
    ('"', b'"'),
    ('\\', b'\\'),
    ('a', 7),
    ('b', 8),
    ('t', b'\t'),
    ('n', b'\n'),
    ('v', 11),
    ('f', 12),
    ('r', b'\r'),
    ('e', 27),
    ('s', b' '),
];

pub fn parse(mut text: &str) -> Option<Vec<Vec<u8>>> {
    let rest = &mut text;
    let mut items = Vec::new();
    if !skip(rest, '[') {
        return None;
    }
    while let Some(quote) = ['\'', '"'].into_iter().find(|quote| skip(rest, *quote)) {
        items.push(quoted(rest, quote)?);
        if !skip(rest, ',') {
            break;
        }
    }
    (skip(rest, ']') && rest.is_empty()).then_some(items)
}

/// Passes over `mark` and any space before it, if it comes next.
fn skip(rest: &mut &str, mark: char) -> bool {
    rest.trim_start_matches(is_space).strip_prefix(mark).map(|after| *rest = after).is_some()
}

fn next(rest: &mut &str) -> Option<char> {
    let mut letters = rest.chars();
    let letter = letters.next()?;
    *rest = letters.as_str();
    Some(letter)
}

fn quoted(rest: &mut &str, quote: char) -> Option<Vec<u8>> {
    let mut item = Vec::new();
    loop {
        match next(rest)? {
            '\\' if quote == '"' => escape(rest, &mut item)?,
            '\\' => push(&mut item, next(rest).filter(|it| matches!(it, '\'' | '\\'))?),
            letter if letter == quote => return Some(item),
            letter => push(&mut item, letter),
        }
    }
}

fn escape(rest: &mut &str, item: &mut Vec<u8>) -> Option<()> {
    if let Some(code) = digits(rest, 8, 3) {
        item.push(code.try_into().ok()?);
        return Some(());
    }
    match next(rest)? {
        'x' => item.push(digits(rest, 16, 2)?.try_into().ok()?),
        'u' if skip(rest, '{') => {
            while !skip(rest, '}') {
                *rest = rest.trim_start_matches(is_space);
                push(item, char::from_u32(digits(rest, 16, 6)?)?);
            }
        }
        'u' => push(item, char::from_u32(digits(rest, 16, 4)?)?),
        name => item.push(ESCAPES.iter().find(|(known, _)| *known == name)?.1),
    }
    Some(())
}

fn digits(rest: &mut &str, radix: u32, most: usize) -> Option<u32> {
    let length = rest.chars().take(most).take_while(|it| it.is_digit(radix)).count();
    let (digits, after) = rest.split_at(length);
    *rest = after;
    u32::from_str_radix(digits, radix).ok()
}

fn push(item: &mut Vec<u8>, letter: char) {
    item.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_read_as_ruby_reads_them() {
        assert_eq!(parse("[ ]"), Some(Vec::new()));
        let items = parse(r#"[' a\'\\' , "\"\s\101\x42\u00e9\u{43 44}\n",'',]"#).unwrap();
        assert_eq!(items, [&b" a'\\"[..], "\" ABéCD\n".as_bytes(), b""]);
        for bad in ["", "[a]", "['a'", "['a' 'b']", r"['\n']", r#"["\q"]"#, "['a'] + []"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
