//! Pluginsync: mirroring one of the server's mounts, by way of a small catalog of our own, so that
//! it gets all of the file type's care and logs as Puppet's does.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use crate::base::error::{Doing, Error, ErrorKind, Result, fail};
use crate::catalog::{Declaration, FileMetadata, Inlined, RemoteKind, split_reference};
use crate::client::{Client, Server};
use crate::engine::{Ending, Ledger, Plan, Rules, Transaction};
use crate::resource::Host;
use crate::ruby::{PluginSync, Site};
use crate::settings::Settings;
use crate::sources::{Checksum, FileServer, Recursion, SourceQuery};
use crate::sys::files::{HAS_OWNERS, PERMISSIONS, PermissionModel};
use crate::sys::{accounts, wait};
use crate::value::Value;
use crate::{log, state, types};

#[derive(Clone, Copy)]
pub(super) enum Mount {
    ExternalFacts,
    Plugins,
    /// The part of the plugins that the augeas type needs.
    Lenses,
}

/// Where the lenses are among the plugins.
const LENSES: &str = "augeas";
/// What makes up most of the plugins, and is left out of a listing for the lenses.
const NOT_LENSES: [&str; 4] = ["puppet", "puppet_x", "facter", "hiera"];

impl Mount {
    pub fn name(self) -> &'static str {
        match self {
            Self::ExternalFacts => "pluginfacts",
            Self::Plugins => "plugin",
            Self::Lenses => "lenses",
        }
    }

    fn query(self, settings: &Settings) -> SourceQuery<'_> {
        let source = match self {
            Self::ExternalFacts => &settings.pluginfactsource,
            Self::Plugins | Self::Lenses => &settings.pluginsource,
        };
        // Executable facts must stay executable.
        let source_permissions = match self {
            Self::ExternalFacts if PERMISSIONS == PermissionModel::Modes => "use",
            _ => "ignore",
        };
        let checksum_type = settings.digest_algorithm.name();
        SourceQuery { source, follow_links: true, checksum_type, source_permissions }
    }
}

/// False if the server has no such mount in this environment, as when it has no such environment.
pub(super) fn sync(settings: &Settings, server: &Server, mount: Mount) -> Result<bool> {
    Ok(sync_and_list(settings, server, mount)?.is_some())
}

/// [`sync`], which gives the paths that it changed.
pub(super) fn sync_and_list(
    settings: &Settings,
    server: &Server,
    mount: Mount,
) -> Result<Option<Vec<String>>> {
    let directory = match mount {
        Mount::ExternalFacts => &settings.pluginfactdest,
        Mount::Plugins => &settings.plugindest,
        Mount::Lenses => &settings.plugindest.join(LENSES),
    };
    log::info(format_args!("Retrieving {}", mount.name()));
    let mut query = mount.query(settings);
    let ignore: Vec<_> = settings.pluginsignore.split_whitespace().map(str::to_owned).collect();
    let mut unlisted = ignore.clone();
    if let Mount::Lenses = mount {
        unlisted.extend(NOT_LENSES.map(str::to_owned));
    }
    let everything = Recursion { limit: None, ignore: &unlisted, max_files: -1 };
    let Some(mut listing) = server.listing(query, everything)? else { return Ok(None) };
    let lens_source = format!("{}/{LENSES}", query.source);
    if let Mount::Lenses = mount {
        keep_lenses(&mut listing);
        query.source = &lens_source;
    }
    // A listing starts with the mount itself.
    if listing.len() <= 1 && is_empty(directory) {
        return Ok(Some(Vec::new()));
    }
    // The file type would go by a time, and so take whatever arrived.
    if let Some(entry) = listing.iter().find(|it| it.kind == RemoteKind::File && !has_digest(it)) {
        fail!(
            "Failed to retrieve {}: the server gave no checksum to check {:?} against",
            mount.name(),
            entry.relative_path.as_deref().unwrap_or_default()
        );
    }
    // What root will run must be writable by nobody else, whatever its mode on the server.
    for entry in &mut listing {
        entry.mode = entry.mode.map(|mode| mode & 0o755);
    }

    // The file type takes the listing from here, as from a static catalog, and does not ask again.
    let path = directory.to_string_lossy();
    let by_source = HashMap::from([(query.source.to_owned(), listing)]);
    let listings = HashMap::from([(path.to_string(), by_source)]);
    let inlined = Inlined { listings, ..Inlined::default() };
    let host = Host::new(settings, &server.environment, &Value::Undef, server, &inlined);
    state::make_directory_for(settings, directory)
        .and_then(|()| apply(&host, mirror(&path, query, &ignore)))
        .doing(|| format!("Failed to retrieve {}", mount.name()))
        .map(Some)
}

