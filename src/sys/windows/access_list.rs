//! Modes as access lists, with the meaning that the Ruby agent gives them.

use std::io;

use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_ALL_ACCESS, FILE_DELETE_CHILD, FILE_EXECUTE, FILE_GENERIC_EXECUTE,
    FILE_GENERIC_READ, FILE_GENERIC_WRITE, FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
    READ_CONTROL, STANDARD_RIGHTS_ALL, SYNCHRONIZE, WRITE_DAC, WRITE_OWNER,
};

use super::accounts;

pub const SYSTEM: &str = "S-1-5-18";
pub const ADMINISTRATORS: &str = "S-1-5-32-544";
const EVERYONE: &str = "S-1-1-0";
/// Nobody, and all application packages.
const HARMLESS: [&str; 2] = ["S-1-0-0", "S-1-15-2-1"];
/// In a mode: someone has rights of which the other bits do not tell.
const EXTRA: u32 = 0o2_000_000;
const MASKS: [(u32, u32); 3] =
    [(4, FILE_GENERIC_READ), (2, FILE_GENERIC_WRITE), (1, FILE_GENERIC_EXECUTE)];

pub struct Grant {
    pub to: String,
    pub mask: u32,
}

pub struct Rights {
    pub owner: String,
    pub group: String,
    /// `None` if there is no list, which lets everyone do anything.
    pub grants: Option<Vec<Grant>>,
}

/// For the agent's own files and directories, in SDDL.
pub fn own(is_public: bool, is_directory: bool) -> io::Result<String> {
    let entry = |rights: &str, to: &str| {
        format!("(A;{};{rights};;;{to})", if is_directory { "OICI" } else { "" })
    };
    let mut list = format!("D:P{}{}", entry("FA", SYSTEM), entry("FA", ADMINISTRATORS));
    // An administrator's own account also runs programs that have no such rights.
    if !accounts::is_root() {
        list += &entry("FA", &accounts::own_sid()?);
    }
    Ok(if is_public { list + &entry("FRFX", "BU") } else { list })
}

impl Rights {
    pub fn mode(&self) -> u32 {
        let bits = |Grant { to, mask }: &Grant| {
            let triple: u32 = MASKS
                .iter()
                .filter(|(_, needed)| mask & needed == *needed)
                .map(|(bit, _)| bit)
                .sum();
            match to.as_str() {
                EVERYONE => triple * 0o111,
                _ if *to == self.owner => triple << 6,
                _ if *to == self.group => triple << 3,
                other if other == SYSTEM || HARMLESS.contains(&other) => 0,
                _ => EXTRA,
            }
        };
        self.grants
            .as_ref()
            .map_or(0o777, |grants| grants.iter().fold(0, |mode, grant| mode | bits(grant)))
    }

    /// The bits that a mode need not match. SYSTEM may always do anything, one account has one set
    /// of rights, and whoever can read a program can run a copy of it.
    pub fn idle_bits(&self) -> u32 {
        let mode = self.mode();
        let owner = if self.owner == SYSTEM { 0o700 } else { 0 };
        0o7000
            | (mode & mode >> 2 & 0o111)
            | owner
            | if self.group == SYSTEM || self.group == self.owner { 0o070 } else { 0 }
    }

    /// The list that gives this owner and group a mode, in SDDL.
    pub fn list_for(&self, mode: u32, is_directory: bool) -> String {
        let mask = |shift: u32, least: u32| {
            let triple = mode >> shift & 7;
            let named = MASKS
                .iter()
                .filter(|(bit, _)| triple & bit != 0)
                .fold(least, |all, (_, mask)| all | mask);
            let children = if triple & 3 == 3 { FILE_DELETE_CHILD } else { 0 };
            named | children | if triple == 7 { DELETE | WRITE_DAC | WRITE_OWNER } else { 0 }
        };
        let least = READ_CONTROL | FILE_READ_ATTRIBUTES | SYNCHRONIZE;
        let (owner, group) =
            (mask(6, least | STANDARD_RIGHTS_ALL | FILE_WRITE_ATTRIBUTES), mask(3, least));
        let mut entries = vec![
            ("", owner, self.owner.as_str()),
            ("", mask(0, least), EVERYONE),
            (if is_directory { "OICI" } else { "" }, FILE_ALL_ACCESS, SYSTEM),
        ];
        if self.group != self.owner && !self.group.is_empty() {
            entries.insert(1, ("", group, &self.group));
        }
        if is_directory {
            for (mask, creator) in [(owner, "CO"), (group, "CG")] {
                entries.extend([
                    ("CIIO", mask, creator),
                    ("OIIO", mask & !(FILE_EXECUTE | WRITE_OWNER | WRITE_DAC), creator),
                ]);
            }
        }
        entries.iter().fold("D:P".to_owned(), |list, (flags, mask, to)| {
            format!("{list}(A;{flags};{mask:#x};;;{to})")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::security::Descriptor;
    use super::*;

    fn rights(owner: &str, group: &str, list: &str) -> Rights {
        Descriptor::parse(&format!("O:{owner}G:{group}{list}")).unwrap().rights().unwrap()
    }

    #[test]
    fn a_mode_is_read_back_from_its_list() {
        for (owner, group) in [("BA", "BU"), ("BA", "SY"), ("SY", "SY"), ("BA", "BA")] {
            for (mode, is_directory) in
                [(0o644, false), (0o640, false), (0o400, false), (0o750, true), (0o777, true)]
            {
                let found =
                    rights(owner, group, &rights(owner, group, "").list_for(mode, is_directory));
                assert_eq!(
                    (found.mode() ^ mode) & !found.idle_bits(),
                    0,
                    "{owner} {group} {mode:o}"
                );
            }
        }
    }

    #[test]
    fn a_right_that_a_mode_cannot_tell_shows() {
        assert_eq!(rights("BA", "SY", "D:(A;;FA;;;BA)(A;;FR;;;BU)").mode(), EXTRA | 0o700);
    }

    #[test]
    fn an_administrators_private_files_are_for_administrators() {
        let grants = rights("BA", "BA", &own(false, true).unwrap()).grants.unwrap();
        let whom: Vec<_> = grants.into_iter().map(|grant| grant.to).collect();
        assert_eq!(whom, [SYSTEM, ADMINISTRATORS]);
    }
}
