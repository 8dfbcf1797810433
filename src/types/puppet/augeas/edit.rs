//! One pass over a resource: load its files, ask its condition, make its changes, and save them or
//! only see whether that would change a file.

use std::fmt;
use std::path::PathBuf;

use super::augtool::{Augtool, Line, Options};
use super::change::{Action, Change};
use super::condition::Condition;
use super::fault::{self, Fault};
use super::scope::{self, Transform};
use super::session::{self, Session};
use super::{Augeas, diff};
use crate::base::error::{Error, ErrorKind, Result, error, fail};
use crate::log::{self, Level};
use crate::resource::Context;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    Trial,
    Save,
}

pub struct Edit<'a> {
    pub cx: &'a Context<'a>,
    pub resource: &'a Augeas,
    pub pass: Pass,
    /// Only in the trial.
    pub condition: Option<&'a Condition>,
    /// An error counts only if the condition holds.
    pub changes: Result<&'a [Change]>,
}

impl Edit<'_> {
    /// Whether the resource is out of sync, or was.
    pub fn run(&self) -> Result<bool> {
        let options = self.options();
        let needs_all =
            self.resource.own_transform.as_ref().is_none_or(|it| it.lens.starts_with('@'));
        let slot = session::slot(self.cx, &options)?;
        let former = slot.take().filter(|it| it.suits(&options, needs_all) && !self.would_see(it));
        let mut session = match former.and_then(|mut it| it.tool.still_answers().then_some(it)) {
            Some(session) => session,
            None => Session::start(self.cx, &options, needs_all)?,
        };
        let outcome = self.run_in(&mut session);
        if !matches!(outcome, Ok(false)) {
            session.forget_files();
        }
        if !self.may_reconfigure() {
            session
                .variables
                .extend(self.known().iter().filter_map(Change::variable).map(Into::into));
            slot.replace(Some(session));
        }
        outcome
    }

    fn known(&self) -> &[Change] {
        self.changes.as_deref().unwrap_or_default()
    }

    fn options(&self) -> Options {
        let mut options = self.resource.options.clone();
        let modules = &self.cx.host.run.local_modules;
        let mut libraries = Vec::from_iter(modules.iter().map(|module| module.join("lib")));
        if modules.is_empty() {
            libraries.push(self.cx.host.settings.plugindest.clone());
        }
        let lenses = libraries.iter().map(|library| library.join("augeas/lenses"));
        options.load_path.extend(lenses.filter(|it: &PathBuf| it.exists()));
        options
    }

    /// Whether it uses a variable that only an earlier resource has defined.
    fn would_see(&self, session: &Session) -> bool {
        let mut foreign = Vec::from_iter(session.variables.iter().map(|name| format!("${name}")));
        let mentions = |text: &str, names: &[String]| names.iter().any(|it| text.contains(it));
        if self.condition.is_some_and(|it| mentions(&it.path, &foreign)) {
            return true;
        }
        for change in self.known() {
            if mentions(&change.text, &foreign) || mentions(&change.path, &foreign) {
                return true;
            }
            foreign.retain(|name| name.get(1..) != change.variable());
        }
        false
    }

    /// Whether it may change Augeas's own settings, which are in the tree too.
    fn may_reconfigure(&self) -> bool {
        self.known().iter().any(|change| {
            let mut paths = change.paths();
            let is_outside =
                paths.iter().any(|it| !it.starts_with("/files/") && !it.starts_with('$'));
            if let Action::SetEach { below, .. } = &change.action {
                paths.push(below);
            }
            is_outside || paths.iter().any(|path| path.contains("augeas"))
        })
    }

    /// Whether it plainly does, and so may add a transform.
    fn changes_settings(&self) -> bool {
        self.known().iter().flat_map(Change::paths).any(|path| path.starts_with("/augeas/"))
    }

    fn run_in(&self, session: &mut Session) -> Result<bool> {
        let offered = session.offered.clone().unwrap_or_default();
        let candidates = match &self.resource.own_transform {
            Some(own) => vec![own],
            None => scope::for_context(&offered, &self.resource.context),
        };
        let asked = self.condition.map(|it| it.path.as_str());
        match scope::narrowed(&candidates, self.root(), asked, self.known()) {
            Some(files) => session.load_too(files)?,
            None => session.load_only(&candidates)?,
        }
        if self.pass == Pass::Save && self.changes_settings() {
            session.load_after(self.known())?;
        }
        let tool = &mut session.tool;
        let faults = fault::all(tool)?;
        if let Some(condition) = self.condition {
            self.require_loaded(&faults, &condition.path)?;
            if !self.holds(tool, condition)? {
                return Ok(false);
            }
        }
        if self.pass == Pass::Trial && self.resource.is_forced {
            return Ok(true);
        }
        for change in self.changes.clone()? {
            self.make(tool, change, &candidates, &faults)?;
        }
        self.save(tool, &faults)
    }

    fn root(&self) -> &str {
        &self.resource.options.root
    }

    /// A file that failed to load is simply not in the tree, where it would pass for an empty one.
    fn require_loaded(&self, faults: &[Fault], path: &str) -> Result<()> {
        for fault in faults {
            let said = fmt::from_fn(|f| f.write_str(&fault.describe(self.root(), true)));
            match &fault.file {
                None => fail!("Augeas could not load the lens: {said}"),
                Some(file) if scope::leads_into(path, file) => {
                    fail!("Augeas could not load {said}; the file is left as it is")
                }
                Some(file) if scope::may_lead_into(path, file) => {
                    self.warn(format!("Augeas could not load {said}; that file is left out"))
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn holds(&self, tool: &mut Augtool, condition: &Condition) -> Result<bool> {
        let mut found = tool.find(&condition.path)?;
        if let Ok(nodes @ [_, _, ..]) = found.as_deref()
            && condition.wants_one_node()
        {
            found = Err(error!("There are {} nodes matching the path", nodes.len()));
        }
        match found.map_err(|cause| self.refusal("onlyif", &condition.path, &cause)) {
            Ok(nodes) => condition.holds(&nodes),
            Err(refusal) if condition.wants_one_node() => {
                self.warn(format!("{refusal}; its value is taken to be empty"));
                condition.holds(&[])
            }
            Err(refusal) => Err(refusal),
        }
    }

    fn make(
        &self,
        tool: &mut Augtool,
        change: &Change,
        candidates: &[&Transform],
        faults: &[Fault],
    ) -> Result<()> {
        let shown = if self.is_sensitive("changes") { "[redacted]" } else { &change.text };
        for path in change.paths() {
            self.require_loaded(faults, path)?;
            if scope::is_astray(candidates, path) && !self.changes_settings() {
                self.warn(format!(
                    "'{shown}' is about no loaded file; check context, or give incl and lens"
                ));
            }
        }
        // As from an empty variable.
        if matches!(change.action, Action::Remove { is_bare: true })
            && !scope::is_within_a_file(self.root(), &change.path)
        {
            fail!("missing path argument 1 for rm, which would remove the context's whole file");
        }
        if change.has_surplus {
            self.warn(format!("The end of '{shown}' is ignored; quote a value that has spaces"));
        }
        match change.make(tool)?.map_err(|cause| self.refusal("changes", &change.text, &cause)) {
            Err(refusal) if change.may_be_refused() => {
                self.warn(format!("{refusal}; it is skipped"))
            }
            made => made?,
        }
        Ok(())
    }

    fn save(&self, tool: &mut Augtool, load_faults: &[Fault]) -> Result<bool> {
        let mode = if self.pass == Pass::Trial { "noop" } else { "overwrite" };
        tool.run(vec![Line::new("set /augeas/save").text(mode)])?;
        if let Err(refusal) = tool.try_to(Line::new("save"))? {
            let may_quote = self.resource.shows_diff && !self.is_sensitive("changes");
            let mut faults = fault::all(tool)?;
            faults.retain(|fault| !load_faults.contains(fault));
            let said = Vec::from_iter(faults.iter().map(|it| it.describe(self.root(), may_quote)));
            fail!(
                "Save failed: {}",
                if said.is_empty() { refusal.to_string() } else { said.join("; ") }
            );
        }
        let saved = tool.print("/augeas/events/saved")?;
        if self.pass == Pass::Trial && self.cx.host.settings.show_diff && self.resource.shows_diff {
            for file in &saved {
                if self.is_sensitive("changes") {
                    self.tell("[diff redacted]");
                    continue;
                }
                match diff::of(tool, self.root(), file) {
                    Ok(lines) => self.tell(&format!("\n{lines}")),
                    Err(cause) if cause.kind() == ErrorKind::Stopped => return Err(cause),
                    Err(cause) => self.warn(format!("Could not show the diff: {cause}")),
                }
            }
        }
        Ok(!saved.is_empty())
    }

    /// In the module the provider logs a diff, so reports have it under this source.
    fn tell(&self, message: &str) {
        let source = format!("{}(provider=augeas)", self.cx.declaration.reference);
        log::write(self.cx.level, || Some((source, Default::default())), message);
    }

    fn is_sensitive(&self, parameter: &str) -> bool {
        [parameter, "context"].iter().any(|name| self.cx.declaration.is_sensitive(name))
    }

    /// Augeas's words quote the command too.
    fn refusal(&self, parameter: &str, text: &str, cause: &Error) -> Error {
        if self.is_sensitive(parameter) {
            error!("Error sending command [redacted] of {parameter}")
        } else {
            error!("Error sending command '{text}' of {parameter}: {cause}")
        }
    }

    /// The save repeats the trial, and would repeat its warnings.
    fn warn(&self, message: String) {
        if self.pass == Pass::Trial || self.resource.is_forced {
            self.cx.log(Level::Warning, message);
        }
    }
}
