//! Rich data: the hashes by which JSON carries Puppet's other types, `{"__ptype": …}`.

use base64::prelude::{BASE64_STANDARD, Engine as _};

use crate::base::error::{Result, fail};
use crate::value::{Deferred, Value};

const TYPE_KEY: &str = "__ptype";
const VALUE_KEY: &str = "__pvalue";

pub(super) fn is_rich(value: &Value) -> bool {
    value.entries().iter().any(|(key, _)| key.as_str() == Some(TYPE_KEY))
}

/// Turns each such hash, at any depth, into the value that it stands for.
pub fn decode(value: &mut Value) -> Result<()> {
    decode_within(value, false)
}

fn decode_within(value: &mut Value, is_argument: bool) -> Result<()> {
    let is_argument = is_argument || value.get(TYPE_KEY).as_str() == Some("Deferred");
    match value {
        Value::Array(items) => {
            items.iter_mut().try_for_each(|item| decode_within(item, is_argument))?
        }
        Value::Hash(entries) => {
            for (_, inner) in entries.iter_mut() {
                decode_within(inner, is_argument)?;
            }
            if let Some(type_name) = take(entries, TYPE_KEY) {
                let type_name = type_name.as_str().unwrap_or_default();
                *value = instance(type_name, std::mem::take(entries), is_argument)?;
            }
        }
        _ => {}
    }
    Ok(())
}

/// A type, which the server sends as an object: `{"__ptype": "Pcore::StringType"}`. One with no
/// parameters is used as its name.
fn data_type(name: &str, fields: Vec<(Value, Value)>) -> Value {
    let is_bare = fields.is_empty();
    let fields = Value::Hash(fields);
    let spelled = match (name, fields.get("title"), fields.get("pattern")) {
        _ if is_bare => name.to_owned(),
        ("Sensitive", ..) => name.to_owned(),
        ("TypeAlias", ..) => fields.get("name").to_string(),
        ("Resource", title @ Value::Text(_), _) => {
            format!("{}[{title:?}]", fields.get("type_name"))
        }
        ("Regexp", _, Value::Text(source)) => return Value::Regexp(source.clone()),
        _ => return Value::hash([(TYPE_KEY, name.into()), (VALUE_KEY, fields)]),
    };
    Value::Symbol(spelled.into())
}

/// Whether this is a type that [`decode`] could not spell.
pub fn is_elaborate_type(value: &Value) -> bool {
    is_rich(value) && matches!(value.get(VALUE_KEY), Value::Hash(_))
}

fn instance(type_name: &str, mut fields: Vec<(Value, Value)>, is_argument: bool) -> Result<Value> {
    if let Some(name) = type_name.strip_prefix("Pcore::").and_then(|it| it.strip_suffix("Type"))
        && is_argument
    {
        return Ok(data_type(name, fields));
    }
    Ok(match (type_name, take(&mut fields, VALUE_KEY)) {
        ("Sensitive", inner) => Value::Sensitive(Box::new(inner.unwrap_or_default())),
        ("Binary", Some(Value::Text(text))) => {
            let packed: String = text.split_whitespace().collect();
            let Ok(bytes) = BASE64_STANDARD.decode(packed) else {
                fail!("has a Binary that is not base64")
            };
            // To a function it matters whether these are bytes or characters.
            if is_argument { Value::Bytes(bytes) } else { Value::from_bytes(bytes) }
        }
        ("Regexp", Some(Value::Text(source))) => Value::Regexp(source),
        // One with keys that are not strings, as a list of each key and then its value.
        ("Hash", Some(Value::Array(flat))) => {
            let mut flat = flat.into_iter();
            let mut entries = Vec::new();
            while let (Some(key), Some(value)) = (flat.next(), flat.next()) {
                entries.push((key, value));
            }
            Value::Hash(entries)
        }
        ("Default", _) => Value::symbol("default"),
        ("Deferred", _) => Value::Deferred(Box::new(Deferred {
            name: take(&mut fields, "name").unwrap_or_default().to_string(),
            arguments: take(&mut fields, "arguments").unwrap_or_default().items().to_vec(),
        })),
        // Timestamps, versions and URIs are all used as their text. A template must not take one
        // for a string, though.
        (_, Some(Value::Text(text))) if is_argument => Value::Symbol(text.into()),
        (_, Some(text)) => text,
        // An object is used as the hash of its attributes.
        (_, None) => Value::compact(fields),
    })
}

/// The other way, so that JSON loses nothing of the value.
pub fn encode(value: &Value) -> Value {
    let rich = |type_name: &str, inner: Value| {
        Value::hash([(TYPE_KEY, type_name.into()), (VALUE_KEY, inner)])
    };
    let is_plain_key = |key: &Value| matches!(key, Value::Text(name) if name != TYPE_KEY);
    match value {
        Value::Array(items) => Value::array(items.iter().map(encode)),
        Value::Hash(entries) if entries.iter().all(|(key, _)| is_plain_key(key)) => {
            Value::hash(entries.iter().map(|(key, inner)| (key.clone(), encode(inner))))
        }
        Value::Hash(entries) => {
            let flat = entries.iter().flat_map(|(key, inner)| [encode(key), encode(inner)]);
            rich("Hash", Value::array(flat))
        }
        Value::Bytes(bytes) => rich("Binary", BASE64_STANDARD.encode(bytes).into()),
        Value::Symbol(name) => rich("Symbol", name.as_ref().into()),
        Value::Regexp(source) => rich("Regexp", source.into()),
        Value::Sensitive(inner) => sensitive(encode(inner)),
        Value::Deferred(call) => Value::hash([
            (TYPE_KEY, "Deferred".into()),
            ("name", (&call.name).into()),
            ("arguments", Value::array(call.arguments.iter().map(encode))),
        ]),
        plain => plain.clone(),
    }
}

/// A Sensitive around a value that is in the notation already.
pub fn sensitive(compiled: Value) -> Value {
    Value::hash([(TYPE_KEY, "Sensitive".into()), (VALUE_KEY, compiled)])
}

/// What is inside, if this is the hash for a value of that type.
pub fn inside<'v>(value: &'v Value, type_name: &str) -> Option<&'v Value> {
    (value.get(TYPE_KEY).as_str() == Some(type_name)).then(|| value.get(VALUE_KEY))
}

fn take(entries: &mut Vec<(Value, Value)>, name: &str) -> Option<Value> {
    let index = entries.iter().position(|(key, _)| key.as_str() == Some(name))?;
    Some(entries.remove(index).1)
}
