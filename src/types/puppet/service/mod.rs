//! `service` on Linux: whether a daemon runs, and whether it starts at boot.
//!
//! A [`Provider`] knows one init system. A command that the resource gives comes before the
//! provider's, and where neither has one, the process table serves. Nothing about a service is
//! cached, since daemons come and go by themselves.

mod openrc;
mod process_table;
mod provider;
mod restarts;
mod runit;
mod systemd;
mod sysv;

use provider::{Action, Boot, Provider, Status};

use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::log::Level;
use crate::process::Command;
use crate::resource::{Attribute, Context, Declaration, Property, Resource, Type};
use crate::types::shared::services::{
    RUNNING, declare, event_name, own_command, should_run, state,
};
use crate::value::Value;

const ELSEWHERE: &str = "For other systems. As in Puppet, it has no effect on Linux.";

pub static TYPE: Type = Type {
    doc: "Starts or stops a service, and sets whether it starts at boot. A refresh restarts it if \
          it is running and was not just started. The default provider is the first that works \
          here of systemd, openwrt, debian, redhat, openrc, runit, init and base.",
    attributes: &[
        Attribute::parameter("name", "The service's name; by default, the title."),
        Attribute::property("ensure", "running (or true), or stopped (or false)."),
        Attribute::property(
            "enable",
            "Whether it starts at boot: true, false, or with systemd, mask.",
        ),
        Attribute::parameter("start", "A command that starts it, in place of the provider's."),
        Attribute::parameter("stop", "A command that stops it, in place of the provider's."),
        Attribute::parameter("restart", "A command that restarts it, in place of the provider's."),
        Attribute::parameter(
            "status",
            "A command that exits with 0 if it is running, in place of the provider's.",
        ),
        Attribute::parameter(
            "hasstatus",
            "Whether its init script knows status. If not, pattern is looked for. Default: true.",
        ),
        Attribute::parameter(
            "hasrestart",
            "Whether its init script knows restart. If not, it is stopped and then started, and \
             if a run ends between the two, the next one starts it. Default: false.",
        ),
        Attribute::parameter(
            "binary",
            "For base: the daemon, which is run if there is no start command.",
        ),
        Attribute::parameter(
            "pattern",
            "A pattern that finds it among the processes, each seen as USER PID PPID COMMAND. \
             Default: binary, or else the name.",
        ),
        Attribute::parameter(
            "path",
            "The directories that hold init scripts, or runit's service directories.",
        ),
        Attribute::parameter("control", ELSEWHERE),
        Attribute::parameter("flags", ELSEWHERE),
        Attribute::parameter("logonaccount", ELSEWHERE),
        Attribute::parameter("logonpassword", ELSEWHERE),
        Attribute::parameter("manifest", ELSEWHERE),
        Attribute::parameter(
            "timeout",
            "On Windows, the seconds that starting or stopping may show no progress.",
        ),
    ],
    providers: PROVIDERS,
    differences: &[
        "The systemd unit that the agent runs in is stopped or restarted without waiting. The run \
         then ends after that resource, and still sends its report.",
        "If systemctl cannot reach systemd, the resource fails. Ruby takes the service to be \
         stopped.",
        "An indirect systemd unit can be masked. Ruby reports it as in sync.",
        "The default provider depends on what is running and installed, not on the release, so \
         Alpine gets openrc.",
        "pattern is matched against /proc and not the output of ps, and never finds the run's own \
         process.",
        "enable with a provider that cannot enable gets a warning. Ruby ignores it in silence.",
        "debian disables with update-rc.d disable. Without the sysv-rc package, Ruby leaves the \
         service enabled.",
        "openrc disables a service in every runlevel. Ruby tries only the current one.",
        "openrc starts or stops a crashed service. Ruby reports a start, though OpenRC does \
         nothing.",
        "openwrt asks procd for a service's status. Ruby always looks for pattern.",
        "enable => manual and delayed, which are for Windows, fail only their own resource.",
        "runit uses the resource's start, stop, restart and status commands. Ruby ignores them.",
        "openwrt fails if the script cannot enable or disable. Ruby ignores its exit code.",
    ],
    refreshable: true,
    can_be_absent: false,
    instances: Some(instances),
    ..Type::new("service", parse)
};

