//! Saving the rules where the system loads them from when it starts.
//!
//! They are saved once after a series of changes, before any other resource can restart the
//! service that would load the old ones. Until then a marker is on record, so that the next run
//! saves them if this one is killed.

use std::io::Write;
use std::path::Path;

use super::notes::Notes;
use super::tools::Family;
use super::{generation, tables};
use crate::base::error::{Error, Result};
use crate::process::Command;
use crate::resource::{Context, WrapUp};
use crate::types::shared::unfinished::Unfinished;
use crate::{log, sys};

#[derive(Debug, PartialEq)]
enum Way {
    /// A command, and the file without which it has no chance.
    Run(Vec<String>, String),
    /// What iptables-save prints goes into this file.
    Write(String),
}

fn way(os_family: &str, family: Family, exists: &dyn Fn(&str) -> bool) -> Option<Way> {
    let tool = family.tool();
    let service = |program: &str, name: &str| {
        let words = [program, name, "save"].map(Into::into);
        Some(Way::Run(words.into(), format!("/etc/init.d/{name}")))
    };
    let script = format!("/usr/libexec/iptables/{tool}.init");
    match os_family {
        "Debian" if exists("/etc/init.d/iptables-persistent") && !exists(NETFILTER_PERSISTENT) => {
            service("/usr/sbin/service", "iptables-persistent")
        }
        "Debian" => service("/usr/sbin/service", "netfilter-persistent"),
        "RedHat" if exists(&format!("/etc/init.d/{tool}")) && !exists(&script) => {
            service("/sbin/service", tool)
        }
        "RedHat" => Some(Way::Run(vec![script.clone(), "save".into()], script)),
        "Archlinux" => Some(Way::Write(format!("/etc/iptables/{tool}.rules"))),
        "Suse" if family == Family::V4 => Some(Way::Write("/etc/sysconfig/iptables".into())),
        _ => None,
    }
}

const NETFILTER_PERSISTENT: &str = "/usr/sbin/netfilter-persistent";

fn marker<'a>(cx: &Context<'a>, family: Family) -> Unfinished<'a> {
    Unfinished::of(cx, "saving-firewall", family.name())
}

/// Before each change.
pub fn note_change(cx: &Context, family: Family) -> Result<()> {
    let is_unsaved = &Notes::of(cx).is_unsaved[family as usize];
    if !is_unsaved.get() {
        marker(cx, family).begin("")?;
        is_unsaved.set(true);
    }
    Ok(())
}

/// At each resource's turn. The first takes up what earlier runs left, and the result is what
/// [`crate::resource::Resource::wrap_up`] gives.
pub fn take_turn(cx: &Context) -> Result<Option<WrapUp>> {
    let notes = Notes::of(cx);
    if !cx.noop && !notes.has_begun.replace(true) {
        generation::remember(cx);
        for family in Family::BOTH {
            notes.is_unsaved[family as usize].set(marker(cx, family).left()?.is_some());
        }
    }
    Ok(notes.is_unsaved.iter().any(|it| it.get()).then_some(wrap_up))
}

pub fn wrap_up(cx: &Context) {
    let notes = Notes::of(cx);
    let exists = |path: &str| Path::new(path).exists();
    let mut unsaved = Family::BOTH.to_vec();
    unsaved.retain(|&family| notes.is_unsaved[family as usize].get());
    // Debian's one command saves both, so neither is saved unless both can be read.
    let checked = unsaved.iter().try_for_each(|&family| tables::read(cx, family).map(drop));
    let mut last: Option<(Way, bool)> = None;
    for family in unsaved {
        notes.is_unsaved[family as usize].set(false);
        if let Some(way) = way(&cx.fact("os.family").to_string(), family, &exists) {
            let is_saved = match last.take() {
                Some((done, is_saved)) if done == way => is_saved,
                _ => checked.clone().and_then(|()| save(&way, family)).map_err(complain).is_ok(),
            };
            let is_hopeless = match &way {
                Way::Run(_, needed) => !exists(needed),
                Way::Write(path) => !Path::new(path).parent().is_some_and(Path::exists),
            };
            last = Some((way, is_saved));
            if !is_saved && !is_hopeless {
                continue;
            }
        } else {
            checked.clone().unwrap_or_else(log::warning);
        }
        marker(cx, family).finish();
    }
}

fn complain(cause: Error) {
    log::warning(format_args!("Unable to persist firewall rules: {cause}"));
}

fn save(way: &Way, family: Family) -> Result<()> {
    match way {
        // It writes over its file in place.
        Way::Run(words, _) => Command::default().args(words).must_finish().check().map(drop),
        Way::Write(path) => {
            let (text, _) = family.dump(&Default::default())?;
            sys::staged::rewrite_with(Path::new(path), 0o644, |file| file.write_all(&text))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(os_family: &str, family: Family, present: &str) -> String {
        match way(os_family, family, &|path| path == present) {
            Some(Way::Run(words, _)) => words.join(" "),
            Some(Way::Write(path)) => path,
            None => String::new(),
        }
    }

    #[test]
    fn each_system_has_its_way() {
        use Family::{V4, V6};
        let old_debian = "/etc/init.d/iptables-persistent";
        assert_eq!(chosen("Debian", V6, ""), "/usr/sbin/service netfilter-persistent save");
        assert_eq!(chosen("Debian", V4, old_debian), "/usr/sbin/service iptables-persistent save");
        assert_eq!(chosen("RedHat", V6, ""), "/usr/libexec/iptables/ip6tables.init save");
        assert_eq!(chosen("RedHat", V4, "/etc/init.d/iptables"), "/sbin/service iptables save");
        assert_eq!(chosen("Archlinux", V6, ""), "/etc/iptables/ip6tables.rules");
        assert_eq!(chosen("Suse", V4, ""), "/etc/sysconfig/iptables");
        assert_eq!(chosen("Alpine", V4, ""), "");
    }
}
