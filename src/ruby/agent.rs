//! The Ruby agent itself, for `check` to compare with. It is a helper that is told nothing of
//! poppet's facts, types or defaults.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use super::helper::Helper;
use super::request::Request;
use super::site::Site;
use crate::base::error::{Doing, ErrorKind, Result, error};
use crate::base::text::MIB;
use crate::catalog::rich;
use crate::settings::Interpreter;
use crate::sys;
use crate::value::{self, Value};

/// As a flag it says how poppet is to run, and must not hide what the Ruby agent sends today.
const NOT_PASSED_ON: &str = "include_legacy_facts";
/// The official packages' own script. Their `puppet` on the PATH is a shell's.
const OFFICIAL_SCRIPT: &str = "/opt/puppetlabs/puppet/bin/puppet";
/// The Ruby agent has no limit for one fact, so all of them get this many times poppet's.
const FACT_TIMEOUTS: u32 = 4;
/// For loading a catalog, and for each resource. An exec's guard may take half of it.
const TURN_TIME: Duration = Duration::from_secs(600);

pub struct Agent {
    site: Site,
    helper: Helper,
    /// Its settings that say which node it is, and whether it has `preprocess_deferred` on.
    pub identity: Value,
}

impl Agent {
    /// `None` if this host has no Ruby agent, or is one where Ruby is never used. It is looked for
    /// even if poppet is to use no Ruby. `sync` brings the plugins.
    pub fn start(
        site: &Site,
        scratch: &Path,
        sync: &dyn Fn() -> Result<()>,
    ) -> Result<Option<Self>> {
        if sys::layout::RUBIES.is_empty() {
            return Ok(None);
        }
        let mut usual = site.clone();
        Rc::make_mut(&mut usual.settings).ruby = Interpreter::Auto;
        let started = match site.settings.ruby {
            Interpreter::At(_) => Helper::start(site).or_else(|_| Helper::start(&usual)),
            _ => Helper::start(&usual),
        };
        let helper = match started {
            Err(cause) if cause.kind() != ErrorKind::Stopped && !is_installed() => return Ok(None),
            started => started.doing(|| "Could not start the Ruby agent")?,
        };
        sync()?;
        let mut agent = Self { site: site.clone(), helper, identity: Value::Undef };
        let request = Request::BecomeAgent { flags: &flags(site), scratch };
        agent.identity =
            agent.ask(&request, Some(TURN_TIME)).doing(|| "Could not start the Ruby agent")?;
        Ok(Some(agent))
    }

    /// All that it would send, with the plugins that are in place.
    pub fn facts(&mut self) -> Result<Value> {
        let Site { settings, environment, server, .. } = self.site.clone();
        let request = Request::AgentFacts {
            environment: &environment,
            server: server.as_ref().map(|it| it.host.as_str()),
            serverport: server.as_ref().map(|it| it.port),
        };
        let time = settings.external_fact_timeout.nonzero();
        let json = self.ask(&request, time.map(|it| it.saturating_mul(FACT_TIMEOUTS)));
        let document = json.and_then(|json| value::from_json::<Value>(&json.to_string()));
        Ok(document.doing(|| "Could not get the Ruby agent's facts")?.get("values").clone())
    }

    /// After [`Self::facts`]: what it would do with this catalog, as `helper/agent.rb` tells it.
    /// Each edit is a resource's index, a parameter, and its new value.
    pub fn noop(&mut self, node: &str, catalog: Vec<u8>, edits: &Value) -> Result<Value> {
        let catalog = rich::encode(&Value::from_bytes(catalog));
        self.ask(&Request::AgentNoop { node, catalog: &catalog, edits }, Some(TURN_TIME))
    }

    /// The resource whose turn it had begun last.
    pub fn last_turn(&self) -> Option<String> {
        self.helper.step.as_ref().map(|step| step.file.display().to_string())
    }

    fn ask(&mut self, request: &Request, time: Option<Duration>) -> Result<Value> {
        let reply = self.helper.ask(request, time, &mut |_, _| {})?;
        reply.decode()?.ok_or_else(|| error!("Ruby gave no answer"))
    }
}

/// It reads puppet.conf for itself, and keeps its own defaults.
fn flags(site: &Site) -> Value {
    let settings = &site.settings;
    let mut flags: Vec<(&str, Value)> = Vec::new();
    for flag in settings.flags().iter().filter(|flag| flag.name != NOT_PASSED_ON) {
        flags.push((flag.name, (&flag.value).into()));
    }
    let mut fact_directories = vec![site.synced_fact_directory()];
    fact_directories.extend(site.own_fact_directories());
    let factpath = PathBuf::from(std::env::join_paths(fact_directories).unwrap_or_default());
    for (name, path) in [
        ("factpath", &factpath),
        ("libdir", &settings.plugindest),
        ("pluginfactdest", &settings.pluginfactdest),
    ] {
        flags.push((name, path.display().to_string().into()));
    }
    Value::hash(flags)
}

/// By its files, whether or not its Ruby can be found and run.
pub fn is_installed() -> bool {
    if sys::layout::RUBIES.is_empty() {
        return sys::layout::agent_version_files().iter().any(|path| path.exists());
    }
    let mut scripts = sys::layout::RUBY_AGENTS.iter().chain([&OFFICIAL_SCRIPT]);
    scripts.any(|path| is_ruby_script(Path::new(path)))
}

pub fn is_ruby_script(path: &Path) -> bool {
    let bytes = sys::read_optional(path, MIB).ok().flatten().unwrap_or_default();
    is_in_ruby(&String::from_utf8_lossy(&bytes))
}

pub fn is_in_ruby(script: &str) -> bool {
    script.lines().next().is_some_and(|line| line.starts_with("#!") && line.contains("ruby"))
}
