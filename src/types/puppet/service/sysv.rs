//! Init scripts: plain ones, and Debian's, Red Hat's and OpenWrt's ways with them.
//!
//! A script is asked for status or restart only if the manifest lets it be. Scripts that are no
//! services are never listed, since running one may halt the host.

use std::path::{Path, PathBuf};

use super::provider::{Action, Boot, Provider, Status, names_in, require_programs};
use super::{Service, systemd};
use crate::base::error::{Result, error, fail};
use crate::base::text::MIB;
use crate::process::Command;
use crate::resource::Context;
use crate::sys;

const SCRIPTS: &str = "/etc/init.d";
/// Libraries, and scripts that must never be run by hand: some halt the host whatever their
/// argument.
const NOT_SERVICES: &str = "functions functions.sh boot halt killall linuxconf rc rcS reboot \
                            reboot.sh shutdown.sh single banner.sh bootmisc.sh checkroot.sh \
                            devpts.sh dmesg.sh hostname.sh mountall.sh mountnfs.sh \
                            populate-volatile.sh rmnologin.sh save-rtc.sh sendsigs sysfs.sh \
                            umountfs umountnfs.sh wait-for-state portmap-wait module-init-tools \
                            plymouth-ready idmapd-mounting startpar-bridge cryptdisks-udev \
                            statd-mounting gssd-mounting";

pub struct Init;
pub struct Debian;
pub struct RedHat;
pub struct OpenWrt;

/// Whether the manifest lets the script be asked for this.
pub fn script_knows(service: &Service, action: Action) -> bool {
    match action {
        Action::Status => service.has_status,
        Action::Restart => service.has_restart,
        Action::Start | Action::Stop => true,
    }
}

fn script(service: &Service) -> Result<Command> {
    script_path(service).map(Command::new)
}

fn script_path(service: &Service) -> Result<PathBuf> {
    let usual = [SCRIPTS.to_owned()];
    let (directories, name) =
        (if service.path.is_empty() { &usual[..] } else { &service.path }, &service.name);
    let with_suffix = |suffix| {
        directories
            .iter()
            .map(move |directory| PathBuf::from(format!("{directory}/{name}{suffix}")))
    };
    let found = with_suffix("").chain(with_suffix(".sh")).find(|path| path.exists());
    found.ok_or_else(|| {
        error!("Could not find init script for '{name}' in {}", directories.join(":"))
    })
}

fn by_script(service: &Service, action: Action) -> Result<Option<Command>> {
    if !script_knows(service, action) {
        return Ok(None);
    }
    Ok(Some(script(service)?.arg(action.word())))
}

fn by_service_tool(service: &Service, action: Action) -> Option<Command> {
    if !script_knows(service, action) {
        return None;
    }
    Some(Command::new("service").args([&service.name, action.word()]))
}

fn scripts() -> Result<Vec<String>> {
    let mut names = names_in(Path::new(SCRIPTS))?;
    names.retain(|name| {
        NOT_SERVICES.split(' ').all(|other| other != name)
            && sys::is_executable(&Path::new(SCRIPTS).join(name))
    });
    Ok(names)
}

fn fact_is(cx: &Context, fact: &str, wanted: &str) -> bool {
    cx.fact(fact).as_str().is_some_and(|value| value.eq_ignore_ascii_case(wanted))
}

/// For systemd, which may be on any distribution and may name the script `NAME.service`.
pub fn is_enabled_debian_script(unit: &str) -> Result<bool> {
    let name = unit.strip_suffix(".service").unwrap_or(unit);
    let is_script = Debian.check_name(name).is_ok() && Path::new(SCRIPTS).join(name).is_file();
    Ok(is_script && require_programs(&["invoke-rc.d"]).is_ok() && Debian::is_enabled(name)?)
}

impl Provider for Init {
    fn name(&self) -> &'static str {
        "init"
    }

    fn check_host(&self, cx: &Context) -> Result<()> {
        if fact_is(cx, "os.name", "Debian")
            || fact_is(cx, "os.name", "Ubuntu")
            || fact_is(cx, "os.family", "RedHat")
        {
            fail!("this distribution's init scripts need the provider systemd, debian or redhat");
        }
        Ok(())
    }

    fn is_in_use(&self) -> bool {
        Path::new(SCRIPTS).is_dir()
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        by_script(service, action)
    }

    fn installed(&self) -> Result<Vec<String>> {
        scripts()
    }
}

