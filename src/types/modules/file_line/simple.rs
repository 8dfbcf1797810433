//! The plainest patterns, such as `^#?\s*Port\b`, tried on a line directly. Compiling one takes far
//! longer.

enum Step {
    Start,
    End,
    Boundary,
    Character { class: Class, is_optional: bool, repeats: bool },
}

#[derive(Clone, Copy)]
enum Class {
    Exactly(u8),
    Where(fn(u8) -> bool),
}

pub struct Simple(Vec<Step>);

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

impl Simple {
    /// `None` for a pattern with more in it than characters, their usual classes and repeats, and
    /// anchors.
    pub fn parse(source: &str) -> Option<Self> {
        let mut steps = Vec::new();
        let mut bytes = source.bytes().peekable();
        while let Some(byte) = bytes.next() {
            let class = match (byte, (byte == b'\\').then(|| bytes.next()).flatten()) {
                (b'^' | b'$', _) | (_, Some(b'b')) => {
                    steps.push(match byte {
                        b'^' => Step::Start,
                        b'$' => Step::End,
                        _ => Step::Boundary,
                    });
                    continue;
                }
                (b'.', _) => Class::Where(|it| it != b'\n'),
                (_, Some(b's')) => Class::Where(is_space),
                (_, Some(b'S')) => Class::Where(|it| !is_space(it)),
                (_, Some(b'd')) => Class::Where(|it| it.is_ascii_digit()),
                (_, Some(b'w')) => Class::Where(is_word),
                (_, Some(plain)) if plain.is_ascii_punctuation() || plain == b' ' => {
                    Class::Exactly(plain)
                }
                (b' '..=b'~', _) if !br"\()[]{}|?*+".contains(&byte) => Class::Exactly(byte),
                _ => return None,
            };
            let count = bytes.next_if(|it| b"?*+".contains(it));
            let (is_optional, repeats) =
                (matches!(count, Some(b'?' | b'*')), matches!(count, Some(b'*' | b'+')));
            steps.push(Step::Character { class, is_optional, repeats });
        }
        Some(Self(steps))
    }

    /// For one line of ASCII, with its newline if it has one. All ways are followed at once, so
    /// none is tried twice.
    pub fn is_match(&self, line: &[u8]) -> bool {
        let mut reached = vec![true; line.len() + 1];
        for step in &self.0 {
            // Whether this step may take the byte before the place at hand.
            let mut may_take = false;
            for (at, is_reached) in reached.iter_mut().enumerate() {
                let (before, after) = (at.checked_sub(1).map(|it| line[it]), line.get(at).copied());
                match *step {
                    Step::Start => *is_reached &= at == 0,
                    Step::End => *is_reached &= after.is_none_or(|it| it == b'\n'),
                    Step::Boundary => {
                        *is_reached &= before.is_some_and(is_word) != after.is_some_and(is_word)
                    }
                    Step::Character { class, is_optional, repeats } => {
                        let has_taken = may_take && before.is_some_and(|it| class.holds(it));
                        may_take = *is_reached || (repeats && has_taken);
                        *is_reached = has_taken || (is_optional && *is_reached);
                    }
                }
            }
        }
        reached.contains(&true)
    }
}

impl Class {
    fn holds(self, byte: u8) -> bool {
        match self {
            Self::Exactly(own) => own == byte,
            Self::Where(test) => test(byte),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance::Chance;
    use crate::base::pattern::Pattern;

    #[test]
    fn it_agrees_with_the_compiled_pattern() {
        let parts = [
            "^", "$", r"\b", ".", r"\s", r"\S", r"\d", r"\w", r"\.", r"\ ", "a", "1", " ", "#",
            "?", "*", "+",
        ];
        let (mut chance, mut compared) = (Chance::new(1), 0);
        for _ in 0..1000 {
            let source: String = (0..chance.below(6)).map(|_| *chance.pick(&parts)).collect();
            let Some(simple) = Simple::parse(&source) else { continue };
            let compiled = Pattern::new(&source).unwrap();
            for _ in 0..20 {
                let mut line: String = (0..chance.below(5))
                    .map(|_| *chance.pick(&['a', '1', ' ', '#', '.']))
                    .collect();
                line.push(*chance.pick(&['\n', '\n', 'a']));
                assert_eq!(
                    simple.is_match(line.as_bytes()),
                    compiled.is_match(&line).unwrap(),
                    "/{source}/ {line:?}"
                );
            }
            compared += 1;
        }
        assert!(compared > 500);
    }

    #[test]
    fn anything_more_is_left_to_the_compiler() {
        for source in ["a|b", "(a)", "[a]", "a{2}", "a*+", "a+?", "^*a", r"\Aa", r"\1", "é", "a\\"]
        {
            assert!(Simple::parse(source).is_none(), "{source}");
        }
    }
}
