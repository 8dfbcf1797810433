//! Steps of a run, as commands of their own. They take no lock, so that a run may call them.

use super::fetch;
use super::plugins::{self, Mount};
use super::ruby_facts::{self, FactFiles, Gathered, Record};
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::client::{Client, Server, ServerPool};
use crate::log;
use crate::ruby::{Role, Site};
use crate::settings::Settings;
use crate::sys::wait;

/// A command's servers. It keeps to one for as long as that answers, since each has its own bucket.
pub struct Servers<'a> {
    pool: ServerPool<'a>,
    environment: &'a str,
}

impl<'a> Servers<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self { pool: ServerPool::new(Client::new(settings)), environment: &settings.environment.0 }
    }

    /// Does the work on the first server that answers, and again on the next if that one is lost.
    pub fn on_one(&mut self, work: &mut dyn FnMut(&Server) -> Result<()>) -> Result<()> {
        let Self { pool, environment } = self;
        let mut address = match pool.current() {
            Some(current) => current.clone(),
            None => pool.advance()?,
        };
        loop {
            match work(&Server::in_pool(pool, Ok(address), environment)) {
                Err(cause) if pool.can_fail_over(&cause) => {
                    log::warning(format_args!("{cause}; turning to the next server"));
                }
                result => return result,
            }
            address = pool.advance()?;
        }
    }
}

/// Returns the paths that changed.
pub fn download_plugins(settings: &Settings) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    Servers::new(settings).on_one(&mut |server| {
        for mount in [Mount::ExternalFacts, Mount::Plugins] {
            match plugins::sync_and_list(settings, server, mount) {
                Ok(Some(paths)) => changed.extend(paths),
                Ok(None) => fail!(
                    "Failed to retrieve {}: the server has none in the environment '{}'; check \
                     that it exists",
                    mount.name(),
                    server.environment
                ),
                Err(cause)
                    if settings.ignore_plugin_errors && cause.kind() == ErrorKind::Failed =>
                {
                    log::err(cause)
                }
                Err(cause) => return Err(cause),
            }
        }
        remember_fact_files(settings, server)
    })?;
    Ok(changed)
}

/// Commands with no server to ask go by this record, and would miss a new fact.
fn remember_fact_files(settings: &Settings, server: &Server) -> Result<()> {
    let mut record = Record::load(settings);
    match ruby_facts::on_server(settings, server, record.files.as_deref().unwrap_or_default()) {
        Ok(files) => {
            (record.files, record.environment) = (files, server.environment.clone());
            record.save(settings);
        }
        Err(cause) if cause.kind() == ErrorKind::Failed => log::warning(cause),
        Err(cause) => return Err(cause),
    }
    Ok(())
}

/// With the plugins that the node has already.
pub fn upload_facts(settings: &Settings) -> Result<()> {
    let site = Site::new(settings, Role::Agent);
    let Gathered { facts, missing, .. } = FactFiles::remembered(&site).gather(|| Ok(()))?;
    // A stop may have cut a fact short.
    wait::check_stop().doing(|| "Could not gather facts")?;
    missing.judge(settings).doing(|| "Could not upload facts")?;
    let named = fetch::name_from_facts(settings, &facts)?;
    let node = named.as_ref().unwrap_or(&settings.node_name_value.0);
    Servers::new(settings).on_one(&mut |server| {
        let host = server.address.clone()?.host;
        log::notice(format_args!("Uploading facts for '{node}' to '{host}'"));
        server.put_facts(node, &facts)
    })
}
