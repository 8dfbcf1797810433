//! The locks that keep two agents, Ruby's included, out of each other's way.

use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::base::text::{self, MIB};
use crate::log;
use crate::settings::Settings;
use crate::sys::lock::{Attempt, PidLock};
use crate::sys::wait;
use crate::value::{self, Value};

pub struct Lock {
    _held: PidLock,
}

impl Lock {
    /// Waits as `waitforlock` and `maxwaitforlock` say. `busy` starts the message when another
    /// process has it.
    pub fn wait_for(settings: &Settings, path: &Path, busy: &str) -> Result<Self> {
        let deadline = settings.maxwaitforlock.0.and_then(wait::after);
        loop {
            let holder = match super::make_directory_for(settings, path)
                .and_then(|()| Ok(PidLock::take(path)?))
            {
                Ok(Attempt::Taken(lock)) => return Ok(Self { _held: lock }),
                Ok(Attempt::HeldBy(pid)) => {
                    pid.map(|pid| format!(" by process {pid}")).unwrap_or_default()
                }
                // Where no file can be made, a lock on the nearest directory still keeps two of us
                // apart.
                Err(cause) => match PidLock::take_read_only(path) {
                    Some(Attempt::Taken(lock)) => {
                        log::debug(format_args!("Could not write {}: {cause}", path.display()));
                        return Ok(Self { _held: lock });
                    }
                    Some(Attempt::HeldBy(_)) => String::new(),
                    None => {
                        return Err(cause)
                            .doing(|| format!("Could not take the lock {}", path.display()));
                    }
                },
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
            wait::sleep(settings.waitforlock)
                .doing(|| format!("Could not take the lock {}", path.display()))?;
        }
    }
}

/// Why the agent is disabled, if it is. Even a damaged lock disables it.
pub fn disabled_reason(settings: &Settings) -> Result<Option<String>> {
    Ok(text::read_optional(&settings.agent_disabled_lockfile, MIB)?.map(|bytes| {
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
