//! `poppet check`.

use std::fmt::Write as _;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::Result;
use crate::log;
use crate::run::check::{self, Findings, Obstacle, ResourceDifference, Verdict};

pub const COMMAND: Subcommand = Subcommand {
    name: "check",
    summary: "Say whether this node can switch to poppet; changes nothing",
    help: "\
Usage: poppet check [--json] [--catalog FILE] [OPTIONS]

Has this node's catalog compiled, and says what of it poppet can apply and what
goes to Ruby. Where the Ruby agent is installed, it compares the catalogs that
each agent's facts give, and what each agent would change under noop.

Nothing on the node is changed, but facts and exec's guards run, as under noop.
The server stores each request's facts and catalog, as for a run, and other
nodes may meanwhile collect what it exports. The last request is that of the
agent that runs the node.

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
    Ok(match (findings.safe, findings.conclusive) {
        (true, _) => 0,
        (false, true) => 2,
        (false, false) => 1,
    })
}

/// `None` if it is not known.
fn section(text: &mut String, heading: &str, rows: Option<Vec<String>>) {
    let _ = match rows.as_deref() {
        None => writeln!(text, "{heading}: not compared"),
        Some([]) => writeln!(text, "{heading}: none"),
        Some(rows) => writeln!(text, "{heading}:\n  {}", rows.join("\n  ")),
    };
}

fn obstacles(all: &[Obstacle]) -> Option<Vec<String>> {
    let row = |it: &Obstacle| {
        let place = it.file.map(|file| {
            format!(" ({file}{})", it.line.map(|line| format!(":{line}")).unwrap_or_default())
        });
        format!("{}: {}{}", it.resource, it.problem, place.unwrap_or_default())
    };
    Some(all.iter().map(row).collect())
}

fn differences(all: Option<&[ResourceDifference]>) -> Option<Vec<String>> {
    let row = |it: &ResourceDifference| {
        let cause = match it.facts.as_slice() {
            [] => String::new(),
            [fact] => format!(", because of the fact {fact}"),
            facts => format!(", because of the facts {}", facts.join(", ")),
        };
        format!("{}: {}{cause}", it.resource, it.difference)
    };
    Some(all?.iter().map(row).collect())
}

fn describe(findings: &Findings) -> String {
    let mut text = String::new();
    if findings.has_catalog {
        describe_catalog(&mut text, findings);
    }
    section(&mut text, "What would go wrong after the switch", obstacles(&findings.hazards));
    if !findings.not_compared.is_empty() {
        section(&mut text, "Not compared", Some(findings.not_compared.clone()));
    }
    if let Some(agent) = findings.server_holds {
        let whose = agent.whose();
        let _ = writeln!(
            text,
            "The server stores the facts and catalog of each request, exported resources included, \
             as for a run. The last was made with {whose} facts."
        );
    }
    let (verdict, separator) = match findings.verdict {
        Verdict::SafeWithNoRuby => ("safe to switch, with no Ruby", ""),
        Verdict::SafeWhileRubyStays => ("safe to switch while Ruby stays, for ", ", "),
        Verdict::NotSafe if findings.conclusive => ("not safe to switch: ", "; "),
        Verdict::NotSafe => ("not safe to switch, since this could not be compared: ", "; and "),
    };
    let _ = writeln!(text, "Verdict: {verdict}{}", findings.reasons.join(separator));
    text
}

fn describe_catalog(text: &mut String, findings: &Findings) {
    let counts: Vec<_> =
        findings.supported.iter().map(|(name, count)| format!("{name} {count}")).collect();
    *text += &format!(
        "Resources that poppet can apply: {} ({})\n",
        findings.supported.values().sum::<usize>(),
        counts.join(", ")
    )
    .replace(" ()", "");
    for (heading, rows) in [
        ("What goes to Ruby", findings.ruby.in_words()),
        ("What else needs Ruby", findings.ruby_also_for.clone()),
    ] {
        if !rows.is_empty() {
            section(text, heading, Some(rows));
        }
    }
    section(text, "Resources that it cannot", obstacles(&findings.unsupported));
    let missing = findings
        .missing_facts
        .as_ref()
        .map(|all| all.iter().map(|it| format!("{}: {}", it.file, it.facts.join(", "))).collect());
    section(text, "Ruby facts that would be missing", missing);
    let differing = findings.differing_facts.as_ref().map(|all| {
        let rows = all.iter().map(|it| {
            let (ruby, poppet) = (it.ruby.inspect(), it.poppet.inspect());
            format!("{}: Ruby has {ruby:.80}, poppet has {poppet:.80}", it.fact)
        });
        rows.collect()
    });
    section(text, "Facts that differ from the Ruby agent's", differing);
    for (heading, found) in [
        ("Resources that differ between the agents' catalogs", &findings.differing_resources),
        ("Resources that the agents would treat differently", &findings.differing_changes),
    ] {
        section(text, heading, differences(found.as_deref()));
    }
}
