//! Certificate requests, and `csr_attributes.yaml`.

use std::net::IpAddr;
use std::path::Path;

use yasna::models::{ObjectIdentifier, TaggedDerValue};
use yasna::tags::{TAG_PRINTABLESTRING, TAG_UTF8STRING};
use yasna::{DERWriter, Tag};

use super::x509::members;
use super::{Key, oids};
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::{self, MIB, suggestion};
use crate::settings::Settings;
use crate::sys;
use crate::value::{Value, yaml};

type Der = Vec<u8>;

fn der(write: impl FnOnce(DERWriter)) -> Der {
    yasna::construct_der(write)
}

fn sequence(parts: &[Der]) -> Der {
    der(|out| out.write_sequence(|out| parts.iter().for_each(|part| out.next().write_der(part))))
}

fn set(only: &[u8]) -> Der {
    der(|out| out.write_set_of(|out| out.next().write_der(only)))
}

fn primitive(tag: Tag, content: &[u8]) -> Der {
    der(|out| out.write_tagged_der(&TaggedDerValue::from_tag_and_bytes(tag, content.to_vec())))
}

fn oid(dotted: &str) -> Result<Der> {
    let parts: Option<Vec<u32>> = dotted.split('.').map(|part| part.parse().ok()).collect();
    let Some(parts @ ([0 | 1, 0..40, ..] | [2, _, ..])) = parts.as_deref() else {
        fail!(
            "'{dotted}' is neither an OID nor a known short name{}",
            suggestion(dotted, oids::short_names())
        );
    };
    Ok(der(|out| {
        out.write_oid(&ObjectIdentifier::new(parts.iter().map(|part| u64::from(*part)).collect()))
    }))
}

fn read_yaml(path: &Path) -> Result<Value> {
    let bytes = sys::read_optional(path, MIB)?.unwrap_or_default();
    text::decode(&bytes)
        .and_then(yaml::parse)
        .doing(|| format!("Could not read {}", path.display()))
}

/// Dotted OIDs with their values.
#[derive(Default)]
struct Extras {
    attributes: Vec<(String, String)>,
    extensions: Vec<(String, String)>,
}

impl Extras {
    fn parse(file: &Value, mapping: &Value) -> Result<Self> {
        const SECTIONS: [&str; 2] = ["custom_attributes", "extension_requests"];
        let hash = |value: &Value, what: &str| match value {
            Value::Hash(_) | Value::Undef => Ok(value.entries().to_vec()),
            _ => Err(error!("{what} must be a hash of 'name: value' lines")),
        };
        if let Some((key, _)) =
            hash(file, "the file")?.iter().find(|(key, _)| !SECTIONS.contains(&&*key.to_string()))
        {
            fail!(
                "'{key}' is not {}{}",
                SECTIONS.join(" or "),
                suggestion(&key.to_string(), SECTIONS)
            );
        }
        let pair = |(key, value): &(Value, Value)| {
            let name = key.to_string();
            let mapped = mapping
                .get("oid_mapping")
                .entries()
                .iter()
                .find(|(_, names)| names.get("shortname") == key);
            let dotted = oids::by_short_name(&name)
                .or_else(|| mapped.map(|(oid, _)| oid.to_string()))
                .unwrap_or(name);
            if dotted == oids::ALT_NAMES || dotted == oids::EXTENSION_REQUEST {
                fail!("'{key}' cannot be set here; use the setting dns_alt_names");
            }
            oid(&dotted).map(|_| (dotted, value.to_string()))
        };
        let [attributes, extensions] = SECTIONS
            .map(|name| hash(file.get(name), name)?.iter().map(pair).collect::<Result<_>>());
        Ok(Self { attributes: attributes?, extensions: extensions? })
    }
}

fn alt_names(settings: &Settings) -> Result<Der> {
    let mut names: Vec<_> = settings
        .dns_alt_names
        .iter()
        .chain([&settings.certname.0])
        .map(|name| name.trim_start_matches("DNS:"))
        .collect();
    names.sort();
    names.dedup();
    let encode = |name: &str| match name.strip_prefix("IP:").map(str::parse::<IpAddr>) {
        Some(Ok(IpAddr::V4(address))) => Ok(primitive(Tag::context(7), &address.octets())),
        Some(Ok(IpAddr::V6(address))) => Ok(primitive(Tag::context(7), &address.octets())),
        None if name.bytes().all(|byte| byte.is_ascii_graphic()) => {
            Ok(primitive(Tag::context(2), name.as_bytes()))
        }
        _ => Err(error!("'{name}' in dns_alt_names is not a host name or IP:ADDRESS")),
    };
    Ok(sequence(&names.into_iter().map(encode).collect::<Result<Vec<_>>>()?))
}

