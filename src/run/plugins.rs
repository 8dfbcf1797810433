//! Mirroring one of the server's mounts, by way of a small catalog of our own.

use std::collections::HashMap;
use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::catalog::{Declaration, Inlined};
use crate::client::Server;
use crate::engine::{Ending, Ledger, Plan, Rules, Transaction};
use crate::resource::Host;
use crate::settings::Settings;
use crate::sources::{FileServer, Recursion, SourceQuery};
use crate::sys::accounts;
use crate::sys::files::{HAS_OWNERS, PERMISSIONS, PermissionModel};
use crate::value::Value;
use crate::{log, state, types};

/// False if the server has no such mount in this environment, as when it has no such environment.
pub fn sync(
    settings: &Settings,
    server: &Server,
    name: &str,
    source: &str,
    directory: &Path,
) -> Result<bool> {
    log::info(format_args!("Retrieving {name}"));
    let ignore: Vec<String> =
        settings.pluginsignore.split_whitespace().map(str::to_owned).collect();
    // Executable facts must stay executable.
    let source_permissions = if name == "pluginfacts" && PERMISSIONS == PermissionModel::Modes {
        "use"
    } else {
        "ignore"
    };
    let query = SourceQuery {
        source,
        follow_links: true,
        checksum_type: settings.digest_algorithm.name(),
        source_permissions,
    };
    let Some(mut listing) =
        server.listing(query, Recursion { limit: None, ignore: &ignore, max_files: -1 })?
    else {
        return Ok(false);
    };
    if listing.len() <= 1
        && std::fs::read_dir(directory).map_or(true, |mut entries| entries.next().is_none())
    {
        return Ok(true);
    }
    // What root will run must be writable by nobody else, whatever its mode on the server.
    listing.iter_mut().for_each(|entry| entry.mode = entry.mode.map(|mode| mode & 0o755));

    let path = directory.to_string_lossy();
    let mirror = Declaration::new("file", &path)
        .with("source", source)
        .with("source_permissions", source_permissions)
        .with("ignore", Value::array(&ignore))
        .with("links", "follow")
        .with("recurse", true)
        .with("purge", true)
        .with("force", true)
        .with("backup", false)
        .with("show_diff", false)
        .with("max_files", -1i64)
        .with("owner", HAS_OWNERS.then(accounts::effective_uid))
        .with("group", HAS_OWNERS.then(accounts::effective_gid));
    let listings =
        HashMap::from([(path.to_string(), HashMap::from([(source.to_owned(), listing)]))]);
    let inlined = Inlined { listings, ..Inlined::default() };
    let host = Host::new(settings, &server.environment, &Value::Undef, server, &inlined);
    let apply = || {
        state::make_directory_for(settings, directory)?;
        let mut ledger = Ledger::default();
        let rules = Rules { is_housekeeping: true, ..Rules::default() };
        let mut transaction =
            Transaction::new(Plan::new(&host, types::ALL, vec![mirror], &[])?, rules, &mut ledger);
        match transaction.run() {
            Ending::ServerLost(cause) | Ending::Refused(cause) => Err(cause),
            _ if transaction.statuses.iter().any(|status| status.failed()) => {
                fail!("see the errors above")
            }
            _ => crate::sys::wait::check_stop().map(|_| true),
        }
    };
    apply().doing(|| format!("Failed to retrieve {name}"))
}
