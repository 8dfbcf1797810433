//! The syntax of authorized_keys: `[options] type key [comment]`. The comment is the key's name.

use crate::base::error::Result;
use crate::types::shared::records::{
    Format, Record, is_blank_or_comment, is_space, split_unquoted, split_word,
};
use crate::value::Value;

pub static FORMAT: Format = Format::new("ssh_authorized_key", |line, _| (1, read(line)), write);

/// By its family, so that a type newer than this list cannot hide a key from a purge.
fn is_key_type(word: &str) -> bool {
    ["ssh-", "ecdsa-", "sk-", "rsa-sha2-", "webauthn-"]
        .iter()
        .any(|family| word.starts_with(family))
}

fn read(line: &str) -> Option<Record> {
    if is_blank_or_comment(line) {
        return None;
    }
    let line = line.trim_ascii();
    let before_type = split_unquoted(line, is_space).take_while(|word| !is_key_type(word));
    let (options, rest) = line.split_at_checked(before_type.map(|word| word.len() + 1).sum())?;
    let (key_type, rest) = split_word(rest);
    let (key, name) = Some(split_word(rest)).filter(|(key, _)| !key.is_empty())?;
    let options = split_unquoted(options, |it| it == ',')
        .map(str::trim_ascii)
        .filter(|option| !option.is_empty());
    let options = Some(Value::array(options)).filter(|options| !options.items().is_empty());
    let record = Record::new(name).with("type", key_type).with("key", key);
    Some(record.with("options", options.unwrap_or_else(|| Value::array([Value::ABSENT]))))
}

fn write(record: &Record, _: &[&str]) -> Result<Vec<String>> {
    let (key_type, key) = (record.required("type")?, record.required("key")?);
    let line = format!("{} {key_type} {key} {}", record.list("options").join(","), record.name);
    Ok(vec![line.trim_ascii_start().to_owned()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    const ENTRIES: [&str; 3] = [
        "ssh-rsa AAAA one@lab\n",
        "no-pty,command=\"echo \\\"a, ssh-rsa b\\\"\"\tssh-ed25519  BBBB two words \n",
        "  sk-ssh-ed25519-cert-v01@openssh.com CCCC was ssh-rsa once\n",
    ];

    #[test]
    fn a_key_type_in_an_option_or_a_comment_is_text() {
        let records = testing::records(&FORMAT, &ENTRIES.concat());
        assert_eq!(records[1].list("options"), ["no-pty", r#"command="echo \"a, ssh-rsa b\"""#]);
        assert_eq!(
            (records[1].name.as_str(), records[1].text("key").unwrap().as_str()),
            ("two words", "BBBB")
        );
        assert_eq!(records[2].name, "was ssh-rsa once");
    }

    #[test]
    fn other_lines_are_no_keys() {
        assert_eq!(
            testing::records(&FORMAT, "# ssh-rsa AAAA off\n1024 35 1234 old\nssh-rsa\nnonsense\n"),
            []
        );
    }

    #[test]
    fn keys_round_trip() {
        testing::round_trips(&FORMAT, &ENTRIES);
        testing::survives_damage(&FORMAT, &ENTRIES);
    }
}
