//! External facts: data files, executables and `FACTER_*` variables. One that fails is named and
//! left out.

use std::path::{Path, PathBuf};

use super::config::Config;
use crate::base::error::{ErrorKind, Result, fail};
use crate::base::text::{self, MIB};
use crate::process::Command;
use crate::settings::Settings;
use crate::sys::shell::{self, Shell};
use crate::value::{self, Value, yaml};
use crate::{log, sys};

const FILE_LIMIT: u64 = 16 * MIB;
/// The parser holds a few hundred bytes for each, so they are counted first.
const YAML_VALUE_LIMIT: usize = 500_000;
const MOST_WARNINGS: u32 = 10;
/// Set for an executable fact, so that one that runs `facter` is not run again by it.
const GUARD: &str = "INSIDE_FACTER";

type Named = Vec<(String, Value)>;

fn local_directories() -> Vec<PathBuf> {
    if sys::accounts::is_root() {
        return sys::layout::fact_directories();
    }
    std::env::home_dir()
        .into_iter()
        .flat_map(|home| {
            [home.join(".puppetlabs/opt/facter/facts.d"), home.join(".facter/facts.d")]
        })
        .collect()
}

#[derive(Default)]
pub struct External {
    /// A later one overrides an earlier one.
    pub facts: Named,
    /// Facter's exit code tells of a bad data file, but not of a program that failed.
    pub has_failures: bool,
}

/// Whether an external fact started this process, under poppet or under Facter.
pub fn is_inside_facter() -> bool {
    std::env::var_os(GUARD).is_some()
}

pub fn gather(settings: &Settings, config: &Config, of_environment: &[PathBuf]) -> External {
    let mut external = External::default();
    if config.no_external_facts {
        return external;
    } else if is_inside_facter() {
        log::warning(format_args!(
            "External facts are left out, since {GUARD} says that one of them started this command"
        ));
        return external;
    }
    let mut directories = of_environment.to_vec();
    if config.external_directories.is_empty() {
        directories.extend(local_directories());
    }
    directories.extend(config.external_directories.iter().rev().cloned());
    for path in directories.iter().flat_map(|directory| files_in(directory)) {
        if config.blocklist.blocks_file(&path.file_name().unwrap_or_default().to_string_lossy()) {
            continue;
        }
        match read(settings, &path) {
            Ok(found) => external.facts.extend(found),
            Err(cause) if cause.kind() == ErrorKind::Stopped => break,
            Err(cause) => {
                external.has_failures |= matches!(&*ending(&path), "txt" | "yaml" | "json");
                log::warning(format_args!("The facts in {} are left out: {cause}", path.display()))
            }
        }
    }
    // Facter reads the variables with its Ruby facts.
    for (name, value) in std::env::vars_os().filter(|_| !config.no_custom_facts) {
        if let Some(rest) = name.to_string_lossy().to_lowercase().strip_prefix("facter_") {
            external.facts.push((rest.to_owned(), value.to_string_lossy().as_ref().into()));
        }
    }
    external.facts.retain_mut(|(name, value)| {
        *name = name.to_lowercase();
        !name.is_empty() && !value.is_undef() && !config.blocklist.blocks(name)
    });
    external
}

fn files_in(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).inspect_err(|cause| {
        if cause.kind() != std::io::ErrorKind::NotFound {
            log::warning(format_args!(
                "The facts in {} are left out: {cause}",
                directory.display()
            ));
        }
    });
    let is_litter = |name: &str| {
        name.starts_with('.') || [".bak", ".orig", "~"].iter().any(|ending| name.ends_with(ending))
    };
    let wanted = entries
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !is_litter(&entry.file_name().to_string_lossy()));
    let mut paths: Vec<_> =
        wanted.map(|entry| entry.path()).filter(|path| path.is_file()).collect();
    paths.sort();
    paths
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read(settings: &Settings, path: &Path) -> Result<Named> {
    sys::refuse_planted(path)?;
    let content = || {
        text::decode(&sys::read_optional(path, FILE_LIMIT)?.unwrap_or_default()).map(str::to_owned)
    };
    let mut warnings = 0;
    let warn = |problem: String| {
        warnings += 1;
        if warnings <= MOST_WARNINGS {
            let rest =
                if warnings == MOST_WARNINGS { "; any more such lines go unmentioned" } else { "" };
            log::warning(format_args!("In {}, {problem}{rest}", path.display()));
        }
    };
    match ending(path).as_str() {
        "txt" => key_values(&content()?, warn),
        "yaml" => entries(&parse_yaml(&content()?)?),
        "json" => entries(&value::from_json(&content()?)?),
        "ps1" if shell::NATIVE == Shell::PowerShell => {
            run(settings, Command::powershell().arg("-File").arg(path), path)
        }
        ending if shell::FOREIGN_ENDINGS.contains(&ending) => Ok(Vec::new()),
        _ if sys::is_executable(path) => run(settings, Command::new(path), path),
        "yml" => fail!("Facter reads only .yaml, not .yml; rename the file"),
        _ => Ok(Vec::new()),
    }
}

