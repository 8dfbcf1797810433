//! `poppet complete WORD…`, which the shells' completion scripts call.

use super::subcommands;
use crate::{settings, types};

/// What may follow these words, one to a line. Flags are taken from the command's own help.
pub fn candidates(typed: &[String]) -> String {
    let owned = |words: &str| words.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let last_flag = typed.last().and_then(|word| word.strip_prefix("--"));
    // With nothing offered, the shell offers files.
    if last_flag.is_some_and(|name| {
        matches!(name, "catalog" | "bucket")
            || settings::definition(name).is_some_and(|it| !it.is_flag)
    }) {
        return String::new();
    }
    let is_for_files = |word: &String| matches!(word.as_str(), "backup" | "restore" | "diff");
    if typed.first().is_some_and(|name| name == "filebucket") && typed.iter().any(is_for_files) {
        return String::new();
    }
    let command = typed.first().and_then(|name| subcommands().find(|it| it.name == name));
    let mut words = match typed.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["help"] => {
            subcommands().map(|it| it.name).chain(["help"]).map(str::to_owned).collect()
        }
        ["describe" | "resource"] => {
            types::built_in().all_known().iter().map(|it| it.name().to_owned()).collect()
        }
        ["config"] => owned("print set delete"),
        ["config", ..] => settings::DEFINITIONS.iter().map(|it| it.name.to_owned()).collect(),
        ["facts"] => owned("show upload"),
        ["filebucket"] => super::filebucket::ACTIONS.map(str::to_owned).into(),
        ["plugin"] => owned("download"),
        ["ssl"] => super::ssl::ACTIONS.map(str::to_owned).into(),
        _ => Vec::new(),
    };
    if let Some(command) = command {
        let in_help = command.help.split(|c: char| c.is_whitespace() || "[](),;".contains(c));
        words.extend(
            in_help
                .filter(|word| word.starts_with("--") && *word != "--SETTING")
                .map(str::to_owned),
        );
        words.extend(settings::DEFINITIONS.iter().map(|it| format!("--{}", it.name)));
        words.extend(
            settings::DEFINITIONS
                .iter()
                .filter(|it| it.is_flag)
                .map(|it| format!("--no-{}", it.name)),
        );
    }
    words.sort();
    words.dedup();
    words.join("\n") + "\n"
}
