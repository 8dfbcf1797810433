//! Finding options among a resource's `install_options`.
//!
//! A value may be the next word, follow `=`, or be joined to an option of one letter.

/// The value that is in the word itself, if the word is one of these options.
fn joined_value<'a>(word: &'a str, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| {
        let rest = word.strip_prefix(name).filter(|rest| !rest.is_empty())?;
        rest.strip_prefix('=').or((name.len() == 2).then_some(rest))
    })
}

/// The words of the options that take a value and of those that take none, in their order.
pub fn select(options: &[String], valued: &[&str], plain: &[&str]) -> Vec<String> {
    let mut selected = Vec::new();
    let mut words = options.iter();
    while let Some(word) = words.next() {
        if valued.contains(&word.as_str()) {
            selected.push(word.clone());
            selected.extend(words.next().cloned());
        } else if plain.contains(&word.as_str()) || joined_value(word, valued).is_some() {
            selected.push(word.clone());
        }
    }
    selected
}

/// Takes out the options of these names whose values are wanted, and returns the values. One with
/// a line break stays, since no file of settings could hold it.
pub fn take(options: &mut Vec<String>, names: &[&str], is_wanted: fn(&str) -> bool) -> Vec<String> {
    let mut values = Vec::new();
    let mut at = 0;
    while let Some(word) = options.get(at) {
        let (value, words) = match options.get(at + 1) {
            Some(next) if names.contains(&word.as_str()) => (Some(next.as_str()), 2),
            _ => (joined_value(word, names), 1),
        };
        match value.filter(|value| is_wanted(value) && !value.contains(['\n', '\r'])) {
            Some(value) => {
                values.push(value.to_owned());
                options.drain(at..at + words);
            }
            None => at += words,
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(String::from).collect()
    }

    #[test]
    fn an_option_is_found_in_each_spelling() {
        let names = ["--repo", "-X"];
        let mut options = words("-q --repo a --repo=b -Xc -X=d --repos=e -X skip -v -X");
        assert_eq!(
            select(&options, &names, &["-v"]),
            words("--repo a --repo=b -Xc -X=d -X skip -v -X")
        );
        assert_eq!(take(&mut options, &names, |value| value != "skip"), ["a", "b", "c", "d"]);
        assert_eq!(options, words("-q --repos=e -X skip -v -X"));
    }
}
