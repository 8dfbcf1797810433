//! A command as a manifest gives it: one string, or a program and its arguments.

use std::path::Path;

use crate::base::error::Result;
use crate::process::Command;
use crate::resource::Declaration;
use crate::value::Value;

#[derive(Clone)]
pub enum Line {
    Text(String),
    Words(Vec<String>),
}

impl Line {
    pub(super) fn parse(declaration: &Declaration, name: &str, value: &Value) -> Result<Self> {
        match value {
            Value::Text(text) => Ok(Self::Text(text.clone())),
            Value::Array(words) if !words.is_empty() => {
                Ok(Self::Words(value.flattened().iter().map(ToString::to_string).collect()))
            }
            _ => {
                Err(declaration.invalid(name, "a command must be a string or an array of strings"))
            }
        }
    }

    /// With no shell, unless the text has the syntax of one.
    pub fn direct(&self) -> Command {
        match self {
            Self::Text(text) => Command::line(text),
            Self::Words(words) => Command::default().args(words),
        }
    }

    pub(super) fn program(&self) -> &str {
        match self {
            Self::Words(words) => words.first().map_or("", String::as_str),
            Self::Text(text) => {
                let text = text.trim_start();
                let quoted = |quote: char| Some(text.strip_prefix(quote)?.split_once(quote)?.0);
                quoted('"')
                    .or_else(|| quoted('\''))
                    .or_else(|| text.split_whitespace().next())
                    .unwrap_or_default()
            }
        }
    }

    /// The program at the start of each line.
    pub(super) fn programs(&self) -> Vec<String> {
        match self {
            Self::Words(_) => vec![self.program().to_owned()],
            Self::Text(text) => text
                .lines()
                .filter(|line| line.starts_with('"') || Path::new(line).is_absolute())
                .map(|line| Self::Text(line.into()).program().into())
                .collect(),
        }
    }
}