const PROVIDERS: &[(&str, &str)] = &[
    (
        "systemd",
        "systemctl, when systemd is process 1. Changed unit files are reloaded before a start or \
         a restart, and a masked unit is unmasked to be started or enabled. A static or indirect \
         unit can be masked, but neither enabled nor disabled. A failure shows the unit's last \
         journal lines.",
    ),
    (
        "openwrt",
        "OpenWrt's init scripts. One that uses procd is asked for its status; otherwise pattern \
         is looked for.",
    ),
    (
        "debian",
        "Init scripts with update-rc.d, invoke-rc.d and service, when systemd is not process 1.",
    ),
    ("redhat", "chkconfig and service."),
    (
        "openrc",
        "rc-service and rc-update. It enables in the current runlevel. A service that has \
         crashed is started again, or is stopped.",
    ),
    (
        "runit",
        "sv, for a directory in /var/lib/service or /etc/sv. To enable it, or to start it, is to \
         link it into /service, /etc/service or /var/service.",
    ),
    (
        "init",
        "Plain init scripts, except on Debian, Ubuntu and the Red Hat family. It cannot enable.",
    ),
    ("base", "Only the resource's own commands and pattern. It cannot enable."),
];
struct Service {
    name: String,
    should_run: Option<bool>,
    should_boot: Option<Boot>,
    commands: Vec<(Action, Command)>,
    binary: Option<Command>,
    pattern: String,
    path: Vec<String>,
    has_status: bool,
    has_restart: bool,
    provider: &'static dyn Provider,
    /// As observed.
    boot: Option<Boot>,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration =
        &*declaration.unless_false(&["start", "stop", "restart", "status", "binary", "pattern"]);
    let command = |name: &str| own_command(declaration, name);
    let mut commands = Vec::new();
    for action in [Action::Start, Action::Stop, Action::Restart, Action::Status] {
        commands.extend(command(action.word())?.map(|command| (action, command)));
    }
    let name = declaration.namevar("name");
    let binary = declaration.list("binary")?.into_iter().next();
    let boots = [
        ("true", Boot::Enabled),
        ("false", Boot::Disabled),
        ("mask", Boot::Masked),
        ("manual", Boot::OfWindows("manual")),
        ("delayed", Boot::OfWindows("delayed")),
    ];
    Ok(Box::new(Service {
        should_run: should_run(declaration)?,
        should_boot: declaration.choice("enable", &boots)?,
        commands,
        binary: command("binary")?,
        pattern: declaration.text("pattern")?.or(binary).unwrap_or_else(|| name.clone()),
        path: declaration
            .list("path")?
            .iter()
            .flat_map(|path| path.split(':'))
            .map(Into::into)
            .collect(),
        has_status: declaration.flag("hasstatus")?.unwrap_or(true),
        has_restart: declaration.flag("hasrestart")?.unwrap_or(false),
        provider: &provider::Base,
        boot: None,
        name,
    }))
}

fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    Ok(declare(provider::choose(cx, None)?.installed()?))
}

impl Service {
    fn own_command(&self, action: Action) -> Option<&Command> {
        self.commands.iter().find(|(known, _)| *known == action).map(|(_, command)| command)
    }

    fn command(&self, action: Action) -> Result<Option<Command>> {
        let command = match self.own_command(action) {
            Some(own) => Some(own.clone()),
            None => self.provider.command(self, action)?,
        };
        Ok(command.map(|command| command.combined().keep_locale()))
    }

    fn look_for_process(&self, cx: &Context) -> Result<Status> {
        Ok(Status::running_if(process_table::find(cx, &self.pattern)?.is_some()))
    }

    /// By a command if there is one, and otherwise by the process table.
    fn probe(&self, cx: &Context) -> Result<Status> {
        let Some(command) = self.command(Action::Status)? else {
            return self.look_for_process(cx);
        };
        match command.run() {
            // The program may belong to a package that is not installed, and then nothing of it is
            // running.
            Err(cause) if cause.kind() == ErrorKind::Failed => {
                cx.log(Level::Warning, format_args!("Taking the service to be stopped: {cause}"));
                Ok(Status::Stopped)
            }
            output => Ok(Status::running_if(output?.succeeded())),
        }
    }

    /// By a command if there is one, and otherwise by the little that can be done without.
    fn act(&self, cx: &Context, action: Action) -> Result<()> {
        let doing = || format!("Could not {} {}", action.word(), cx.declaration.reference);
        match (self.command(action)?, action, &self.binary) {
            (Some(command), ..) => command.check().map(drop).doing(doing),
            (None, Action::Restart, _) => self.stop_and_start(cx),
            (None, Action::Stop, _) => process_table::terminate(cx, &self.pattern).doing(doing),
            (None, _, Some(binary)) => {
                binary.clone().combined().keep_locale().check().map(drop).doing(doing)
            }
            (None, _, None) => fail!("Services must specify a start command or a binary"),
        }
    }

