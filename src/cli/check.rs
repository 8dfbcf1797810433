//! `poppet check`.

use std::fmt::Write as _;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::Result;
use crate::log;
use crate::run::check::{self, Findings};

pub const COMMAND: Subcommand = Subcommand {
    name: "check",
    summary: "Say whether this node can switch to poppet; changes nothing",
    help: "\
Usage: poppet check [--json] [--catalog FILE] [OPTIONS]

Has this node's catalog compiled, and says what of it poppet can apply, what
goes to Ruby, and which Ruby facts would be missing. Where the Ruby agent is
installed, it also compares facts, and that agent's cached catalog. Nothing is
changed or cached.

  --json                 Print the findings as JSON
  --catalog FILE         Check a compiled catalog, with no server

Exit code: 0 safe to switch, 2 not safe, 1 could not tell.

Example: poppet check --environment production
",
    run,
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let (is_json, file) = (arguments.has("--json"), arguments.value("--catalog"));
    arguments.finish()?;
    let settings = arguments.configure("agent", Voice::Answer)?;
    let findings = match file {
        Some(file) => check::offline(&settings, super::apply::read_catalog(&file)?)?,
        // So that a signal still lets the scratch directory be removed.
        None => super::take_over_signals().and_then(|()| check::online(&settings))?,
    };
    log::print(if is_json {
        serde_json::to_string_pretty(&findings)? + "\n"
    } else {
        log::printable(&describe(&findings), &['\n'])
    });
    Ok(if findings.safe { 0 } else { 2 })
}

fn section<T>(text: &mut String, heading: &str, rows: Option<&Vec<T>>, row: impl Fn(&T) -> String) {
    let _ = match rows.map(Vec::as_slice) {
        None => writeln!(text, "{heading}: not compared"),
        Some([]) => writeln!(text, "{heading}: none"),
        Some(rows) => writeln!(
            text,
            "{heading}:\n  {}",
            rows.iter().map(row).collect::<Vec<_>>().join("\n  ")
        ),
    };
}

fn describe(findings: &Findings) -> String {
    let counts: Vec<_> =
        findings.supported.iter().map(|(name, count)| format!("{name} {count}")).collect();
    let mut text = format!(
        "Resources that poppet can apply: {} ({})\n",
        findings.supported.values().sum::<usize>(),
        counts.join(", ")
    )
    .replace(" ()", "");
    let through_ruby = findings.ruby.in_words();
    if !through_ruby.is_empty() {
        section(&mut text, "What goes to Ruby", Some(&through_ruby), String::clone);
    }
    section(&mut text, "Resources that it cannot", Some(&findings.unsupported), |it| {
        let place = it.file.map(|file| {
            format!(" ({file}{})", it.line.map(|line| format!(":{line}")).unwrap_or_default())
        });
        format!("{}: {}{}", it.resource, it.problem, place.unwrap_or_default())
    });
    section(&mut text, "Ruby facts that would be missing", findings.missing_facts.as_ref(), |it| {
        format!("{}: {}", it.file, it.facts.join(", "))
    });
    section(
        &mut text,
        "Facts that differ from the Ruby agent's",
        findings.differing_facts.as_ref(),
        |it| {
            format!(
                "{}: Ruby has {:.80}, poppet has {:.80}",
                it.fact,
                it.ruby.inspect(),
                it.poppet.inspect()
            )
        },
    );
    section(
        &mut text,
        "Resources that differ from the cached catalog",
        findings.differing_resources.as_ref(),
        |it| format!("{}: {}", it.resource, it.difference),
    );
    text + if findings.safe {
        "Verdict: safe to switch\n"
    } else {
        "Verdict: not safe to switch; see poppet-migrating(7)\n"
    }
}
