//! Which resources this run is for, by tags and schedules.

use super::item::Body;
use super::plan::Plan;
use crate::base::error::{Result, fail};
use crate::base::time::Timestamp;
use crate::resource::Declaration;
use crate::state::Checked;

impl Plan<'_> {
    pub(super) fn is_tagged_in(&self, declaration: &Declaration) -> bool {
        let has_tag = |tag: &String| {
            tag == declaration.type_name || declaration.origin.tags.contains(&tag.as_str())
        };
        if self.rules.skip_tags.iter().any(has_tag) {
            return false;
        }
        self.rules.tags.is_empty() || self.rules.tags.iter().any(has_tag)
    }

    /// Whether its schedule, if it has one, lets it be applied now.
    pub(super) fn is_due(&self, declaration: &Declaration, checked: &Checked) -> bool {
        let Some(name) = schedule_name(declaration) else { return true };
        let Some(schedule) = self.catalog.find("schedule", name) else { return true };
        // The schedule's own body is gone once it has had its turn.
        let Ok(Body::Ready(schedule)) = Body::parse(&self.catalog, schedule) else {
            return self.rules.ignores_schedules;
        };
        let now = Timestamp::now();
        // One with only a range or weekdays does not care when the last check was.
        if !schedule.permits(now, now) {
            checked.note_schedule(&declaration.reference);
        }
        let last_checked = checked.last_checked(&declaration.reference).unwrap_or_default();
        self.rules.ignores_schedules || schedule.permits(last_checked, now)
    }

    pub(super) fn refuse_unknown_schedules(&self) -> Result<()> {
        for declaration in self.catalog.all() {
            if let Some(name) = schedule_name(declaration)
                && !self.rules.ignores_schedules
                && self.catalog.find("schedule", name).is_none()
            {
                let location = declaration.location();
                fail!("Could not find schedule {name} for {}{location}", declaration.reference);
            }
        }
        Ok(())
    }
}

/// The compiler has already handed a container's schedule down to its members.
fn schedule_name(declaration: &Declaration) -> Option<&str> {
    declaration.get("schedule").as_str().filter(|_| !declaration.is_container)
}
