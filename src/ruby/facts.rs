//! Ruby facts. One that hangs or ends its interpreter is left out, and a new helper gathers the
//! rest.

use std::path::PathBuf;

use super::helper::{Helper, LogEntry, Step};
use super::request::Request;
use super::site::Site;
use crate::base::error::{ErrorKind, Result, fail};
use crate::catalog::rich;
use crate::facts::Layers;
use crate::log::{self, Level};
use crate::value::Value;

/// `helper/facts.rb` sets this, so that a Ruby fact that runs `facter` is not run again by it.
const GUARD: &str = "POPPET_INSIDE_RUBY_FACTS";

/// A Ruby that is ready to gather facts.
pub struct Facter<'a> {
    site: &'a Site,
    helper: Helper,
}

pub struct Resolved {
    /// The winner, by Facter's rules, among the site's facts, the stand-ins and the external ones.
    pub facts: Value,
    /// The files that raised, hung or crashed.
    pub failed: Vec<PathBuf>,
}

impl<'a> Facter<'a> {
    /// The error says why there is no Ruby, in words that can follow "since".
    pub fn start(site: &'a Site) -> Result<Self> {
        if std::env::var_os(GUARD).is_some() {
            fail!("one of them started this command");
        }
        Ok(Self { site, helper: Helper::start(site)? })
    }

    /// Runs every file of facts but those in `stood_in_for`.
    pub fn resolve(mut self, layers: &Layers, stood_in_for: &[PathBuf]) -> Result<Resolved> {
        let whole_file = |file: &PathBuf| Step { file: file.clone(), fact: None };
        let stood_in_for: Vec<Step> = stood_in_for.iter().map(whole_file).collect();
        let mut failed = Vec::new();
        loop {
            let cause = match self.try_once(layers, &stood_in_for, &mut failed) {
                Ok(facts) => return Ok(Resolved { facts, failed }),
                Err(cause) => cause,
            };
            let skipped = &self.site.skipped_facts;
            let culprit = self.helper.step.take().filter(|step| !skipped.borrow().contains(step));
            let (ErrorKind::Crashed, Some(step)) = (cause.kind(), culprit) else {
                return Err(cause);
            };
            let file = step.file.display();
            match &step.fact {
                Some(fact) => {
                    log::warning(format!("The fact {fact} in {file} is left out: {cause}"))
                }
                None => log::warning(format!("The facts in {file} are left out: {cause}")),
            }
            failed.push(step.file.clone());
            skipped.borrow_mut().push(step);
            self.helper = Helper::start(self.site)?;
        }
    }

    fn try_once(
        &mut self,
        layers: &Layers,
        stood_in_for: &[Step],
        failed: &mut Vec<PathBuf>,
    ) -> Result<Value> {
        self.helper.set_up(self.site)?;
        let request = Request::GatherFacts {
            built_in: &layers.built_in(),
            stand_ins: &layers.stand_ins,
            external: &layers.external,
            stood_in_for,
        };
        let mut on_log = |entry: LogEntry, step: Option<&Step>| {
            if entry.level() >= Level::Err {
                failed.extend(step.map(|step| step.file.clone()));
            }
            entry.write();
        };
        let step_time = self.site.settings.external_fact_timeout.nonzero();
        let reply = self.helper.ask(&request, step_time, &mut on_log)?;
        let mut facts: Value = reply.decode()?.unwrap_or_default();
        rich::decode(&mut facts)?;
        Ok(facts)
    }
}
