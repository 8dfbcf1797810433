//! Facter's `force-dot-resolution`: the site's fact `a.b` becomes the member `b` of the hash `a`.

use crate::log;
use crate::value::Value;

/// Well within what JSON's readers take.
const DEPTH_LIMIT: usize = 64;

pub fn nest(facts: Value) -> Value {
    let Value::Hash(facts) = facts else { return facts };
    let mut nested = Vec::new();
    // They are sorted, so a hash comes before the facts that go into it.
    for (name, value) in facts {
        let name = name.to_string();
        let path: Vec<&str> = name.split('.').collect();
        if path.len() == 1 {
            nested.push((name.into(), value));
        } else if path.len() > DEPTH_LIMIT || !bury(&mut nested, &path, value) {
            log::warning(format_args!(
                "The fact {name} is left out, since force-dot-resolution finds no hash to put it \
                 in, or it has more than {DEPTH_LIMIT} parts"
            ));
        }
    }
    Value::Hash(nested)
}

/// False if something other than a hash is in the way.
fn bury(entries: &mut Vec<(Value, Value)>, path: &[&str], value: Value) -> bool {
    let Some((&key, below)) = path.split_first() else { return false };
    let at =
        entries.iter().rposition(|(name, _)| name.as_str() == Some(key)).unwrap_or_else(|| {
            entries.push((key.into(), Value::Hash(Vec::new())));
            entries.len() - 1
        });
    match &mut entries[at].1 {
        place if below.is_empty() => *place = value,
        Value::Hash(inner) => return bury(inner, below, value),
        _ => return false,
    }
    true
}