/// The server lists the whole mount whatever path is asked for. Its top stands in for the lenses'
/// directory, which it may not have.
fn keep_lenses(listing: &mut Vec<FileMetadata>) {
    listing.retain_mut(|entry| {
        let Some(path) = &mut entry.relative_path else { return true };
        match path.split_once('/') {
            Some((LENSES, below)) => *path = below.to_owned(),
            _ => return path == ".",
        }
        true
    });
}

pub(super) fn sync_for_ruby(settings: &Settings, server: &Server) -> Result<()> {
    sync_for_run(settings, server, Mount::Plugins)
}

/// [`sync`], whose failure `ignore_plugin_errors` may excuse.
pub(super) fn sync_for_run(settings: &Settings, server: &Server, mount: Mount) -> Result<()> {
    match sync(settings, server, mount) {
        Err(cause) if settings.ignore_plugin_errors && cause.kind() == ErrorKind::Failed => {
            log::err(cause);
            Ok(())
        }
        synced => synced.map(drop),
    }
}

/// [`sync_for_ruby`], for whenever the catalog turns out to need Ruby. It makes a connection of its
/// own, since Ruby is not bound to the life of this one.
pub(super) fn later(site: &Site, server: &Server) -> Option<PluginSync> {
    let lost = |message: String| Error::of(ErrorKind::ServerLost, message);
    let has_standby = server.can_fail_over(&lost(String::new()));
    let Site { settings, environment, server, .. } = site.clone();
    let address = server?;
    Some(Box::new(move || {
        let client = Client::new(&settings);
        let server = Server::new(&client, Ok(address), &environment);
        match sync_for_ruby(&settings, &server) {
            Err(cause) if has_standby && server.was_lost() => Err(lost(cause.to_string())),
            synced => synced,
        }
    }))
}

fn has_digest(entry: &FileMetadata) -> bool {
    let sum = entry.checksum.as_ref().and_then(|checksum| checksum.value.as_deref());
    matches!(sum.and_then(Checksum::split), Some((Checksum::Whole(_), _)))
}

fn is_empty(directory: &Path) -> bool {
    match std::fs::read_dir(directory) {
        Ok(mut entries) => entries.next().is_none(),
        Err(_) => true,
    }
}

fn mirror(path: &str, query: SourceQuery, ignore: &[String]) -> Declaration {
    let file = Declaration::new("file", path)
        .with("source", query.source)
        .with("source_permissions", query.source_permissions)
        .with("ignore", Value::array(ignore))
        .with("links", "follow")
        .with("recurse", true)
        .with("purge", true)
        .with("force", true)
        .with("backup", false)
        .with("show_diff", false)
        .with("max_files", -1i64);
    if !HAS_OWNERS {
        return file;
    }
    file.with("owner", accounts::effective_uid()).with("group", accounts::effective_gid())
}

fn apply(host: &Host, mirror: Declaration) -> Result<Vec<String>> {
    let rules = Rules { is_housekeeping: true, ..Rules::default() };
    let plan = Plan::new(host, Rc::new(types::built_in()), rules, vec![mirror], &[])?;
    let mut ledger = Ledger::default();
    let mut transaction = Transaction::new(plan, &mut ledger);
    if let Ending::ServerLost(cause) | Ending::Refused(cause) = transaction.run() {
        return Err(cause);
    }
    if transaction.has_failures() {
        fail!("see the errors above");
    }
    wait::check_stop()?;
    let changed = transaction.statuses.iter().filter(|status| status.changed());
    let paths = changed.filter_map(|status| split_reference(&status.reference));
    Ok(paths.map(|(_, path)| path.to_owned()).collect())
}
