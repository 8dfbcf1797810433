//! Services under systemd.
//!
//! A systemctl that cannot reach systemd is an error, and never a stopped service. The unit that
//! the agent itself runs in is not waited for.

use std::path::Path;
use std::time::Duration;

use super::provider::{Action, Boot, Provider, Status, require_programs};
use super::{Service, sysv};
use crate::base::error::{Error, ErrorKind, Result, fail};
use crate::log::Level;
use crate::process::Command;
use crate::resource::Context;
use crate::sys::processes;

const JOURNAL_DEADLINE: Duration = Duration::from_secs(30);

pub struct Systemd;

pub fn is_init() -> bool {
    std::fs::read_to_string("/proc/1/comm").is_ok_and(|name| name.contains("systemd"))
}

fn systemctl(words: &[&str], unit: &str) -> Command {
    Command::new("systemctl").args(words).args(["--", unit])
}

/// Empty if systemd will not say, as for a template.
fn property(unit: &str, name: &str) -> Result<String> {
    // --value is too new for the systemd of Red Hat 7.
    let answer = systemctl(&["show", "--property", name], unit).run()?.text();
    Ok(answer.trim().split_once('=').map(|(_, value)| value.to_owned()).unwrap_or_default())
}

/// Such as `getty@.service`, of which only instances can run.
fn is_template(unit: &str) -> bool {
    unit.rsplit_once('.').map_or(unit, |(stem, _)| stem).ends_with('@')
}

/// The name may be an alias, or lack its suffix, so systemd is asked.
fn holds_this_agent(unit: &str) -> Result<bool> {
    if let Some(own) = processes::own_unit() {
        return Ok(property(unit, "Id")? == own);
    }
    // The unit's name is not always in sight, as in a delegated subgroup or beside an unused older
    // hierarchy.
    let own_groups = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    Ok(is_inside(&own_groups, &property(unit, "ControlGroup")?))
}

/// `own_groups` is as /proc/self/cgroup has it. A unit that is not running has no group.
fn is_inside(own_groups: &str, group: &str) -> bool {
    let mut paths = own_groups.lines().filter_map(|line| line.splitn(3, ':').nth(2));
    group.ends_with(".service") && paths.any(|path| Path::new(path).starts_with(group))
}

/// Waiting would deadlock: systemd waits for this run to end before it finishes the job.
fn queue(cx: &Context, unit: &str, action: Action) -> Result<()> {
    cx.log(
        Level::Info,
        format_args!("This agent runs in {unit}, so its {} is not waited for", action.word()),
    );
    let command = systemctl(&[action.word(), "--no-block"], unit);
    let output = command.run()?;
    // systemctl is in the unit too, so the job that it queued may end it.
    if output.code().is_none_or(|code| code == 0) { Ok(()) } else { Err(command.failure(&output)) }
}

fn with_journal(cause: Error, unit: &str) -> Error {
    if cause.kind() != ErrorKind::Failed {
        return cause;
    }
    let journalctl =
        Command::new("journalctl").args(["-n", "50", "--since", "5 minutes ago", "--no-pager"]);
    let lines = journalctl.arg(format!("--unit={unit}")).timeout(JOURNAL_DEADLINE).check();
    let lines = lines.unwrap_or_else(|unread| unread.to_string());
    cause.reworded(|words| format!("{words}\njournalctl log for {unit}:\n{}", lines.trim_end()))
}

fn service_files(listing: &str) -> Vec<String> {
    let name = |line: &str| {
        let mut words = line.split_whitespace();
        let (name, state) = (words.next()?, words.next()?);
        // Those that Ruby lists.
        let is_listed =
            matches!(state, "enabled" | "disabled" | "masked" | "indirect" | "static" | "bad");
        if name.ends_with(".service") && is_listed { Some(name.to_owned()) } else { None }
    };
    listing.lines().filter_map(name).collect()
}

impl Provider for Systemd {
    fn name(&self) -> &'static str {
        "systemd"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        if !is_init() {
            fail!("systemd is not process 1");
        }
        require_programs(&["systemctl"])
    }

    /// Names always follow `--`, and `-.mount` is a real one.
    fn check_name(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        let verb = if action == Action::Status { "is-active" } else { action.word() };
        Ok(Some(systemctl(&[verb], &service.name)))
    }

    fn status(&self, _: &Context, service: &Service) -> Result<Status> {
        let command = systemctl(&["is-active"], &service.name);
        let output = command.run()?;
        // Whenever systemd answers, even about a unit that does not exist, a state is printed.
        if output.stdout.is_empty() && !output.stderr.is_empty() && !is_template(&service.name) {
            return Err(command.failure(&output));
        }
        Ok(Status::running_if(output.succeeded()))
    }

    fn perform(&self, cx: &Context, service: &Service, action: Action) -> Result<()> {
        let unit = &service.name;
        if action != Action::Stop && property(unit, "NeedDaemonReload")? == "yes" {
            Command::new("systemctl").arg("daemon-reload").check()?;
        }
        if service.own_command(action).is_none() {
            if action == Action::Start {
                systemctl(&["unmask"], unit).check()?;
            } else if holds_this_agent(unit)? {
                return queue(cx, unit, action);
            }
        }
        service.act(cx, action).map_err(|cause| with_journal(cause, unit))
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        let output = systemctl(&["is-enabled"], &service.name).run()?;
        Ok(Some(match output.text().trim() {
            "masked" => Boot::Masked,
            "static" => Boot::Static,
            "indirect" => Boot::Indirect,
            // Older releases say nothing of a unit that was made from an init script.
            "" if !output.succeeded() => {
                Boot::enabled_if(sysv::is_enabled_debian_script(&service.name)?)
            }
            _ => Boot::enabled_if(output.succeeded()),
        }))
    }

    fn can_mask(&self) -> bool {
        true
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        let verbs: &[&str] = match wanted {
            Boot::Enabled => &["unmask", "enable"],
            Boot::Masked if systemctl(&["cat"], &service.name).run()?.succeeded() => {
                &["disable", "mask"]
            }
            Boot::Masked => &["mask"],
            _ => &["disable"],
        };
        verbs.iter().try_for_each(|verb| systemctl(&[verb], &service.name).check().map(drop))
    }

    fn installed(&self) -> Result<Vec<String>> {
        let words = ["list-unit-files", "--type", "service", "--full", "--all", "--no-pager"];
        Ok(service_files(&Command::new("systemctl").args(words).check()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::chance;

    const LISTING: &str = "UNIT FILE  STATE  PRESET\ncron.service  enabled  enabled\n\
                           sshd.service  alias  -\ngetty@.service  static\n\
                           console-getty.service  enabled-runtime  disabled\n\n\
                           4 unit files listed.\n";

    #[test]
    fn a_listing_gives_each_service_once() {
        assert_eq!(service_files(LISTING), ["cron.service", "getty@.service"]);
        chance::fuzz_text(&[LISTING], |text| drop(service_files(text)));
    }

    #[test]
    fn a_process_is_inside_a_unit_in_any_hierarchy_and_at_any_depth() {
        let own = "9:name=systemd:/\n0::/system.slice/agent.service/run\n";
        assert!(is_inside(own, "/system.slice/agent.service"));
        assert!(!is_inside(own, "/system.slice/other.service") && !is_inside(own, ""));
    }

    #[test]
    fn a_template_has_no_instance_name() {
        assert!(
            is_template("getty@") && is_template("getty@.service") && is_template("a.b@.timer")
        );
        assert!(
            !is_template("getty@tty1")
                && !is_template("getty@tty1.service")
                && !is_template("cron")
        );
    }
}
