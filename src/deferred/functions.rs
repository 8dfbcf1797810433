//! The functions that a Deferred can call. One whose error may quote an argument must be named in
//! [`QUOTING`]. `inline_epp` needs more than its arguments, so it is not among them.

use std::cmp::Ordering;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::convert::new;
use super::limits::{Deadline, ITEM_SIZE, check_size};
use super::regsubst::regsubst;
use super::sameness::hash_of;
use super::serialize::{to_json, to_json_pretty, to_yaml};
use super::spelling::as_ruby;
use super::sprintf::sprintf;
use super::{collections, scalars};
use crate::base::digest::Algorithm;
use crate::base::error::{Error, Result, error, fail};
use crate::base::text::{self, MIB};
use crate::sys;
use crate::value::Value;

pub type Function = fn(&[Value]) -> Result<Value>;

pub const QUOTING: [&str; 6] = ["binary_file", "file", "match", "regsubst", "split", "sprintf"];

const FILE_LIMIT: u64 = 64 * MIB;
const BLANKS: [char; 7] = [' ', '\t', '\n', '\x0b', '\x0c', '\r', '\0'];

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", scalars::abs),
    ("any2array", collections::any2array),
    ("apache::bool2httpd", scalars::bool2httpd),
    ("base64", base64),
    ("binary_file", |given| file(given).map(Value::Bytes)),
    ("bool2num", |given| Ok(Value::Int(scalars::str2bool(given)?.into()))),
    ("bool2str", scalars::bool2str),
    ("capitalize", |given| each_text(given, text::capitalize)),
    ("ceiling", |given| scalars::whole(given, f64::ceil)),
    ("chomp", |given| {
        each_text(given, |it| {
            it.strip_suffix("\r\n").or(it.strip_suffix(['\n', '\r'])).unwrap_or(it).into()
        })
    }),
    ("chop", |given| {
        each_text(given, |it| {
            it.strip_suffix("\r\n").or(it.strip_suffix(|_| true)).unwrap_or(it).into()
        })
    }),
    ("compare", scalars::compare),
    ("concat", collections::concat),
    ("delete", collections::delete),
    ("delete_undef_values", collections::delete_undef_values),
    ("difference", collections::difference),
    ("dig", |given| match given {
        [value @ (Value::Array(_) | Value::Hash(_) | Value::Undef), keys @ ..] => dig(value, keys),
        _ => Err(expected("a collection")),
    }),
    ("downcase", |given| each_text(given, lower_case)),
    ("empty", empty),
    ("file", |given| file(given).map(Value::from_bytes)),
    ("find_file", |given| {
        Ok(paths(given)?.into_iter().find(|path| Path::new(path).exists()).into())
    }),
    ("flatten", |given| Ok(Value::array(given.iter().flat_map(leaves).cloned()))),
    ("floor", |given| scalars::whole(given, f64::floor)),
    ("get", collections::get),
    ("index", collections::index),
    ("intersection", collections::intersection),
    ("join", join),
    ("join_keys_to_values", collections::join_keys_to_values),
    ("keys", |given| Ok(Value::array(hash(given)?.iter().map(|(key, _)| key.clone())))),
    ("length", |given| length(given).map(Into::into)),
    ("lstrip", |given| each_text(given, |it| it.trim_start_matches(BLANKS).into())),
    ("match", scalars::match_groups),
    ("max", |given| scalars::extreme(given, Ordering::Greater)),
    ("md5", |given| digest(given, Algorithm::Md5)),
    ("member", collections::member),
    ("merge", collections::merge),
    ("min", |given| scalars::extreme(given, Ordering::Less)),
    ("new", new),
    ("pick", collections::pick),
    ("pick_default", collections::pick_default),
    ("prefix", collections::prefix),
    ("range", collections::range),
    ("regsubst", regsubst),
    ("reverse", collections::reverse),
    ("round", |given| scalars::whole(given, |it| (it + 0.5_f64.copysign(it)).trunc())),
    ("rstrip", |given| each_text(given, |it| it.trim_end_matches(BLANKS).into())),
    ("sha1", |given| digest(given, Algorithm::Sha1)),
    ("sha256", |given| digest(given, Algorithm::Sha256)),
    ("shell_escape", scalars::shell_escape),
    ("size", |given| length(given).map(Into::into)),
    ("slice", collections::slice),
    ("sort", collections::sort),
    ("split", split),
    ("sprintf", sprintf),
    ("stdlib::end_with", |given| scalars::has_end(given, |text, end| text.ends_with(end))),
    ("stdlib::merge", collections::merge),
    ("stdlib::shell_escape", scalars::shell_escape),
    ("stdlib::start_with", |given| scalars::has_end(given, |text, end| text.starts_with(end))),
    ("stdlib::to_json", to_json),
    ("stdlib::to_json_pretty", to_json_pretty),
    ("stdlib::to_yaml", to_yaml),
    ("str2bool", |given| scalars::str2bool(given).map(Value::Bool)),
    ("strip", |given| each_text(given, |it| it.trim_matches(BLANKS).into())),
    ("suffix", collections::suffix),
    ("to_json", to_json),
    ("to_json_pretty", to_json_pretty),
    ("to_yaml", to_yaml),
    ("union", collections::union),
    ("unique", collections::unique),
    ("unwrap", |given| {
        only(given).map(|value| {
            if let Value::Sensitive(inner) = value { (**inner).clone() } else { value.clone() }
        })
    }),
    ("upcase", |given| each_text(given, str::to_uppercase)),
    ("values", |given| Ok(Value::array(hash(given)?.iter().map(|(_, value)| value.clone())))),
    ("versioncmp", scalars::versioncmp),
    ("zip", collections::zip),
];

