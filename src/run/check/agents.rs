//! What a catalog does to the agents themselves, which could undo the switch.

use std::borrow::Cow;
use std::path::Path;

use super::findings::Obstacle;
use crate::catalog::{CompiledCatalog, Declaration};
use crate::ruby::agent::{self, is_in_ruby, is_ruby_script};
use crate::settings::Settings;
use crate::{process, sys};

/// The Ruby agent's packages, and the servers' that depend on them.
const RUBY_PACKAGES: &str = "facter openvox openvox-agent openvox-server openvoxdb puppet \
    puppet-agent puppetdb puppetserver";
/// The subcommands of `puppet` that need its compiler or its module tool.
const RUBY_SUBCOMMANDS: &str = "apply epp generate lookup module parser";
/// With one of these, `puppet agent` makes no run.
const IDLE_FLAGS: &str = "--configprint --disable --enable --fingerprint --genconfig --version";
const SCRIPT_LIMIT: u64 = 256 * 1024;
/// The official packages keep their Ruby and its tools here.
const RUBY_TOOLS: &str = "/opt/puppetlabs/puppet/bin/";
/// What is in these is run without any other resource's help.
const CRON_PLACES: [&str; 4] =
    ["/etc/cron", "/etc/anacrontab", "/etc/periodic/", "/var/spool/cron"];
const KEEPS_RUNNING: &str = "it keeps the Ruby agent running, which would undo the switch; make it \
    stopped or absent where the fact poppet_version is set";

/// Resources that start the Ruby agent, now or later. `is_here` says that they are this host's.
pub(super) fn keep_ruby_running(declarations: &[Declaration], is_here: bool) -> Vec<Obstacle> {
    let found = starters(declarations, is_here).into_iter();
    found.map(|declaration| Obstacle::at(declaration, KEEPS_RUNNING.into())).collect()
}

fn starters(declarations: &[Declaration], is_here: bool) -> Vec<&Declaration> {
    let present = || declarations.iter().filter(|it| !it.is_container && !is_unwanted(it));
    // Scripts, units and crontabs that run it.
    let mut launchers = Vec::new();
    for file in present().filter(|it| is_file(it)) {
        if runs_agent(&content_of(file, is_here)) {
            launchers.push(file.namevar("path"));
        }
    }
    let launches = |text: &str| {
        runs_agent(text) || words(text).any(|word| launchers.iter().any(|path| path == word))
    };
    let content = |file: &Declaration| launches(&content_of(file, is_here));
    let is_its_unit = |stem: &str| {
        let unit = format!("/{stem}.service");
        present().any(|it| is_file(it) && it.namevar("path").ends_with(&unit) && content(it))
    };
    let starts = |it: &&Declaration| match it.type_name {
        "service" => {
            let name = it.namevar("name");
            is_on(it) && (is_agents_service(&name) || is_its_unit(unit_stem(&name)))
        }
        "cron" | "exec" => launches(&command_of(it)) || starts_service(&command_of(it)),
        "scheduled_task" => runs_agent(&format!("{} {}", it.get("command"), it.get("arguments"))),
        _ if is_file(it) => {
            let path = it.namevar("path");
            CRON_PLACES.iter().any(|place| path.starts_with(place)) && content(it)
        }
        _ => false,
    };
    present().filter(starts).collect()
}

fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn is_file(declaration: &Declaration) -> bool {
    matches!(declaration.type_name, "file" | "concat_file")
}

/// Where the catalog only says where to get it, this host has it from the last run.
fn content_of(file: &Declaration, is_here: bool) -> Cow<'_, str> {
    if let Some(text) = file.get("content").as_str() {
        return text.into();
    }
    let path = file.namevar("path");
    let is_managed = file.type_name == "concat_file"
        || ["content", "source", "target"].iter().any(|name| file.has(name));
    // Opening a device may set it off.
    if !is_here || !is_managed || !Path::new(&path).is_file() {
        return "".into();
    }
    let bytes = sys::read_optional(Path::new(&path), SCRIPT_LIMIT).ok().flatten();
    String::from_utf8(bytes.unwrap_or_default()).unwrap_or_default().into()
}

fn is_unwanted(declaration: &Declaration) -> bool {
    matches!(declaration.get("ensure").as_str(), Some("absent" | "purged"))
}

fn is_on(service: &Declaration) -> bool {
    matches!(service.get("ensure").to_string().as_str(), "running" | "true")
        || matches!(service.get("enable").to_string().as_str(), "true" | "delayed")
}

fn unit_stem(name: &str) -> &str {
    name.strip_suffix(".service").or(name.strip_suffix(".timer")).unwrap_or(name)
}

/// Such as `puppet`, `openvox-agent` or `puppet-run.timer`, and not `puppetserver`.
fn is_agents_service(name: &str) -> bool {
    let name = unit_stem(name).to_lowercase();
    let name = name.strip_prefix("pe-").unwrap_or(&name);
    let rest = name.strip_prefix("puppet").or(name.strip_prefix("openvox"));
    rest.is_some_and(|rest| {
        matches!(
            rest.trim_start_matches(['-', '_']),
            "" | "agent" | "cron" | "d" | "onetime" | "run"
        )
    })
}

pub(super) fn command_of(declaration: &Declaration) -> String {
    let words: Vec<_> =
        declaration.get("command").flattened().iter().map(|it| it.to_string()).collect();
    if words.is_empty() { declaration.title().to_owned() } else { words.join(" ") }
}

/// Of a command line or a unit file, roughly.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let is_gap = |c: char| c.is_whitespace() || "\"'`;&|()<>=".contains(c);
    lines.flat_map(move |line| line.split(is_gap)).filter(|word| !word.is_empty())
}

