//! Putting words into a line that a POSIX shell will read.

/// One word for the shell.
pub fn quoted(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        return word.into();
    }
    single_quoted(word)
}

/// Quoted even where a shell would not need it, as git and pip read their settings.
pub fn single_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}
