//! The releases of modules that the built-in types follow, and what others do otherwise.
//!
//! Debian's packages and many sites have another release. Where that matters to a change at hand,
//! the module's own file is fetched from the server, as text, to see which side of a [`Change`] the
//! site is on. A command with no server reads the copy on this host.

use std::rc::Rc;

use super::download::Bounded;
use crate::base::error::{Result, fail};
use crate::base::text::MIB;
use crate::log::Level;
use crate::resource::Context;
use crate::sources::{SourceQuery, Store};
use crate::sys;

pub const ARCHIVE: Option<&str> = Some("puppet-archive 8.1.0");
pub const AUGEAS: Option<&str> = Some("puppetlabs-augeas_core 2.0.1");
pub const CONCAT: Option<&str> = Some("puppetlabs-concat 10.0.1");
pub const CRON: Option<&str> = Some("puppetlabs-cron_core 2.0.2");
pub const FIREWALL: Option<&str> = Some("puppetlabs-firewall 8.5.0");
pub const HOST: Option<&str> = Some("puppetlabs-host_core 2.0.1");
pub const INIFILE: Option<&str> = Some("puppetlabs-inifile 6.3.1");
pub const MAILALIAS: Option<&str> = Some("puppetlabs-mailalias_core 1.2.0");
pub const MOUNT: Option<&str> = Some("puppetlabs-mount_core 2.0.1");
pub const REGISTRY: Option<&str> = Some("puppetlabs-registry 5.0.3");
pub const SSHKEYS: Option<&str> = Some("puppetlabs-sshkeys_core 3.0.1");
pub const STDLIB: Option<&str> = Some("puppetlabs-stdlib 9.7.0");
pub const VCSREPO: Option<&str> = Some("puppetlabs-vcsrepo 7.0.0");
pub const YUMREPO: Option<&str> = Some("puppetlabs-yumrepo_core 3.0.1");

/// A change of behaviour between two releases.
pub struct Change {
    /// Below the module's `lib/puppet`.
    file: &'static str,
    sign: Sign,
}

/// Text that tells the sides apart, in every tag of the module.
enum Sign {
    Added(&'static str),
    Removed(&'static str),
}

/// In 6.1.2.
pub const ARCHIVE_ALWAYS_CLEANS_UP: Change = Change {
    file: "provider/archive/ruby.rb",
    sign: Sign::Removed("extracted? && resource[:cleanup]"),
};
/// In 2.0.0.
pub const CRON_HAS_EMPTY_ENVIRONMENTS: Change = Change {
    file: "provider/cron/crontab.rb",
    sign: Sign::Removed("record[:environment] = :absent"),
};
/// In 7.0.0.
pub const FIREWALL_IS_REWRITTEN: Change =
    Change { file: "type/firewallchain.rb", sign: Sign::Added("ResourceApi") };
/// From 6.1.1 to 6.2.0.
pub const INIFILE_DROPS_BLANK_SECTIONS: Change =
    Change { file: "util/ini_file.rb", sign: Sign::Added("empty_line_count") };
/// After 6.3.1.
pub const INIFILE_TAKES_ARRAYS: Change =
    Change { file: "type/ini_setting.rb", sign: Sign::Added("array_matching: :all") };
/// In 6.3.0, and before 2.5.0.
pub const INIFILE_KEEPS_EMPTY_SECTIONS: Change =
    Change { file: "util/ini_file.rb", sign: Sign::Removed("lines.delete_at(section.start_line)") };
/// In 1.5.0, which also stopped announcing a clone.
pub const VCSREPO_MANAGES_REMOTES: Change =
    Change { file: "provider/vcsrepo/git.rb", sign: Sign::Added("def source=") };
/// In 3.1.0.
pub const VCSREPO_SPARES_EXCLUDES: Change =
    Change { file: "provider/vcsrepo.rb", sign: Sign::Added("def files") };
/// In 5.1.0.
pub const VCSREPO_LISTS_AS_SAFE: Change =
    Change { file: "provider/vcsrepo/git.rb", sign: Sign::Added("safe.directory") };
/// After 7.0.0.
pub const VCSREPO_TAKES_INCLUDES: Change =
    Change { file: "provider/vcsrepo/git.rb", sign: Sign::Added(":include_paths") };

impl Change {
    /// For a change that the named release has, which counts if there is no module to read.
    /// `None` if the server cannot say: the caller then does the least.
    pub fn is_made(&self, cx: &Context) -> Option<bool> {
        match self.is_at_site(cx) {
            Ok(is_made) => Some(is_made.unwrap_or(true)),
            Err(cause) => {
                cx.log(Level::Info, format_args!("Could not tell the module's release: {cause}"));
                None
            }
        }
    }

    /// Whether the site's module has it, if there is a module to read.
    pub fn is_at_site(&self, cx: &Context) -> Result<Option<bool>> {
        Ok(self.code(cx)?.map(|code| match self.sign {
            Sign::Added(text) => code.contains(text),
            Sign::Removed(text) => !code.contains(text),
        }))
    }

    fn code(&self, cx: &Context) -> Result<Option<Rc<str>>> {
        let server = cx.host.files.store().map_or(cx.host.files, Store::server);
        let mut known = cx.host.run.module_files.borrow_mut();
        if let Some((_, code)) = known.iter().find(|(file, _)| *file == self.file) {
            return Ok(code.clone());
        }
        if !server.has_server() {
            let mut local = cx.host.run.local_modules.iter();
            let copy = local
                .find_map(|it| Some(it.join("lib/puppet").join(self.file)).filter(|it| it.exists()))
                .unwrap_or_else(|| cx.host.settings.plugindest.join("puppet").join(self.file));
            return Ok(
                sys::read_optional(&copy, MIB)?.map(|it| String::from_utf8_lossy(&it).into())
            );
        }
        if server.was_lost() {
            fail!("the server does not answer");
        }
        let source = &format!("{}/puppet/{}", cx.host.settings.pluginsource, self.file);
        let query = SourceQuery {
            source,
            follow_links: true,
            checksum_type: "none",
            source_permissions: "ignore",
        };
        let mut content = Bounded::default();
        let code = match server.download(source, None, &mut content) {
            Ok(()) => Some(String::from_utf8_lossy(&content.0).into()),
            Err(_) if !server.was_lost() && server.metadata(query)?.is_none() => None,
            Err(cause) => return Err(cause),
        };
        known.push((self.file, code.clone()));
        Ok(code)
    }
}