fn run(settings: &Settings, command: Command, path: &Path) -> Result<Named> {
    let mut command = command.env(GUARD, "true").timeout(settings.external_fact_timeout.nonzero());
    if let Some(home) = std::env::var_os("HOME") {
        command = command.env("HOME", home);
    }
    let output = command.run()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if output.code().is_none() {
        fail!("it {}", output.outcome());
    } else if !complaint.trim().is_empty() {
        log::warning(format_args!(
            "The fact {} {} and said: {:.1000}",
            path.display(),
            output.outcome(),
            complaint.trim()
        ));
    }
    let facts = parse_output(text::decode(&output.stdout)?)?;
    if facts.is_empty() && !output.stdout.trim_ascii().is_empty() {
        log::info(format_args!(
            "The fact {} printed no name=value lines, JSON or YAML",
            path.display()
        ));
    } else if facts.is_empty() && !output.succeeded() && complaint.trim().is_empty() {
        log::info(format_args!(
            "The fact {} {} and printed nothing",
            path.display(),
            output.outcome()
        ));
    }
    Ok(facts)
}

fn parse_yaml(text: &str) -> Result<Value> {
    if text.matches([',', '[', '{', '\n']).count() > YAML_VALUE_LIMIT {
        fail!(
            "it has more than the limit of {YAML_VALUE_LIMIT} lines, commas and brackets for YAML"
        );
    }
    yaml::parse(text)
}

/// JSON or YAML if that gives a hash, and otherwise `name=value` lines.
fn parse_output(output: &str) -> Result<Named> {
    // YAML takes `name=a: b` for a hash too.
    if let Ok(document @ Value::Hash(_)) = value::from_json(output).or_else(|_| parse_yaml(output))
        && document.entries().iter().all(|(key, _)| !key.to_string().contains('='))
    {
        return entries(&document);
    }
    key_values(output, drop)
}

fn entries(document: &Value) -> Result<Named> {
    if !matches!(document, Value::Hash(_) | Value::Undef) {
        fail!("it does not hold a hash of names and values");
    }
    Ok(document.entries().iter().map(|(name, value)| (name.to_string(), value.clone())).collect())
}

fn key_values(text: &str, mut warn: impl FnMut(String)) -> Result<Named> {
    let mut facts = Vec::new();
    for (number, line) in (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
    {
        match line.split_once('=').map(|(name, value)| (name.trim_end(), value.trim_start())) {
            _ if line.contains('\r') => {
                fail!(
                    "line {number} holds a bare carriage return; save the file with LF or CRLF \
                     line ends"
                )
            }
            None => warn(format!("line {number} is not name=value, and is left out")),
            Some((_, "")) => {}
            Some((name, value)) => {
                if value.contains(" # ") || value.contains("\t# ") {
                    warn(format!(
                        "the # on line {number} is taken as part of the value of {name}; a \
                         comment needs a line of its own"
                    ));
                }
                facts.push((name.to_owned(), value.into()));
            }
        }
    }
    Ok(facts)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_may_be_lines_json_or_yaml() {
        for output in [
            "a=b: c\n",
            "# note\r\n\r\n a = b: c \r\nempty=",
            r#"{"a": "b: c"}"#,
            "---\na: 'b: c'\n",
        ] {
            assert_eq!(
                parse_output(output).unwrap(),
                [("a".to_owned(), "b: c".into())],
                "{output:?}"
            );
        }
    }

    #[test]
    fn yaml_is_bounded_and_read_as_in_ruby() {
        assert_eq!(
            parse_yaml("a: {k: 1, j: 0, k: 2}").unwrap().to_string(),
            "{'a' => {'k' => 2, 'j' => 0}}"
        );
        let refusal = |text: &str| parse_yaml(text).unwrap_err().to_string();
        assert!(refusal("role:\n\tc: d\n").ends_with("in place of its tabs"));
        assert!(refusal(&format!("{{x: [{}]}}", "1,".repeat(YAML_VALUE_LIMIT))).contains("limit"));
    }

    #[test]
    fn fuzz_output() {
        crate::base::chance::fuzz_text(
            &["a=b\nc=d\n", "a: &x [1, 0x1f, {b: !binary AA==}]\nc: {<<: *x}\nd: |\n  e\n"],
            |text| drop(parse_output(text)),
        );
    }
}
