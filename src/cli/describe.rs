//! `poppet describe`.

use super::Subcommand;
use super::arguments::Arguments;
use crate::base::error::{Result, error, fail};
use crate::base::text::suggestion;
use crate::resource::Type;
use crate::{log, types};

const WIDTH: usize = 79;

pub const COMMAND: Subcommand = Subcommand {
    name: "describe",
    summary: "Explain a resource type",
    help: "\
Usage: poppet describe [TYPE] [--short]

Prints a type's attributes and providers; with no type, or --list, all types.

  -s, --short            Only the names of the attributes

Example: poppet describe file
",
    run,
};

pub fn find_type(name: &str) -> Result<&'static Type> {
    let found = types::ALL.iter().copied().find(|kind| kind.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        error!(
            "poppet does not support the resource type '{name}'{}",
            suggestion(name, types::ALL.iter().map(|kind| kind.name))
        )
    })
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
    let is_short = arguments.has("--short") | arguments.has("-s");
    // Puppet's flags for what is shown here anyway.
    ["--list", "--providers", "-p"].into_iter().for_each(|flag| _ = arguments.has(flag));
    match &arguments.rest()?[..] {
        [] => types::ALL.iter().for_each(|kind| {
            log::print(format_args!(
                "{:<20}{:.58}\n",
                kind.name,
                kind.doc.split(['.', ':', ',']).next().unwrap_or_default()
            ))
        }),
        [name] => log::print(describe(find_type(name)?, is_short)),
        _ => fail!("Name one type; see 'poppet describe --help'"),
    }
    Ok(0)
}

fn describe(kind: &Type, is_short: bool) -> String {
    let mut text = format!("{}\n{}\n", kind.name, "=".repeat(kind.name.len()));
    text += &kind
        .doc
        .split("\n\n")
        .map(|paragraph| wrapped(paragraph, ""))
        .collect::<Vec<_>>()
        .join("\n");
    let attributes: Vec<_> =
        kind.attributes.iter().map(|attribute| (attribute.name, attribute.doc)).collect();
    for (heading, rows) in [("Attributes", &attributes[..]), ("Providers", kind.providers)]
        .into_iter()
        .filter(|(_, rows)| !rows.is_empty())
    {
        text += &format!("\n{heading}\n");
        text.extend(rows.iter().map(|(name, doc)| {
            format!("  {name}\n{}", if is_short { String::new() } else { wrapped(doc, "      ") })
        }));
    }
    if !is_short && !kind.differences.is_empty() {
        text += "\nDifferences from the Ruby agent\n";
        text.extend(
            kind.differences
                .iter()
                .map(|difference| wrapped(difference, "    ").replacen("    ", "  - ", 1)),
        );
    }
    text
}
