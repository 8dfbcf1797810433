//! The command line.

use std::io::{Read, Write};
use std::process::ExitCode;

use crate::catalog::{Catalog, FileMetadata};
use crate::error::{Result, fail};
use crate::report::Report;
use crate::resource::{FileServer, Recursion, SourceQuery, WebReply, WebRequest};
use crate::run::apply::Application;
use crate::settings::{self, Endpoint, Flag, Settings};
use crate::value::Value;

struct NoServer;

impl FileServer for NoServer {
    fn metadata(&self, _: SourceQuery) -> Result<Option<FileMetadata>> {
        fail!("there is no server")
    }
    fn listing(&self, _: SourceQuery, _: Recursion) -> Result<Option<Vec<FileMetadata>>> {
        fail!("there is no server")
    }
    fn download(&self, _: &str, _: Option<&str>, _: &mut dyn Write) -> Result<()> {
        fail!("there is no server")
    }
    fn web(&self, _: WebRequest, _: Option<&mut dyn Write>) -> Result<WebReply> {
        fail!("there is no server")
    }
    fn back_up(&self, _: Option<&Endpoint>, _: &str, _: u64, _: &mut dyn Read) -> Result<()> {
        fail!("there is no server")
    }
    fn restore(&self, _: Option<&Endpoint>, _: &str, _: &mut dyn Write) -> Result<()> {
        fail!("there is no server")
    }
}

fn apply() -> Result<u8> {
    crate::sys::signals::install()?;
    let words: Vec<String> = std::env::args().collect();
    let after = |flag: &str| {
        words.iter().position(|word| word == flag).map(|at| words.get(at + 1).cloned().unwrap_or_default())
    };
    let flags = settings::known_names().filter_map(|name| {
        after(&format!("--{name}"))
            .map(|value| Flag::new(name, if settings::is_flag(name) { "true".into() } else { value }))
    });
    let settings = Settings::load(&flags.collect::<Vec<_>>(), "user")?;
    let catalog = Catalog::decode(&std::fs::read(after("--catalog").unwrap_or_default())?)?;
    let mut report = Report::new(&settings, "user");
    let application = Application {
        settings: &settings,
        facts: &Value::Undef,
        files: &NoServer,
        is_agent: false,
        can_fail_over: false,
    };
    application.apply(catalog, &mut report, || Ok(()))?;
    Ok(2 * u8::from(report.has_changes()) + 4 * u8::from(report.has_failures()))
}

pub fn main() -> ExitCode {
    ExitCode::from(apply().unwrap_or_else(|error| {
        crate::log::err(error);
        1
    }))
}