/// A request for this node's certificate, as DER.
pub fn create_request(settings: &Settings, key: &Key) -> Result<Der> {
    let (file, mapping) =
        (read_yaml(&settings.csr_attributes)?, read_yaml(&settings.trusted_oid_mapping_file)?);
    let mut extras = Extras::parse(&file, &mapping)
        .doing(|| format!("Could not use {}", settings.csr_attributes.display()))?;
    if !settings.hostcert_renewal_interval.is_zero()
        && extras.attributes.iter().all(|(oid, _)| oid != oids::AUTO_RENEW)
    {
        extras.attributes.push((oids::AUTO_RENEW.into(), "true".into()));
    }

    let extension = |dotted: &str, value: Der| {
        Ok(sequence(&[oid(dotted)?, der(|out| out.write_bytes(&value))]))
    };
    let extensions = extras
        .extensions
        .iter()
        .map(|(dotted, value)| extension(dotted, primitive(TAG_UTF8STRING, value.as_bytes())));
    let names = (!settings.dns_alt_names.is_empty())
        .then(|| extension(oids::ALT_NAMES, alt_names(settings)?));
    let extensions = extensions.chain(names).collect::<Result<Vec<_>>>()?;

    let attribute = |dotted: &str, value: Der| Ok(sequence(&[oid(dotted)?, set(&value)]));
    let string = |text: &str| {
        let is_printable =
            text.chars().all(|c| c.is_ascii_alphanumeric() || " '()+,-./:=?".contains(c));
        primitive(if is_printable { TAG_PRINTABLESTRING } else { TAG_UTF8STRING }, text.as_bytes())
    };
    let attributes =
        extras.attributes.iter().map(|(dotted, value)| attribute(dotted, string(value)));
    let requested =
        (!extensions.is_empty()).then(|| attribute(oids::EXTENSION_REQUEST, sequence(&extensions)));
    let attributes = attributes.chain(requested).collect::<Result<Vec<_>>>()?;

    let name = sequence(&[
        oid(oids::COMMON_NAME)?,
        primitive(TAG_UTF8STRING, settings.certname.0.as_bytes()),
    ]);
    let attributes = der(|out| {
        out.write_tagged_implicit(Tag::context(0), |out| {
            out.write_set_of(|out| attributes.iter().for_each(|it| out.next().write_der(it)))
        });
    });
    let body = sequence(&[
        der(|out| out.write_u8(0)),
        sequence(&[set(&name)]),
        key.public_key.clone(),
        attributes,
    ]);
    let (signature, algorithm) = key.sign(&body)?;
    let is_rsa = algorithm.starts_with("1.2.840.113549.");
    let algorithm: Vec<_> =
        [oid(algorithm)?].into_iter().chain(is_rsa.then(|| der(|out| out.write_null()))).collect();
    Ok(sequence(&[
        body,
        sequence(&algorithm),
        der(|out| out.write_bitvec_bytes(&signature, signature.len() * 8)),
    ]))
}

pub fn request_public_key(request: &[u8]) -> Option<Der> {
    members(members(request)?.first()?)?.into_iter().nth(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str =
        "custom_attributes:\n  1.2.840.113549.1.9.7: secret\nextension_requests:\n  pp_role: web\n";

    fn extras(text: &str) -> Result<Extras> {
        Extras::parse(&yaml::parse(text)?, &Value::Undef)
    }

    #[test]
    fn short_names_become_oids_and_mistakes_are_named() {
        assert_eq!(
            extras(SAMPLE).unwrap().extensions,
            [("1.3.6.1.4.1.34380.1.1.13".to_owned(), "web".to_owned())]
        );
        assert!(
            extras(&SAMPLE.replace("pp_role", "pp_rol"))
                .err()
                .unwrap()
                .to_string()
                .ends_with("did you mean 'pp_role'?")
        );
        assert!(
            extras(&SAMPLE.replace("_requests", "_request"))
                .err()
                .unwrap()
                .to_string()
                .contains("'extension_request' is not")
        );
    }

    #[test]
    fn fuzz_attributes() {
        crate::base::chance::fuzz_text(&[SAMPLE], |text| drop(extras(text)));
    }
}
