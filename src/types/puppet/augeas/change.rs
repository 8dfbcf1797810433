//! The commands of `changes`: reading them, and making them in augtool's tree.

use super::augtool::{Augtool, Line};
use super::words::Words;
use crate::base::error::{Result, error, fail};

pub struct Change {
    /// As the user wrote it.
    pub text: String,
    pub path: String,
    pub action: Action,
    /// Whether text follows its last argument, which the module ignores.
    pub has_surplus: bool,
}

pub enum Action {
    Set(Option<String>),
    SetEach {
        below: String,
        value: Option<String>,
    },
    Touch,
    /// With no path it removes the context.
    Remove {
        is_bare: bool,
    },
    Insert {
        label: String,
        side: String,
    },
    Move {
        to: String,
    },
    Rename {
        label: String,
    },
    Define {
        name: String,
    },
    DefineNode {
        name: String,
        value: String,
    },
}

pub fn parse(lines: &[String], context: &str) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for line in lines {
        let Some(mut words) = Words::of(line) else { continue };
        let (path, action) = arguments(&mut words, context)?;
        let has_surplus = !words.rest().is_empty();
        changes.push(Change { text: line.trim().to_owned(), path, action, has_surplus });
    }
    Ok(changes)
}

fn arguments(words: &mut Words, context: &str) -> Result<(String, Action)> {
    let is_bare = words.rest().is_empty();
    Ok(match words.command {
        "set" => (words.path(context)?, Action::Set(Some(words.string()?))),
        "clear" => (words.path(context)?, Action::Set(None)),
        "setm" | "clearm" => {
            let (path, below) = (words.path(context)?, words.string()?);
            let value = if words.command == "setm" { Some(words.string()?) } else { None };
            (path, Action::SetEach { below, value })
        }
        "touch" => (words.path(context)?, Action::Touch),
        "rm" | "remove" => (words.path(context)?, Action::Remove { is_bare }),
        "ins" | "insert" => {
            let (label, side) = (words.string()?, words.string()?);
            if side != "before" && side != "after" {
                fail!("Invalid value '{side}' for where param; write before or after");
            }
            (words.path(context)?, Action::Insert { label, side })
        }
        "mv" | "move" => (words.path(context)?, Action::Move { to: words.path(context)? }),
        "rename" => (words.path(context)?, Action::Rename { label: words.string()? }),
        "defvar" => {
            let name = words.string()?;
            (words.path(context)?, Action::Define { name })
        }
        "defnode" => {
            let name = words.string()?;
            (words.path(context)?, Action::DefineNode { name, value: words.string()? })
        }
        "get" | "match" | "values" => fail!("Command '{}' is not supported", words.command),
        "" => fail!("Unknown command at the start of {:?}", words.rest()),
        other => fail!("Unknown command {other}"),
    })
}

impl Change {
    pub fn paths(&self) -> Vec<&str> {
        match &self.action {
            Action::Move { to } => vec![&self.path, to],
            _ => vec![&self.path],
        }
    }

    pub fn variable(&self) -> Option<&str> {
        match &self.action {
            Action::Define { name } | Action::DefineNode { name, .. } => Some(name),
            _ => None,
        }
    }

    /// Whether the Ruby agent goes on if Augeas refuses it, so that manifests may count on that.
    pub fn may_be_refused(&self) -> bool {
        matches!(self.action, Action::Set(Some(_)) | Action::SetEach { value: None, .. })
    }

    /// The inner error is Augeas's refusal.
    pub fn make(&self, tool: &mut Augtool) -> Result<Result<()>> {
        let path = &self.path;
        let line = match &self.action {
            Action::Set(Some(value)) => Line::new("set").path(path).text(value),
            Action::Set(None) => Line::new("clear").path(path),
            Action::SetEach { below, value: Some(value) } => {
                Line::new("setm").path(path).path(below).text(value)
            }
            Action::SetEach { below, value: None } => Line::new("clearm").path(path).path(below),
            Action::Touch => Line::new("touch").path(path),
            Action::Remove { .. } => Line::new("rm").path(path),
            // augtool would do nothing and say nothing.
            Action::Insert { label, .. } if label.contains('/') => {
                return Ok(Err(error!("a label cannot have a slash")));
            }
            Action::Insert { label, side } => Line::new("ins").text(label).text(side).path(path),
            Action::Move { to } => Line::new("mv").path(path).path(to),
            Action::Rename { label } => Line::new("rename").path(path).text(label),
            Action::Define { name } => Line::new("defvar").text(name).path(path),
            Action::DefineNode { name, value } => return define_node(tool, name, path, value),
        };
        Ok(tool.try_to(line)?.map(drop))
    }
}

fn define_node(tool: &mut Augtool, name: &str, path: &str, value: &str) -> Result<Result<()>> {
    // augtool takes an empty value for none at all.
    let needs_value = value.is_empty() && tool.find(path)?.is_ok_and(|nodes| nodes.is_empty());
    let mut answer = tool.try_to(Line::new("defnode").text(name).path(path).text(value))?;
    if needs_value && answer.is_ok() {
        answer = tool.try_to(Line::new("set").path(format!("${name}")).text(""))?;
    }
    Ok(answer.map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_is_incomplete_is_refused() {
        for (line, complaint) in [
            ("save", "Unknown command save"),
            ("\u{feff}set a b", r#"Unknown command at the start of "\u{feff}set"#),
            ("set a", "missing string argument 2 for set"),
            ("rm a]", "unmatched ["),
            ("ins a under b", "Invalid value 'under'"),
        ] {
            let error = parse(&[line.into()], "/c/").err().unwrap().to_string();
            assert!(error.starts_with(complaint), "{error}");
        }
    }
}
