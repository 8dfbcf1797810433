//! The syntax of fstab, which the kernel's list of mounts shares.

use crate::base::error::Result;
use crate::types::shared::records::{Format, Record, Targeted, is_blank_or_comment, split_word};

pub static FSTAB: Targeted = Targeted {
    format: Format::new("mount", |line, _| (1, read(line)), write),
    usual: "/etc/fstab",
    new_mode: 0o600,
};

/// The backslash comes last, so that what it stands for starts no other escape.
const ESCAPES: [(&str, &str); 4] =
    [(" ", "\\040"), ("\t", "\\011"), ("\n", "\\012"), ("\\", "\\134")];

pub fn unescape(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    ESCAPES.iter().fold(text.to_owned(), |text, (plain, escape)| text.replace(escape, plain))
}

/// A backslash needs no escape in a Windows share's name, and Puppet writes none.
fn escape(text: &str) -> String {
    ESCAPES[..3].iter().fold(text.to_owned(), |text, (plain, escape)| text.replace(plain, escape))
}

/// Without escapes or a final slash.
pub fn mount_point(text: &str) -> String {
    let mut path = unescape(text);
    while path.len() > 1 && path.ends_with('/') {
        path.pop();
    }
    path
}

fn read(line: &str) -> Option<Record> {
    let (device, rest) = split_word(line);
    let (name, mut rest) = split_word(rest);
    if is_blank_or_comment(line) || name.is_empty() {
        return None;
    }
    let mut record = Record::new(&mount_point(name)).with("device", unescape(device));
    for field in ["fstype", "options", "dump", "pass"] {
        if !is_blank_or_comment(rest) {
            let (word, after) = split_word(rest);
            record.set(field, word.into());
            rest = after;
        }
    }
    Some(record)
}

fn write(record: &Record, old: &[&str]) -> Result<Vec<String>> {
    let or = |field: &str, usual: &str| record.text(field).unwrap_or_else(|| usual.to_owned());
    let mut columns =
        vec![escape(&record.required("device")?), escape(&record.name), record.required("fstype")?];
    columns.extend([or("options", "defaults"), or("dump", "0"), or("pass", "0")]);
    let after_name = split_word(split_word(old.first().unwrap_or(&"")).1).1;
    let mut tails = std::iter::successors(Some(after_name), |rest| Some(split_word(rest).1));
    columns.extend(
        tails
            .find(|rest| is_blank_or_comment(rest))
            .filter(|rest| !rest.is_empty())
            .map(Into::into),
    );
    Ok(vec![columns.join("\t")])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    #[test]
    fn entries_round_trip() {
        let entries = [
            "UUID=1  /  ext4  errors=remount-ro 0 1\n",
            " //host/a\\040b\t/mnt/a\\040b/ cifs ro 0 0 # why\n",
            "\\\\host\\share none swap sw 0 0\n",
        ];
        testing::round_trips(&FSTAB.format, &entries);
        testing::survives_damage(&FSTAB.format, &entries);
    }

    #[test]
    fn missing_columns_are_filled_and_a_comment_is_kept() {
        let edited = testing::edited(&FSTAB.format, "a /b\\040c/ ext4 # my  disk\n", |it| {
            it.with("pass", "2")
        });
        assert_eq!(edited, "a\t/b\\040c\text4\tdefaults\t0\t2\t# my  disk\n");
    }
}
