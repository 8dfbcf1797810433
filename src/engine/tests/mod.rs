//! The engine, driven with types that the tests make at run time.

mod learned;
mod model;

use std::rc::Rc;

use super::{Ending, Ledger, Plan, Rules, Transaction};
use crate::base::error::error;
use crate::catalog::{Containment, Inlined};
use crate::client::{Client, Server};
use crate::report::{Progress, Report};
use crate::resource::{Declaration, Host, TypeRegistry};
use crate::settings::{Flag, Settings};
use crate::value::Value;

fn settings() -> Settings {
    let flags = [Flag::new("certname", "a"), Flag::new("confdir", "/nonexistent")];
    Settings::load(&flags, "main").unwrap()
}

fn apply(
    settings: &Settings,
    types: &Rc<TypeRegistry>,
    rules: Rules,
    declarations: Vec<Declaration>,
    containment: &[Containment],
) -> Report {
    crate::log::configure(crate::log::Level::Crit, Vec::new());
    let client = Client::new(settings);
    let files = Server::new(&client, Err(error!("none")), "");
    let inlined = Inlined::default();
    let host = Host::new(settings, "", &Value::Undef, &files, &inlined);
    let plan = Plan::new(&host, types.clone(), rules, declarations, containment).unwrap();
    let mut ledger = Ledger::default();
    let mut transaction = Transaction::new(plan, &mut ledger);
    let mut report = Report::new(settings, "user");
    if let Ending::Completed = transaction.run() {
        report.progress = Progress::Completed;
    }
    report.absorb(transaction.statuses);
    report
}
