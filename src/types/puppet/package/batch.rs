//! Which packages may share one call of their tool, under `batch_packages`.

use super::database::Found;
use super::job::Job;
use super::provider::Provider;
use super::spec::{Ensure, Spec};
use super::version::Range;
use crate::base::error::Result;
use crate::resource::BatchPart;

/// What one package adds to a command that installs several.
pub struct Order {
    /// Packages share a command only if these are the same.
    pub flags: &'static [&'static str],
    pub target: String,
}

pub fn part(job: &Job, provider: &Provider, found: &Found) -> Result<BatchPart> {
    let spec = job.spec;
    provider.check_ensure(job.cx.declaration, spec)?;
    if spec.mark.is_some() || provider.tool.is_unfinished(job, found)? {
        return Ok(BatchPart::Alone);
    }
    if found.is_installed() {
        // With any other wish, it matters whether its turn comes before the batch's changes.
        let is_idle = spec.ensure == Ensure::Present && !spec.reinstalls_on_refresh;
        return Ok(if is_idle { BatchPart::Idle } else { BatchPart::Alone });
    }
    let order = provider.tool.order(spec).filter(|_| is_plain_install(spec) && !found.is_held);
    let Some(Order { flags, target }) = order else { return Ok(BatchPart::Alone) };
    let options =
        (&spec.install_options, &spec.environment, spec.replaces_config_files, spec.allows_cdrom);
    Ok(BatchPart::Member { kind: format!("{} {flags:?} {options:?}", provider.name), item: target })
}

/// Whether it takes no step of its own before the command, and has nothing to hide from it.
fn is_plain_install(spec: &Spec) -> bool {
    let is_range = spec.ensure.version().and_then(Range::parse).is_some();
    !(spec.ensure.is_removal() || is_range || spec.sensitive)
        && spec.alternatives.is_empty()
        && spec.source.is_none()
        && spec.response_file.is_none()
}