pub fn find(name: &str) -> Option<Function> {
    FUNCTIONS.iter().find(|(known, _)| *known == name).map(|(_, function)| *function)
}

fn expected(what: &str) -> Error {
    error!("it expects {what}")
}

/// For arguments that Ruby's function may take, and ours does not.
pub fn other_arguments() -> Error {
    Error::unsupported("arguments of this kind")
}

/// Ruby's `downcase`, which has no final sigma.
pub fn lower_case(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}

fn only(given: &[Value]) -> Result<&Value> {
    if let [value] = given { Ok(value) } else { Err(expected("one argument")) }
}

fn hash(given: &[Value]) -> Result<&[(Value, Value)]> {
    if let Value::Hash(entries) = only(given)? { Ok(entries) } else { Err(expected("a hash")) }
}

fn each_text(given: &[Value], change: fn(&str) -> String) -> Result<Value> {
    let again = |value: &Value| each_text(std::slice::from_ref(value), change);
    match only(given)? {
        Value::Text(text) => Ok(change(text).into()),
        Value::Array(items) => items.iter().map(again).collect::<Result<_>>().map(Value::Array),
        Value::Hash(entries) => entries
            .iter()
            .map(|(key, value)| Ok((again(key)?, again(value)?)))
            .collect::<Result<_>>()
            .map(hash_of),
        number @ (Value::Int(_) | Value::Float(_)) => Ok(number.clone()),
        _ => Err(expected("a string, a number or a collection of them")),
    }
}

pub fn dig(value: &Value, keys: &[Value]) -> Result<Value> {
    let mut found = value;
    for key in keys {
        let inner = match (found, key) {
            (Value::Undef, _) | (_, Value::Undef) => None,
            (Value::Array(items), Value::Int(at)) => {
                let at = if *at < 0 { at + items.len() as i64 } else { *at };
                usize::try_from(at).ok().and_then(|at| items.get(at))
            }
            (Value::Array(_), _) => fail!("the given data requires an Integer index"),
            (Value::Hash(entries), _) => {
                entries.iter().find(|(known, _)| known == key).map(|(_, value)| value)
            }
            _ => fail!("the given data does not contain a Collection where a key leads"),
        };
        found = inner.unwrap_or(&Value::Undef);
    }
    Ok(found.clone())
}

