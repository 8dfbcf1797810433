//! The settings that shape a transaction.

use crate::settings::Settings;

/// How to apply a catalog. The default applies all of it, whatever the settings say, as the agent's
/// own housekeeping must.
#[derive(Default)]
pub struct Rules {
    pub noop: bool,
    /// These two are in lower case, as a resource's tags are.
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub ignores_schedules: bool,
    pub evaltrace: bool,
    /// A resource that is not in this catalog is no longer managed.
    pub is_whole_catalog: bool,
    /// For a repair: the plan does no work for resources that it may never apply.
    pub is_partial: bool,
    /// Even such a plan resolves every Deferred value first, since one of them hides a path.
    pub resolves_all: bool,
    /// A stop need not wait for the current resource.
    pub is_housekeeping: bool,
    /// For `check`: no resource can opt out of noop, and none is skipped for another's failure.
    pub only_looks: bool,
}

impl Rules {
    pub fn from_settings(settings: &Settings) -> Self {
        let lowered = |tags: &[String]| tags.iter().map(|tag| tag.to_lowercase()).collect();
        Self {
            noop: settings.noop,
            tags: lowered(&settings.tags),
            skip_tags: lowered(&settings.skip_tags),
            ignores_schedules: settings.ignoreschedules,
            evaltrace: settings.evaltrace,
            ..Self::default()
        }
    }
}