impl Debian {
    fn is_enabled(name: &str) -> Result<bool> {
        // The answers of invoke-rc.d --query.
        const FORBIDDEN: i32 = 101;
        const ALLOWED: i32 = 104;
        const UNCERTAIN: i32 = 105;
        const FALLBACK: i32 = 106;
        const MULTI_USER_RUNLEVELS: usize = 4;
        match Command::new("invoke-rc.d").args(["--quiet", "--query", name, "start"]).run()?.code()
        {
            Some(ALLOWED | FALLBACK) => Ok(true),
            Some(FORBIDDEN | UNCERTAIN) => Ok(Self::start_links(name)? >= MULTI_USER_RUNLEVELS),
            _ => Ok(false),
        }
    }

    fn start_links(name: &str) -> Result<usize> {
        let mut count = 0;
        for runlevel in "0123456S".chars() {
            let links = names_in(Path::new(&format!("/etc/rc{runlevel}.d")))?;
            count += links
                .iter()
                .filter(|link| link.starts_with('S') && link.get(3..) == Some(name))
                .count();
        }
        Ok(count)
    }
}

impl Provider for Debian {
    fn name(&self) -> &'static str {
        "debian"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        if systemd::is_init() {
            fail!("systemd is process 1, so use the provider systemd");
        }
        require_programs(&["update-rc.d", "invoke-rc.d", "service"])
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        if action == Action::Status {
            Ok(by_service_tool(service, action))
        } else {
            by_script(service, action)
        }
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        Ok(Some(Boot::enabled_if(Self::is_enabled(&service.name)?)))
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        let update = |words: &[&str]| Command::new("update-rc.d").args(words).check().map(drop);
        if wanted != Boot::Enabled {
            return update(&[&service.name, "disable"]);
        }
        // The defaults are not applied while any link is there.
        update(&["-f", &service.name, "remove"])?;
        update(&[&service.name, "defaults"])
    }

    fn installed(&self) -> Result<Vec<String>> {
        scripts()
    }
}

impl Provider for RedHat {
    fn name(&self) -> &'static str {
        "redhat"
    }

    fn check_host(&self, _: &Context) -> Result<()> {
        require_programs(&["chkconfig", "service"])
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        Ok(by_service_tool(service, action))
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        let output = Command::new("chkconfig").arg(&service.name).run()?;
        // SUSE's always succeeds, and prints the name and the state.
        let is_off_in_suse = matches!(
            output.text().split_whitespace().collect::<Vec<_>>()[..],
            [name, state, ..] if name == service.name && !matches!(state, "on" | "B")
        );
        Ok(Some(Boot::enabled_if(output.succeeded() && !is_off_in_suse)))
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        let chkconfig = |words: &[&str]| Command::new("chkconfig").args(words).check().map(drop);
        if wanted != Boot::Enabled {
            return chkconfig(&["--level", "0123456", &service.name, "off"]);
        }
        chkconfig(&["--add", &service.name])?;
        chkconfig(&[&service.name, "on"])
    }

    fn installed(&self) -> Result<Vec<String>> {
        scripts()
    }
}

fn uses_procd(script: &Path) -> Result<bool> {
    let script = sys::read_optional(script, 16 * MIB)?.unwrap_or_default();
    let is_switch = |word: &str| {
        word.strip_prefix("USE_PROCD=").is_some_and(|it| !it.trim_matches(['"', '\'']).is_empty())
    };
    let text = String::from_utf8_lossy(&script);
    let code = text.lines().filter_map(|line| line.split('#').next());
    Ok(code.flat_map(str::split_whitespace).any(is_switch))
}

impl Provider for OpenWrt {
    fn name(&self) -> &'static str {
        "openwrt"
    }

    fn check_host(&self, cx: &Context) -> Result<()> {
        if !fact_is(cx, "os.name", "OpenWrt") {
            fail!("this is not OpenWrt");
        }
        Ok(())
    }

    fn command(&self, service: &Service, action: Action) -> Result<Option<Command>> {
        if action == Action::Status { Ok(None) } else { by_script(service, action) }
    }

    fn status(&self, cx: &Context, service: &Service) -> Result<Status> {
        if let Ok(path) = script_path(service)
            && service.has_status
            && uses_procd(&path)?
        {
            let output = Command::new(path).arg("status").combined().run()?;
            // An older release has no status. It prints its help, and succeeds.
            if !output.text().lines().any(|line| line.starts_with("Syntax: ")) {
                return Ok(Status::running_if(output.succeeded()));
            }
        }
        service.look_for_process(cx)
    }

    fn boot(&self, _: &Context, service: &Service) -> Result<Option<Boot>> {
        Ok(Some(Boot::enabled_if(script(service)?.arg("enabled").run()?.succeeded())))
    }

    fn set_boot(&self, service: &Service, wanted: Boot) -> Result<()> {
        script(service)?
            .arg(if wanted == Boot::Enabled { "enable" } else { "disable" })
            .check()
            .map(drop)
    }

    fn installed(&self) -> Result<Vec<String>> {
        scripts()
    }
}
