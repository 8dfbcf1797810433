//! Registry paths, as puppetlabs-registry spells them.

use crate::base::error::{Result, fail};
use crate::sys::registry::{Hive, Key};

const HIVES: [(Hive, &str, &str); 3] = [
    (Hive::LocalMachine, "hklm", "hkey_local_machine"),
    (Hive::ClassesRoot, "hkcr", "hkey_classes_root"),
    (Hive::Users, "hku", "hkey_users"),
];
const LONGEST_PART: usize = 255;

pub fn key(text: &str) -> Result<Key> {
    let bare = text.strip_prefix("32:").unwrap_or(text).trim_end_matches('\\');
    let (root, path) = bare.split_once('\\').unwrap_or((bare, ""));
    let Some((hive, ..)) =
        HIVES.iter().find(|(_, short, long)| [*short, *long].contains(&&*root.to_lowercase()))
    else {
        fail!(
            "Invalid registry key: {text}; it must start with HKLM, HKCR or HKU, and have \
             backslashes"
        );
    };
    if !path.is_empty()
        && path.split('\\').any(|part| part.is_empty() || part.chars().count() > LONGEST_PART)
    {
        fail!(
            "Invalid registry key: {text}; each part must have from 1 to {LONGEST_PART} characters"
        );
    }
    Ok(Key { hive: *hive, is_32_bit: text.starts_with("32:"), path: path.into() })
}

/// The key and the value's name. A doubled backslash comes before a name that has a backslash of
/// its own.
pub fn value(text: &str) -> Result<(Key, &str)> {
    let Some((above, name)) = text.split_once(r"\\").or_else(|| text.rsplit_once('\\')) else {
        fail!("Invalid registry key: {text}; a value's path is its key, a backslash and its name");
    };
    Ok((key(above)?, name))
}

pub fn of_key(key: &Key) -> String {
    let (view, root) = (if key.is_32_bit { "32:" } else { "" }, HIVES[key.hive as usize].1);
    format!("{view}{root}\\{}", key.path).trim_end_matches('\\').into()
}

pub fn of_value(key: &Key, name: &str) -> String {
    format!("{}{}{name}", of_key(key), if name.contains('\\') { r"\\" } else { r"\" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_one_path() {
        let canonical =
            |text: &str| value(text).map(|(key, name)| (of_key(&key), name.to_owned())).ok();
        assert_eq!(
            canonical(r"32:HKEY_LOCAL_MACHINE\Soft\a"),
            Some((r"32:hklm\Soft".into(), "a".into()))
        );
        assert_eq!(canonical(r"HKU\a\"), Some((r"hku\a".into(), "".into())));
        assert_eq!(
            canonical(r"hkcr\a\\\\host\share"),
            Some((r"hkcr\a".into(), r"\\host\share".into()))
        );
        assert_eq!([r"HKCU\a\b", "HKLM", "HKLM/a/b"].map(canonical), [None, None, None]);
    }

    #[test]
    fn fuzz_paths() {
        crate::base::chance::fuzz_text(&[r"32:HKLM\a\b\\c\d", r"hku\é\"], |text| {
            if let Ok((key, name)) = value(text) {
                assert_eq!(value(&of_value(&key, name)).unwrap(), (key, name));
            }
        });
    }
}
