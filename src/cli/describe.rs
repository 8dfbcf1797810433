//! `poppet describe`.

use std::rc::Rc;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{ErrorKind, Result, fail};
use crate::base::text::suggestion;
use crate::resource::{ResourceType, TypeRegistry};
use crate::ruby::Ruby;
use crate::{log, run, types};

const WIDTH: usize = 79;

pub const COMMAND: Subcommand = Subcommand {
    name: "describe",
    summary: "Explain a resource type",
    help: "\
Usage: poppet describe [TYPE] [--short]

Prints a type's attributes and providers; with no type, or --list, all types.
Where there is Ruby, the synced plugins' types and Puppet's own count too.

  -s, --short            Only the names of the attributes

Example: poppet describe file
",
    run,
};

pub fn find_type(types: &TypeRegistry, name: &str) -> Result<Rc<dyn ResourceType>> {
    match types.find(&name.to_ascii_lowercase()) {
        Err(cause) if cause.kind() == ErrorKind::Unsupported => {
            let known = types.all_known();
            let hint = suggestion(name, known.iter().map(|it| it.name()));
            fail!("{cause}{hint}")
        }
        found => found,
    }
}

pub fn wrapped(text: &str, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut().filter(|line| line.len() + 1 + word.len() <= WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.join("\n") + "\n"
}

fn run(mut arguments: Arguments) -> Result<u8> {
    let is_short = arguments.has("--short");
    // Puppet's flags for what is shown here anyway.
    for flag in ["--list", "--providers"] {
        arguments.has(flag);
    }
    let names = arguments.rest()?;
    match &names[..] {
        [] => log::print(list(&every_type(&arguments))),
        [name] => {
            let (types, _ruby) = known_types(&arguments);
            log::print(describe(&*find_type(&types, name)?, is_short))
        }
        _ => fail!("Name one type; see 'poppet describe --help'"),
    }
    Ok(0)
}

/// The built-in types can be explained even where puppet.conf cannot be read.
fn known_types(arguments: &Arguments) -> (Rc<TypeRegistry>, Option<Ruby>) {
    match types_with_ruby(arguments) {
        Ok((types, ruby)) => (types, Some(ruby)),
        Err(cause) => {
            log::warning(format_args!("{cause}; so only the built-in types are known"));
            (Rc::new(types::built_in()), None)
        }
    }
}

/// With all of Ruby's, which are otherwise learned only when they are named.
pub fn every_type(arguments: &Arguments) -> Rc<TypeRegistry> {
    let (types, ruby) = known_types(arguments);
    if let Some(ruby) = &ruby {
        learn_all(&types, ruby).unwrap_or_else(log::warning);
    }
    types
}

fn types_with_ruby(arguments: &Arguments) -> Result<(Rc<TypeRegistry>, Ruby)> {
    let settings = arguments.configure("user", Voice::Answer)?;
    let ruby = run::local_ruby(&settings);
    Ok((run::registry(&settings, &ruby)?, ruby))
}

fn learn_all(types: &TypeRegistry, ruby: &Ruby) -> Result<()> {
    for name in ruby.type_names()? {
        types.find(&name).map(drop).unwrap_or_else(log::warning);
    }
    Ok(())
}

fn list(types: &TypeRegistry) -> String {
    let mut text = String::new();
    for resource_type in types.all_known() {
        let first_clause = resource_type.doc().split(['.', ':', ',']).next().unwrap_or_default();
        let words: Vec<_> = first_clause.split_whitespace().collect();
        text += &format!("{:<19} {:.58}\n", resource_type.name(), words.join(" "));
    }
    text
}

fn describe(resource_type: &dyn ResourceType, is_short: bool) -> String {
    let name = resource_type.name();
    let paragraphs: Vec<_> = resource_type.doc().split("\n\n").map(|it| wrapped(it, "")).collect();
    let mut text = format!("{name}\n{}\n{}", "=".repeat(name.len()), paragraphs.join("\n"));
    if let Some(module) = resource_type.module() {
        text += &format!("\nFollows {module}.\n");
    }

    let attributes: Vec<_> =
        resource_type.attributes().iter().map(|it| (it.name, it.doc)).collect();
    text += &section("Attributes", &attributes, is_short);
    text += &section("Providers", resource_type.providers(), is_short);
    if !is_short && !resource_type.differences().is_empty() {
        text += "\nDifferences from the Ruby agent\n";
        for difference in resource_type.differences() {
            text += &wrapped(difference, "    ").replacen("    ", "  - ", 1);
        }
    }
    text
}

fn section(heading: &str, rows: &[(&str, &str)], is_short: bool) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = format!("\n{heading}\n");
    for (name, doc) in rows {
        text += &format!("  {name}\n");
        if !is_short {
            text += &wrapped(doc, "      ");
        }
    }
    text
}
