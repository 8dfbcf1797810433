//! The services that a run stopped in order to start them again, and may have left stopped.
//!
//! All are in one marker, so that a converged run looks once. Its note has a line for each.

use std::rc::Rc;

use crate::base::error::Result;
use crate::log;
use crate::resource::{Cache, Context};
use crate::types::shared::unfinished::Unfinished;

const NOTE: Cache<String> = Cache::named("unfinished restarts");

fn marker<'a>(cx: &Context<'a>) -> Unfinished<'a> {
    Unfinished::of(cx, "restarting", "services")
}

fn note(cx: &Context) -> Result<Rc<String>> {
    cx.host.caches.until_change(&NOTE, "", || Ok(marker(cx).left()?.unwrap_or_default()))
}

fn own_line(cx: &Context) -> String {
    cx.declaration.reference.escape_debug().to_string()
}

pub fn is_unfinished(cx: &Context) -> Result<bool> {
    Ok(note(cx)?.lines().any(|line| line == own_line(cx)))
}

/// A failure only warns, since a full disk may be why the service is being restarted.
pub fn record(cx: &Context, is_begun: bool) {
    let write = || {
        if cx.noop || is_unfinished(cx)? == is_begun {
            return Ok(());
        }
        let (old, own) = (note(cx)?, own_line(cx));
        let others = old.lines().filter(|line| *line != own);
        let lines: Vec<_> = others.chain(is_begun.then_some(&*own)).collect();
        cx.host.caches.host_may_have_changed();
        if lines.is_empty() {
            marker(cx).finish();
            return Ok(());
        }
        marker(cx).begin(&lines.join("\n"))
    };
    write().unwrap_or_else(log::warning);
}