fn runs_agent(text: &str) -> bool {
    let words: Vec<&str> = words(text).collect();
    let is_idle = |rest: &[&str]| {
        rest.iter().take_while(|it| it.starts_with('-')).any(|it| is_listed(it, IDLE_FLAGS))
    };
    (0..words.len()).any(|index| match &words[index..] {
        [program, "agent", rest @ ..] => is_ruby_agent(program) && !is_idle(rest),
        _ => false,
    })
}

/// A bare name may be found on any PATH, so it leads to poppet only once the Ruby agent is gone.
fn is_ruby_agent(program: &str) -> bool {
    if !matches!(program.rsplit(['/', '\\']).next(), Some("puppet" | "puppet.bat")) {
        return false;
    }
    let path = match Path::new(program) {
        full if full.is_absolute() => Some(full.to_owned()),
        _ => process::which(program).filter(|_| !agent::is_installed()),
    };
    let target = path.and_then(|path| path.canonicalize().ok());
    target.is_none() || target != std::env::current_exe().ok()
}

/// As in `systemctl enable --now puppet` or `service puppet start`.
fn starts_service(command: &str) -> bool {
    command.split([';', '&', '|', '\n']).any(|step| {
        let names: Vec<&str> = words(step).map(|it| it.rsplit('/').next().unwrap_or(it)).collect();
        let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(name));
        let has_manager = has(&["systemctl", "service", "rc-service", "invoke-rc.d"]);
        (has_manager || step.contains("/init.d/"))
            && has(&["start", "restart", "enable"])
            && names.iter().any(|name| is_agents_service(name))
    })
}

/// A module makes such a name from the fact `implementation`. poppet's own package is `poppet`,
/// which a site means if the Ruby agent's catalog has it too, or if that is not known.
pub(super) fn packages_named_after_us(
    declarations: &[Declaration],
    rubys: Option<&CompiledCatalog>,
) -> Vec<Obstacle> {
    let mut hazards = Vec::new();
    for package in declarations.iter().filter(|it| it.type_name == "package" && !is_unwanted(it)) {
        let name = package.namevar("name").to_lowercase();
        let is_there = |it: &Declaration| it.type_name == "package" && it.namevar("name") == name;
        let is_meant =
            name == "poppet" && rubys.is_none_or(|it| it.declarations.iter().any(is_there));
        if name.starts_with("poppet") && !is_meant {
            let problem = format!(
                "the package '{name}' is named after poppet, as if from the fact implementation; \
                 give the module the name of the package that it is to manage"
            );
            hazards.push(Obstacle::at(package, problem));
        }
    }
    hazards
}

/// The resources that a site changes on purpose for the switch: those that start the Ruby agent
/// and no longer do, and poppet's own service.
pub(super) fn handover(rubys: &CompiledCatalog, ours: &CompiledCatalog) -> Vec<String> {
    let mut meant = Vec::new();
    let still = starters(&ours.declarations, true);
    for starter in starters(&rubys.declarations, true) {
        if still.iter().all(|it| it.reference != starter.reference) {
            meant.push(starter.reference.to_string());
        }
    }
    for service in ours.declarations.iter().filter(|it| it.type_name == "service") {
        let name = service.namevar("name");
        let is_on = is_on(service);
        if (is_on && unit_stem(&name) == "poppet") || (!is_on && is_agents_service(&name)) {
            meant.push(service.reference.to_string());
        }
    }
    meant
}

/// Resources that install the Ruby agent's packages, or run Ruby, which may go with them.
pub(super) fn need_ruby(declarations: &[Declaration], is_here: bool) -> Vec<String> {
    let runs = |it: &Declaration, name: &str| {
        let parts: Vec<_> = it.get(name).flattened().iter().map(|it| it.to_string()).collect();
        runs_ruby(&parts.join(" "))
    };
    let needs = |it: &&Declaration| match it.type_name {
        "package" => is_listed(&it.namevar("name"), RUBY_PACKAGES),
        "exec" | "cron" => {
            runs_ruby(&command_of(it))
                || ["onlyif", "refresh", "unless"].iter().any(|name| runs(it, name))
        }
        _ if is_file(it) => {
            let content = content_of(it, is_here);
            content.contains(RUBY_TOOLS) || is_in_ruby(&content) || runs(it, "validate_cmd")
        }
        _ => false,
    };
    let wanted = declarations.iter().filter(|it| !is_unwanted(it));
    wanted.filter(needs).map(|it| it.reference.to_string()).collect()
}

fn runs_ruby(command: &str) -> bool {
    let names: Vec<&str> = words(command).map(|it| it.rsplit('/').next().unwrap_or(it)).collect();
    // A directory of that name is no program.
    let is_ruby = |word: &str| word == "ruby" || word.ends_with("/bin/ruby");
    command.contains(RUBY_TOOLS)
        || words(command).any(is_ruby)
        || names.windows(2).any(|pair| pair[0] == "puppet" && is_listed(pair[1], RUBY_SUBCOMMANDS))
}

/// External facts that are scripts in Ruby.
pub(super) fn facts_in_ruby(settings: &Settings) -> Vec<String> {
    let mut names = std::collections::BTreeSet::new();
    for directory in sys::layout::fact_directories().iter().chain([&settings.pluginfactdest]) {
        for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
            if sys::is_executable(&entry.path()) && is_ruby_script(&entry.path()) {
                names.insert(format!("the external fact {}", entry.file_name().display()));
            }
        }
    }
    names.into_iter().collect()
}