fn empty(given: &[Value]) -> Result<Value> {
    Ok(Value::Bool(match only(given)? {
        Value::Undef => true,
        Value::Int(_) | Value::Float(_) => false,
        Value::Sensitive(inner) => inner.as_bytes().ok_or_else(|| expected("a string"))?.is_empty(),
        _ => length(given)? == 0,
    }))
}

/// What nested arrays hold, undef too.
fn leaves(value: &Value) -> Vec<&Value> {
    if let Value::Array(items) = value {
        items.iter().flat_map(leaves).collect()
    } else {
        vec![value]
    }
}

fn length(given: &[Value]) -> Result<usize> {
    match only(given)? {
        Value::Text(text) => Ok(text.chars().count()),
        Value::Bytes(bytes) => Ok(bytes.len()),
        Value::Array(items) => Ok(items.len()),
        Value::Hash(entries) => Ok(entries.len()),
        _ => Err(expected("a string or a collection")),
    }
}

fn join(given: &[Value]) -> Result<Value> {
    let (list, separator) = match given {
        [list @ Value::Array(_)] => (list, ""),
        [list @ Value::Array(_), Value::Text(separator)] => (list, separator.as_str()),
        _ => return Err(expected("an array, and perhaps a separator")),
    };
    let leaves = leaves(list);
    check_size(leaves.len().saturating_mul(separator.len()))?;
    Ok(Value::from_bytes(
        leaves.into_iter().map(as_ruby).collect::<Result<Vec<_>>>()?.join(separator.as_bytes()),
    ))
}

fn split(given: &[Value]) -> Result<Value> {
    if let [Value::Sensitive(text), pattern] = given {
        return Ok(Value::Sensitive(Box::new(split(&[(**text).clone(), pattern.clone()])?)));
    }
    let [Value::Text(text), Value::Text(source) | Value::Regexp(source)] = given else {
        return Err(expected("a string and a pattern"));
    };
    let pattern = crate::base::pattern::Pattern::new(source)?;
    let (mut parts, mut start, mut from) = (Vec::new(), 0, 0);
    let deadline = Deadline::default();
    while let Some(captures) = if from < text.len() { pattern.captures(text, from)? } else { None }
    {
        deadline.check()?;
        let Some(found) = captures.get(0) else { break };
        if found.end() > start {
            parts.push(&text[start..found.start().max(start)]);
            parts.extend(captures.iter().skip(1).flatten().map(|group| group.as_str()));
            check_size(parts.len() * ITEM_SIZE)?;
            start = found.end();
            from = start;
        } else {
            from += text[from..].chars().next().map_or(1, char::len_utf8);
        }
    }
    parts.push(&text[start..]);
    while parts.pop_if(|part| part.is_empty()).is_some() {}
    Ok(Value::array(parts))
}

fn paths(given: &[Value]) -> Result<Vec<&str>> {
    let paths = given.iter().flat_map(leaves).map(Value::as_str);
    let paths: Vec<_> = paths.collect::<Option<_>>().ok_or_else(|| expected("paths"))?;
    if paths.iter().any(|path| !Path::new(path).is_absolute()) {
        return Err(Error::unsupported("a module's file here, only absolute paths"));
    }
    Ok(paths)
}

fn file(given: &[Value]) -> Result<Vec<u8>> {
    let paths = paths(given)?;
    let content =
        paths.iter().find_map(|path| sys::read_optional(Path::new(path), FILE_LIMIT).transpose());
    content.unwrap_or_else(|| fail!("Could not find any files from {}", paths.join(", ")))
}

fn digest(given: &[Value], algorithm: Algorithm) -> Result<Value> {
    Ok(algorithm.of(only(given)?.as_bytes().ok_or_else(|| expected("a string"))?).into())
}

