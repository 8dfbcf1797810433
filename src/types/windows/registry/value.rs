//! `registry_value`: one value in a key.
//!
//! Its type and its data are written together, whichever of them differs.

use super::{PROVIDERS, ensure, path, presence, require_key_above};
use crate::base::error::{Doing, Result, fail};
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::sys::registry::{Data, Key};
use crate::types::shared::releases;
use crate::value::Value;

pub static VALUE: Type = Type {
    module: releases::REGISTRY,
    doc: "A value in a key that exists. It comes after the nearest key \
          above it that the catalog has.",
    attributes: &[
        Attribute::parameter(
            "path",
            "The key, a backslash and the name; by default, the title. The default value's name \
             is empty. Two backslashes come before a name that has one of its own.",
        ),
        Attribute::property("ensure", "present (the default) or absent."),
        Attribute::property("type", "string (the default), expand, array, dword, qword or binary."),
        Attribute::property(
            "data",
            "A string, an array of strings, a number, or for binary, pairs of hex digits.",
        ),
    ],
    providers: PROVIDERS,
    identity: |declaration| {
        path::value(&declaration.namevar("path"))
            .ok()
            .map(|(key, name)| path::of_value(&key, name).to_lowercase())
    },
    ..Type::new("registry_value", parse)
};

struct RegistryValue {
    key: Key,
    name: String,
    /// `None` if it is to be absent.
    wanted: Option<Data>,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let text = declaration.namevar("path");
    let (key, name) = path::value(&text).map_err(|why| declaration.invalid("path", why))?;
    let is_wanted = ensure(declaration)?.unwrap_or(true);
    let wanted = if is_wanted { Some(wanted_data(declaration)?) } else { None };
    Ok(Box::new(RegistryValue { key, name: name.into(), wanted }))
}

fn wanted_data(declaration: &Declaration) -> Result<Data> {
    let text = || declaration.text("data").map(Option::unwrap_or_default);
    let invalid = |what: &str| declaration.invalid("data", format_args!("The data must be {what}"));
    // A negative number is stored as its two's complement.
    let number = |bits: u32, what: &str| -> Result<i128> {
        if !declaration.has("data") {
            fail!("No value supplied for required property 'data'");
        }
        integer(&text()?)
            .filter(|number| number.unsigned_abs() >> bits == 0)
            .ok_or_else(|| invalid(what))
    };
    match declaration.text("type")?.as_deref().unwrap_or("string") {
        "string" => text().map(Data::String),
        "expand" => text().map(Data::Expand),
        "array" => match declaration.list("data")? {
            texts if texts.iter().any(String::is_empty) => {
                Err(invalid("strings that are not empty"))
            }
            texts => Ok(Data::Array(texts)),
        },
        "dword" => Ok(Data::Dword(number(32, "a valid DWORD")? as u32)),
        "qword" => Ok(Data::Qword(number(64, "a valid QWORD")? as u64)),
        "binary" => bytes(&text()?)
            .map(Data::Binary)
            .ok_or_else(|| invalid("a hex string such as '00 01 ff'")),
        _ => {
            Err(declaration
                .invalid("type", "it must be string, expand, array, dword, qword or binary"))
        }
    }
}

/// As Ruby's `Integer()` reads it.
fn integer(text: &str) -> Option<i128> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let digits = text.trim_start_matches(['-', '+']);
    let prefixed =
        [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)].into_iter().find_map(|(prefix, radix)| {
            Some((digits.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, radix))
        });
    let (digits, radix) = prefixed.unwrap_or((digits, 10));
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude })
}

fn bytes(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u32> = text
        .split_whitespace()
        .flat_map(str::chars)
        .map(|c| c.to_digit(16))
        .collect::<Option<_>>()?;
    if digits.len() != 1 && !digits.len().is_multiple_of(2) {
        return None;
    }
    let byte = |pair: &[u32]| pair.iter().fold(0, |byte, digit| byte << 4 | *digit as u8);
    Some(digits.chunks(2).map(byte).collect())
}

/// The properties `type` and `data`.
fn properties(data: Option<&Data>) -> [Value; 2] {
    let (kind, items) = match data {
        None => return [Value::Undef, Value::Undef],
        Some(Data::String(text)) => ("string", vec![text.into()]),
        Some(Data::Expand(text)) => ("expand", vec![text.into()]),
        Some(Data::Array(texts)) => ("array", texts.iter().map(Into::into).collect()),
        Some(Data::Dword(number)) => ("dword", vec![(*number).into()]),
        Some(Data::Qword(number)) => match i64::try_from(*number) {
            Ok(number) => ("qword", vec![Value::Int(number)]),
            Err(_) => ("qword", vec![number.to_string().into()]),
        },
        Some(Data::Binary(bytes)) => (
            "binary",
            vec![
                bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ").into(),
            ],
        ),
        Some(Data::Other) => ("none", Vec::new()),
    };
    [Value::symbol(kind), Value::Array(items)]
}

impl Resource for RegistryValue {
    fn relations(&self, catalog: &Catalog) -> Vec<Relation> {
        require_key_above(catalog, &path::of_value(&self.key, ""))
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("registry"))
    }

    fn observe(&mut self, _: &Context) -> Result<Vec<Property>> {
        let found = self.key.get(&self.name);
        let found =
            found.doing(|| format!("Could not read {}", path::of_value(&self.key, &self.name)))?;
        let ([kind, data], [wanted_kind, wanted_data]) =
            (properties(found.as_ref()), properties(self.wanted.as_ref()));
        Ok(vec![
            Property::new("ensure", presence(found.is_some()), presence(self.wanted.is_some())),
            Property::new("type", kind, wanted_kind),
            Property::new("data", data, wanted_data),
        ])
    }

    fn sync(&mut self, _: &Context, _: &Property) -> Result<()> {
        let path = path::of_value(&self.key, &self.name);
        match &self.wanted {
            Some(data) => {
                self.key.set(&self.name, data).doing(|| format!("Could not write {path}"))
            }
            None => self.key.unset(&self.name).doing(|| format!("Could not remove {path}")),
        }
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        let joined = |value: &Value| {
            value.items().iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
        };
        if property.name != "data" {
            return None;
        }
        Some(format!("data changed '{}' to '{}'", joined(&property.is), joined(&property.should)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn data_is_read_as_its_type_says() {
        let read = |kind: &str, data: Value| {
            wanted_data(
                &Declaration::new("registry_value", "v").with("type", kind).with("data", data),
            )
            .ok()
        };
        assert_eq!(read("dword", "0x1F".into()), Some(Data::Dword(31)));
        assert_eq!(read("dword", Value::Int(-1)), Some(Data::Dword(u32::MAX)));
        assert_eq!(read("qword", "18446744073709551615".into()), Some(Data::Qword(u64::MAX)));
        assert_eq!(read("binary", "DEad 01".into()), Some(Data::Binary(vec![0xde, 0xad, 1])));
        assert_eq!(read("binary", Value::Int(7)), Some(Data::Binary(vec![7])));
        assert_eq!(read("string", Value::Undef), Some(Data::String(String::new())));
        for (kind, data) in [
            ("dword", "4294967296"),
            ("dword", "08"),
            ("binary", "abc"),
            ("array", ""),
            ("link", "a"),
        ] {
            assert_eq!(read(kind, data.into()), None, "{kind} {data}");
        }
    }
}
