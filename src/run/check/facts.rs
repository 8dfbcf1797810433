//! The two agents' facts: which change by themselves, and which differ.

use std::mem::discriminant;

use super::findings::FactDifference;
use crate::base::secrets::REDACTED;
use crate::log;
use crate::value::Value;

/// Core facts that change by themselves, though maybe not between two readings.
const VOLATILE: [&str; 11] = [
    "load_averages",
    "memoryfree",
    "memoryfree_mb",
    "processors.speed",
    "swapfree",
    "swapfree_mb",
    "system_uptime",
    "uptime",
    "uptime_days",
    "uptime_hours",
    "uptime_seconds",
];
/// Likewise, under `memory` and `mountpoints`.
const VOLATILE_AMOUNTS: [&str; 5] =
    ["available", "available_bytes", "capacity", "used", "used_bytes"];
/// They are meant to differ, and so are named only where they change the catalog.
const ABOUT_THE_AGENT: [&str; 3] = ["clientversion", "facterversion", "puppetversion"];
/// Nothing marks a fact as a secret but its name.
const SECRETIVE: &str = "-script _pw credential customdata key kube-env pass private psk pwd \
    secret token user-data user_data userdata";

/// Gives `ours` the Ruby agent's value wherever a fact changes by itself, and names those facts.
/// Ours must have been gathered between its two readings, so that they show any tick of a clock.
pub(super) fn hold_equal(earlier: &Value, rubys: &Value, ours: &mut Value) -> Vec<String> {
    let mut held = Vec::new();
    hold("", earlier, rubys, ours, &mut held);
    held
}

fn hold(path: &str, earlier: &Value, rubys: &Value, ours: &mut Value, held: &mut Vec<String>) {
    // A fact that poppet lacks, or gives another type, differs whatever its value.
    if discriminant(rubys) != discriminant(ours) {
        return;
    }
    let Value::Hash(entries) = ours else {
        if earlier != rubys || is_volatile(path) {
            *ours = rubys.clone();
            held.push(path.to_owned());
        }
        return;
    };
    entries.retain_mut(|(key, value)| {
        let key = key.to_string();
        hold(&joined(path, &key), earlier.get(&key), rubys.get(&key), value, held);
        let has_just_gone = !earlier.get(&key).is_undef() && rubys.get(&key).is_undef();
        if has_just_gone {
            held.push(joined(path, &key));
        }
        !has_just_gone
    });
    // Such as a mount that came between the readings. A whole fact may have failed only once.
    for (key, value) in rubys.entries().iter().filter(|_| !path.is_empty()) {
        let name = key.to_string();
        if earlier.get(&name).is_undef() && entries.iter().all(|(known, _)| known != key) {
            entries.push((key.clone(), value.clone()));
            held.push(joined(path, &name));
        }
    }
}

fn joined(path: &str, key: &str) -> String {
    if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") }
}

fn is_volatile(path: &str) -> bool {
    let top = path.split('.').next().unwrap_or_default();
    let leaf = path.rsplit('.').next().unwrap_or_default();
    VOLATILE.contains(&path)
        || VOLATILE.contains(&top)
        || (matches!(top, "memory" | "mountpoints") && VOLATILE_AMOUNTS.contains(&leaf))
}

/// The top-level facts that are not exactly alike, the order of a hash included.
pub(super) fn suspects(rubys: &Value, ours: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for (name, _) in rubys.entries().iter().chain(ours.entries()) {
        let name = name.to_string();
        if rubys.get(&name) != ours.get(&name) && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}

/// `ours`, with the Ruby agent's value for each of these top-level facts.
pub(super) fn swap(rubys: &Value, ours: &Value, names: &[&str]) -> Value {
    let mut entries = ours.entries().to_vec();
    entries.retain(|(name, _)| !name.as_str().is_some_and(|name| names.contains(&name)));
    entries.extend(names.iter().map(|&name| (name.into(), rubys.get(name).clone())));
    entries.retain(|(_, value)| !value.is_undef());
    Value::Hash(entries)
}

/// The leaves of the Ruby agent's facts that poppet lacks or gives another value.
pub(super) fn compare(rubys: &Value, ours: &Value) -> Vec<FactDifference> {
    let mut differences = Vec::new();
    compare_below("", rubys, ours, &mut differences);
    differences
}

fn compare_below(path: &str, ruby: &Value, poppet: &Value, found: &mut Vec<FactDifference>) {
    if let (Value::Hash(entries), Value::Hash(_)) = (ruby, poppet) {
        for (key, value) in entries {
            let key = key.to_string();
            compare_below(&joined(path, &key), value, poppet.get(&key), found);
        }
    } else if ruby != poppet && !ABOUT_THE_AGENT.contains(&path) {
        let (ruby, poppet) = (shown(path, ruby), shown(path, poppet));
        found.push(FactDifference { fact: path.to_owned(), ruby, poppet });
    }
}

fn shown(name: &str, value: &Value) -> Value {
    let name = name.to_lowercase();
    match value {
        Value::Undef | Value::Bool(_) => value.clone(),
        _ if SECRETIVE.split(' ').any(|part| name.contains(part)) => REDACTED.into(),
        Value::Array(items) => Value::array(items.iter().map(|item| shown("", item))),
        Value::Hash(entries) => Value::Hash(
            entries.iter().map(|(key, it)| (key.clone(), shown(&key.to_string(), it))).collect(),
        ),
        _ if log::without_secrets(value.to_string()) != value.to_string() => REDACTED.into(),
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(json: &str) -> Value {
        crate::value::from_json(json).unwrap()
    }

    #[test]
    fn only_what_changes_by_itself_is_held() {
        let reading = |clock: u8| {
            facts(&format!(
                r#"{{"clock": {clock}, "lacked": {clock}, "typed": {clock}, "unused_disks": 1,
                    "memory": {{"system": {{"used": "1", "total": "8"}}}}, "puppetversion": "7"}}"#
            ))
        };
        let mut ours = facts(
            r#"{"clock": 2, "typed": "2", "unused_disks": 2, "own": 1, "puppetversion": "8",
                "memory": {"system": {"used": "2", "total": "9"}}}"#,
        );
        assert_eq!(
            hold_equal(&reading(1), &reading(3), &mut ours),
            ["clock", "memory.system.used"]
        );
        let differing: Vec<_> = compare(&reading(3), &ours).into_iter().map(|it| it.fact).collect();
        assert_eq!(differing, ["lacked", "typed", "unused_disks", "memory.system.total"]);
        assert_eq!(
            suspects(&reading(3), &ours),
            ["lacked", "typed", "unused_disks", "memory", "puppetversion", "own"]
        );
    }

    #[test]
    fn a_fact_that_is_named_like_a_secret_is_not_shown() {
        let rubys = facts(r#"{"DB_Password": "a", "db": {"user": "b", "token": ["c"]}}"#);
        let found = compare(&rubys, &facts("{}"));
        assert_eq!(found[0].ruby, REDACTED.into());
        for name in ["gce.instance.attributes.startup-script", "mysql_root_pw", "wg_psk"] {
            assert_eq!(shown(name, &"a".into()), REDACTED.into());
        }
        assert_eq!(shown("os.distro.description", &"a".into()), "a".into());
        assert_eq!(found[1].ruby, facts(r#"{"user": "b", "token": "[redacted]"}"#));
    }
}