/// stdlib's function.
fn base64(given: &[Value]) -> Result<Value> {
    let word = |at: usize| given.get(at).and_then(Value::as_str);
    let bytes = given
        .get(1)
        .and_then(Value::as_bytes)
        .ok_or_else(|| expected("'encode' or 'decode', and a string"))?;
    let encoded = BASE64_STANDARD.encode(bytes);
    match (word(0), word(2).unwrap_or("default")) {
        (Some("encode"), "strict") => Ok(encoded.into()),
        (Some("encode"), "urlsafe") => Ok(encoded.replace('+', "-").replace('/', "_").into()),
        (Some("encode"), "default") => Ok(Value::from_bytes(
            encoded.as_bytes().chunks(60).flat_map(|line| [line, b"\n"].concat()).collect(),
        )),
        (Some("decode"), method @ ("default" | "strict" | "urlsafe")) => {
            let mut packed: String = String::from_utf8_lossy(bytes).split_whitespace().collect();
            if method != "strict" {
                packed += &"=".repeat(packed.len().next_multiple_of(4) - packed.len());
            }
            BASE64_STANDARD
                .decode(packed.replace('-', "+").replace('_', "/"))
                .map(Value::from_bytes)
                .map_err(|_| expected("valid base64"))
        }
        _ => Err(expected(
            "'encode' or 'decode', a string, and perhaps 'default', 'strict' or 'urlsafe'",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(name: &str, arguments: &str) -> String {
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        find(name).unwrap()(arguments.items())
            .map_or_else(|error| error.to_string(), |value| value.inspect())
    }

    #[test]
    fn functions_give_what_puppet_gives() {
        for (name, arguments, expected) in [
            ("join", r#"[["a", [1, null]], "-"]"#, "'a-1-'"),
            ("upcase", r#"[["é", 1]]"#, "['É', 1]"),
            ("chomp", r#"["a\r\n"]"#, "'a'"),
            ("split", r#"[",a,b,,", ","]"#, "['', 'a', 'b']"),
            ("split", r#"["aé", ""]"#, "['a', 'é']"),
            ("regsubst", r#"["aé", "x*", "-", "G"]"#, "'-a-é-'"),
            ("regsubst", r#"[["Ab", "aab"], "(a)", "\\1\\&", "I"]"#, "['AAb', 'aaab']"),
            ("dig", r#"[{"a": [1, 2]}, "a", -1]"#, "2"),
            ("base64", r#"["encode", "a", "strict"]"#, "'YQ=='"),
            (
                "sprintf",
                r#"["%05d|%-4s|%+.2f|%#x|%3.2s|%%|%e", -42, "é", 1.005, 255, "abc", 1500]"#,
                "'-0042|é   |+1.00|0xff| ab|%|1.500000e+03'",
            ),
            ("sprintf", r#"["%2$s %1$o", 8, "a"]"#, "'a 10'"),
            ("sprintf", r#"["%<n>03d %{s}", {"n": 7, "s": "x"}]"#, "'007 x'"),
            ("sprintf", r#"["%s %s", 1]"#, "too few arguments for the format"),
            (
                "file",
                r#"["mod/x"]"#,
                "poppet does not support a module's file here, only absolute paths",
            ),
        ] {
            assert_eq!(call(name, arguments), expected, "{name}{arguments}");
        }
    }

    /// Puppet 7 refuses this, so no parity case has it.
    #[test]
    fn the_parts_of_a_secret_are_secret() {
        let secret = |value: Value| Value::Sensitive(Box::new(value));
        let parts = split(&[secret("a:b".into()), ":".into()]).unwrap();
        assert!(parts == secret(Value::array(["a", "b"])));
    }

    #[test]
    fn fuzz_sprintf() {
        let call = |format: &str| {
            drop(sprintf(&[format.into(), Value::Int(i64::MIN), Value::Float(1e300), "é".into()]))
        };
        crate::base::chance::fuzz_text(&["%-05d %+.3e %3.1s %2$f %<a>x %{b} %%"], call);
    }
}
