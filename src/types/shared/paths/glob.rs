//! Shell patterns for one name, as Ruby's `File.fnmatch` has them: `*`, `?`, `[…]` and `\`, but no
//! braces. A pattern that is not well formed matches nothing.

/// Whether `*`, `?` and `[…]` match the dot that starts a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hidden {
    Matched,
    Spared,
}

pub fn matches(pattern: &str, name: &str, hidden: Hidden) -> bool {
    if hidden == Hidden::Spared
        && name.starts_with('.')
        && !pattern.starts_with('.')
        && !pattern.starts_with("\\.")
    {
        return false;
    }
    let (mut pattern, mut name) = (pattern, name);
    // Only the last star ever needs to take more, so the time is at most the product of the
    // lengths.
    let mut after_star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            after_star = Some((pattern, name));
            continue;
        }
        let Some((letter, rest)) = first(name) else { return pattern.is_empty() };
        if let Some(after) = accept(pattern, letter) {
            (pattern, name) = (after, rest);
            continue;
        }
        // The last star takes one more letter, and what follows it is tried again.
        let Some((retried, untaken)) = after_star else { return false };
        let Some((_, untaken)) = first(untaken) else { return false };
        (pattern, name) = (retried, untaken);
        after_star = Some((pattern, name));
    }
}

fn first(text: &str) -> Option<(char, &str)> {
    let mut letters = text.chars();
    Some((letters.next()?, letters.as_str()))
}

fn literal(pattern: &str) -> Option<(char, &str)> {
    first(pattern.strip_prefix('\\').filter(|rest| !rest.is_empty()).unwrap_or(pattern))
}

/// The rest of the pattern, if it starts with something that matches the letter.
fn accept(pattern: &str, letter: char) -> Option<&str> {
    let class = match first(pattern)? {
        ('?', rest) => return Some(rest),
        ('[', class) => class,
        _ => {
            let (wanted, rest) = literal(pattern)?;
            return if wanted == letter { Some(rest) } else { None };
        }
    };
    let negated = class.strip_prefix(['!', '^']);
    let (mut rest, mut is_member) = (negated.unwrap_or(class), false);
    while !rest.starts_with(']') {
        let (low, after) = literal(rest)?;
        let (high, after) = match after.strip_prefix('-') {
            Some(end) if !end.starts_with(']') => literal(end)?,
            _ => (low, after),
        };
        is_member |= letter == low || letter == high || (low..high).contains(&letter);
        rest = after;
    }
    if is_member == negated.is_some() { None } else { rest.strip_prefix(']') }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::fuzz_text;

    #[test]
    fn patterns_match_as_in_ruby() {
        for (pattern, name, expected) in [
            ("*.log", "a.b.log", true),
            ("*.log", "a.log.1", false),
            ("*.log", ".a.log", false),
            (".*", ".git", true),
            ("caf?", "café", true),
            ("[a-c]*[!0-9]", "b1x", true),
            ("[^a-c]", "b", false),
            ("[a-]", "-", true),
            (r"\*", "*", true),
            (r"\*", "a", false),
            ("[ab", "a", false),
            ("{a,b}", "a", false),
            ("a**", "a", true),
            ("", "a", false),
        ] {
            assert_eq!(matches(pattern, name, Hidden::Spared), expected, "{pattern} on {name}");
        }
        assert!(matches("*.log", ".a.log", Hidden::Matched));
        assert!(!matches(&("*a".repeat(100) + "b"), &"a".repeat(255), Hidden::Matched));
    }

    #[test]
    fn any_name_matches_itself_escaped() {
        fuzz_text(&["*.lo?", r"[!a-c\]]*x"], |text| {
            matches(text, "a.log", Hidden::Spared);
            assert!(matches(
                &text.chars().flat_map(|letter| ['\\', letter]).collect::<String>(),
                text,
                Hidden::Spared
            ));
        });
    }
}
