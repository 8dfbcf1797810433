//! The locks that keep two agents, Ruby's included, out of each other's way.

use std::path::Path;
use std::time::Duration;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;
use crate::log;
use crate::settings::Settings;
use crate::sys::changes::is_repair;
use crate::sys::lock::{Attempt, PidLock};
use crate::sys::{self, wait};
use crate::value::{self, Value};

/// A repair mostly takes a moment, and must not turn away a run that somebody has asked for.
const FOR_A_REPAIR: Duration = Duration::from_secs(3);

pub struct Lock {
    _held: PidLock,
}

impl Lock {
    /// Waits as `waitforlock` and `maxwaitforlock` say. `busy` starts the message when another
    /// process has it.
    pub fn wait_for(settings: &Settings, path: &Path, busy: &str) -> Result<Self> {
        let deadline = settings.maxwaitforlock.0.and_then(wait::after);
        let doing = || format!("Could not take the lock {}", path.display());
        let end_of_courtesy = wait::after(FOR_A_REPAIR);
        loop {
            let holder = match attempt(settings, path).doing(doing)? {
                Attempt::Taken(lock) => return Ok(Self { _held: lock }),
                Attempt::HeldBy(pid)
                    if pid.is_some_and(is_repair) && !wait::has_passed(end_of_courtesy) =>
                {
                    wait::sleep(Duration::from_millis(20)).doing(doing)?;
                    continue;
                }
                Attempt::HeldBy(Some(pid)) => format!(" by process {pid}"),
                Attempt::HeldBy(None) => String::new(),
            };
            let state = format!("{busy} ({} is held{holder})", path.display());
            if settings.waitforlock.is_zero() {
                fail!("{state}; skipping. Set waitforlock to wait for it");
            } else if wait::has_passed(deadline) {
                fail!("{state}. Exiting now because the maxwaitforlock timeout has been exceeded.");
            }
            log::info(format_args!(
                "{state}. Will try again in {} seconds.",
                settings.waitforlock.as_secs()
            ));
            wait::sleep(settings.waitforlock).doing(doing)?;
        }
    }

    /// `None` if another process has it.
    pub fn if_free(settings: &Settings, path: &Path) -> Result<Option<Self>> {
        let doing = || format!("Could not take the lock {}", path.display());
        Ok(match attempt(settings, path).doing(doing)? {
            Attempt::Taken(lock) => Some(Self { _held: lock }),
            Attempt::HeldBy(_) => None,
        })
    }
}

fn attempt(settings: &Settings, path: &Path) -> Result<Attempt> {
    let taken = super::make_directory_for(settings, path).and_then(|()| Ok(PidLock::take(path)?));
    let Err(cause) = taken else { return taken };
    // Where no file can be made, a lock on the nearest directory still keeps two of us apart.
    match PidLock::take_read_only(path) {
        Some(Attempt::Taken(lock)) => {
            log::debug(format_args!("Could not write {}: {cause}", path.display()));
            Ok(Attempt::Taken(lock))
        }
        Some(Attempt::HeldBy(_)) => Ok(Attempt::HeldBy(None)),
        None => Err(cause),
    }
}

/// Why the agent is disabled, if it is. Even a damaged lock disables it.
pub fn disabled_reason(settings: &Settings) -> Result<Option<String>> {
    Ok(sys::read_optional(&settings.agent_disabled_lockfile, MIB)?.map(|bytes| {
        let json: Value = value::from_json(&String::from_utf8_lossy(&bytes)).unwrap_or_default();
        json.get("disabled_message").as_str().unwrap_or("reason not specified").to_owned()
    }))
}

pub fn disable(settings: &Settings, reason: &str) -> Result<()> {
    let json = serde_json::to_vec(&Value::hash([("disabled_message", reason.into())]))?;
    super::save(settings, &settings.agent_disabled_lockfile, 0o644, &json)
}

pub fn enable(settings: &Settings) -> Result<()> {
    super::remove(&settings.agent_disabled_lockfile).map(drop)
}
