//! stdlib's `root_home` and `puppet_settings`.

use super::host::{Host, ask};
use crate::facts::Facts;
use crate::settings::Settings;

/// How root's account is looked up.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    /// A host without that program has no fact.
    Getent,
    Library,
}

pub fn root_home(host: &Host, lookup: Lookup) -> Option<String> {
    if !host.is_linux() || (lookup == Lookup::Getent && !host.has_programs(&["getent"])) {
        return None;
    }
    // The file is nearly always the first source of accounts, and reading it saves a process.
    let in_file = host.root.read("/etc/passwd").and_then(|accounts| home_in(&accounts));
    in_file.or_else(|| home_in(&ask("getent", &["passwd", "root"])?))
}

fn home_in(accounts: &str) -> Option<String> {
    let line = accounts.lines().find(|line| line.starts_with("root:"))?;
    line.split(':').nth(5).map(str::to_owned)
}

pub fn puppet_settings(settings: &Settings) -> Facts {
    vec![
        ("puppet_vardir", settings.vardir.display().to_string().into()),
        ("puppet_environmentpath", settings.print("environmentpath").ok().into()),
        ("puppet_server", (&settings.server.0).into()),
    ]
}

#[cfg(test)]
mod tests {
    use super::super::testing::Mock;
    use super::*;

    #[test]
    fn root_is_found_by_name_and_not_by_number() {
        let accounts = "toor:x:0:0::/toor:/bin/sh\nroot:x:0:0:root:/home/root:/bin/bash\n";
        let mock = Mock::new("Debian", "Debian", "12").with("/etc/passwd", accounts);
        assert_eq!(root_home(&mock.host(), Lookup::Library).unwrap(), "/home/root");
    }
}
