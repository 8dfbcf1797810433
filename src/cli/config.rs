//! `poppet config`: showing the settings in force, and changing one line of puppet.conf.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, fail};
use crate::base::text::{self, suggestion};
use crate::log;
use crate::settings::{self, Flag, Settings, file};
use crate::sys::{self, staged};
use crate::value::Value;

pub const COMMAND: Subcommand = Subcommand {
    name: "config",
    summary: "Print or change settings",
    help: "\
Usage: poppet config print [NAME...] [--section NAME] [--render-as json|yaml]
       poppet config set NAME VALUE [--section NAME]
       poppet config delete NAME [--section NAME]

print shows settings as they are in force; with no name, all of them.
set and delete change one line of puppet.conf, and leave the rest as it is.
The section is main unless one is given; the agent reads agent, then main.

Example: poppet config set server puppet.example.com --section agent
",
    run,
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let section = arguments.value("--section").unwrap_or_else(|| "main".into());
    let format = arguments.value("--render-as");
    let sections = ["main", "agent", "user", "server", "master", "puppetd"];
    if !sections.contains(&section.as_str()) {
        fail!("'{section}' is not a section of puppet.conf{}", suggestion(&section, sections));
    }
    let words = arguments.rest()?;
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["print", ref names @ ..] => {
            print(&arguments.configure(&section, Voice::Answer)?, names, format.as_deref())?
        }
        ["set", name, value] => edit(&arguments.flags, &section, name, Some(value))?,
        ["delete", name] => edit(&arguments.flags, &section, name, None)?,
        _ => fail!(
            "Expected 'print [NAME...]', 'set NAME VALUE' or 'delete NAME'; see 'poppet config \
             --help'"
        ),
    }
    Ok(0)
}

pub fn print(settings: &Settings, names: &[&str], format: Option<&str>) -> Result<()> {
    let mut names = if matches!(names, [] | ["all"]) {
        settings::known_names().collect()
    } else {
        names.to_vec()
    };
    names.sort();
    let value = |name| match name {
        "srv_domain" => Ok(crate::client::srv_domain(settings)),
        _ => settings.print(name),
    };
    let rows = names.iter().map(|name| Ok((*name, value(name)?))).collect::<Result<Vec<_>>>()?;
    log::print(match (format, &rows[..]) {
        (Some(format), _) => super::facts::render(
            &Value::hash(rows.iter().map(|(name, value)| (*name, value.into()))),
            format,
        )?,
        (None, [(_, only)]) => format!("{only}\n"),
        (None, _) => rows.iter().map(|(name, value)| format!("{name} = {value}\n")).collect(),
    });
    Ok(())
}

/// Works even when another setting in the file is bad, since this is how it gets mended.
fn edit(flags: &[Flag], section: &str, name: &str, value: Option<&str>) -> Result<()> {
    let path = settings::config_path(flags)?;
    let before = file::read(&path)?;
    let editing = || format!("Could not edit {}", path.display());
    let after = file::edit(&before, section, name, value).doing(editing)?;
    if let Some(value) = value {
        if !settings::known_names().any(|known| known == name) {
            fail!("'{name}' is not a setting{}", suggestion(name, settings::known_names()));
        }
        let stored =
            file::parse(&format!("{name} = {value}"))?.pop().map(|it| it.value).unwrap_or_default();
        // What `$name` stands for is known only once the whole file is read.
        if let Some(definition) = settings::definition(name)
            && !stored.contains('$')
        {
            (definition.normalize)(&stored)
                .doing(|| format!("Invalid value '{value}' for {name}"))?;
        }
    } else if after.lines().count() == before.lines().count() {
        log::warning(format_args!(
            "No setting found in section [{section}] of {} for '{name}'",
            path.display()
        ));
        return Ok(());
    }
    path.parent()
        .map_or(Ok(()), |directory| sys::make_directory(directory, 0o755))
        .doing(|| format!("Could not make the folder of {}", path.display()))?;
    // Afresh, since another may have written the file meanwhile.
    staged::edit(&path, 0o644, &mut |old| {
        let old = text::decode(old.unwrap_or_default()).doing(editing)?;
        Ok(Some(file::edit(old, section, name, value).doing(editing)?.into_bytes()))
    })
}