    fn stop_and_start(&self, cx: &Context) -> Result<()> {
        let restart = || self.act(cx, Action::Stop).and_then(|()| self.act(cx, Action::Start));
        // With `ensure`, the next run starts it anyway.
        if self.should_run.is_some() {
            return restart();
        }
        restarts::record(cx, true);
        let restarted = restart();
        if !restarted.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::Stopped) {
            restarts::record(cx, false);
        }
        restarted
    }

    /// The start that is owed, if an earlier run ended in the middle of a restart.
    fn observe_restart(&self, cx: &Context) -> Result<Option<Property>> {
        if !restarts::is_unfinished(cx)? {
            return Ok(None);
        }
        if self.status(cx)? != Status::Running {
            return Ok(Some(Property::new("ensure", state(false), RUNNING)));
        }
        restarts::record(cx, false);
        Ok(None)
    }

    fn status(&self, cx: &Context) -> Result<Status> {
        if self.own_command(Action::Status).is_some() {
            self.probe(cx)
        } else {
            self.provider.status(cx, self)
        }
    }

    fn boot_value(&self, boot: Boot) -> Value {
        Value::symbol(match boot {
            Boot::Masked if self.should_boot == Some(Boot::Masked) => "mask",
            Boot::OfWindows(word) => word,
            Boot::Enabled | Boot::Static => "true",
            Boot::Disabled | Boot::Masked | Boot::Indirect => "false",
        })
    }

    fn observe_boot(&mut self, cx: &Context) -> Result<Option<Property>> {
        self.boot = self.provider.boot(cx, self)?;
        let provider = self.provider.name();
        match (self.boot, self.should_boot) {
            (None, Some(_)) => cx.log(
                Level::Warning,
                format_args!(
                    "enable has no effect, since the provider {provider} cannot set what starts \
                     at boot"
                ),
            ),
            (Some(_), Some(Boot::Masked)) if !self.provider.can_mask() => {
                fail!("The provider {provider} cannot mask a service; use enable => false")
            }
            _ => {}
        }
        let should = self.should_boot.map(|boot| self.boot_value(boot));
        Ok(self.boot.map(|boot| Property::new("enable", self.boot_value(boot), should)))
    }

    fn sync_boot(&self, cx: &Context) -> Result<()> {
        let Some(wanted) = self.should_boot else { return Ok(()) };
        if let Boot::OfWindows(word) = wanted {
            fail!("enable => {word} is only for Windows; use true or false");
        }
        self.provider
            .set_boot(self, wanted)
            .doing(|| format!("Could not set enable on {}", cx.declaration.reference))
    }
}

impl Resource for Service {
    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        self.provider = provider::choose(cx, cx.declaration.text("provider")?.as_deref())?;
        Ok(Some(self.provider.name()))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.provider.check_name(&self.name)?;
        let mut properties = Vec::new();
        if cx.declaration.wants("ensure") {
            let is = match self.status(cx)? {
                // The init system may otherwise start it again.
                Status::Crashed if self.should_run == Some(false) => Value::symbol("crashed"),
                status => state(status == Status::Running),
            };
            properties.push(Property::new("ensure", is, self.should_run.map(state)));
        } else {
            properties.extend(self.observe_restart(cx)?);
        }
        if cx.declaration.wants("enable") {
            properties.extend(self.observe_boot(cx)?);
        }
        Ok(properties)
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        let is_fixed =
            property.name == "enable" && matches!(self.boot, Some(Boot::Static | Boot::Indirect));
        property.is.resembles(wanted) || (is_fixed && wanted.as_str() != Some("mask"))
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        if property.name == "enable" {
            return self.sync_boot(cx);
        }
        let action = if property.should == RUNNING { Action::Start } else { Action::Stop };
        self.provider.perform(cx, self, action)?;
        restarts::record(cx, false);
        // The engine leaves the other properties to ensure. Starting may have unmasked or linked
        // the service.
        if self.should_boot.is_some() && self.boot.is_some() {
            let enable = self.observe_boot(cx)?;
            if enable.is_some_and(|enable| !self.satisfies(&enable, &enable.should)) {
                self.sync_boot(cx)?;
            }
        }
        Ok(())
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        self.provider.check_name(&self.name)?;
        if self.status(cx)? == Status::Running {
            return self.provider.perform(cx, self, Action::Restart);
        }
        cx.log(Level::Debug, "Not restarting it, since it is not running");
        Ok(())
    }

    fn absorbs_refresh(&self, property: &Property) -> bool {
        property.should == RUNNING
    }

    fn event_name(&self, property: &Property) -> Option<&'static str> {
        event_name(property)
    }
}
