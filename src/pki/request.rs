//! Certificate requests (PKCS #10), and `csr_attributes.yaml`.
//!
//! A mistake in that file is an error, because what a signed certificate lacks cannot be added
//! later. Each function that builds a part of the request returns it as whole DER.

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
        for (key, _) in hash(file, "the file")? {
            let key = key.to_string();
            if !SECTIONS.contains(&key.as_str()) {
                fail!("'{key}' is not {}{}", SECTIONS.join(" or "), suggestion(&key, SECTIONS));
            }
        }
        let [attributes, extensions] = SECTIONS.map(|name| section(file, name, mapping));
        Ok(Self { attributes: attributes?, extensions: extensions? })
    }
}

fn hash<'a>(value: &'a Value, what: &str) -> Result<&'a [(Value, Value)]> {
    match value {
        Value::Hash(_) | Value::Undef => Ok(value.entries()),
        _ => fail!("{what} must be a hash of 'name: value' lines"),
    }
}

fn section(file: &Value, name: &str, mapping: &Value) -> Result<Vec<(String, String)>> {
    let mut entries = Vec::new();
    for (key, value) in hash(file.get(name), name)? {
        let dotted = dotted_oid(key, mapping);
        if dotted == oids::ALT_NAMES || dotted == oids::EXTENSION_REQUEST {
            fail!("'{key}' cannot be set here; use the setting dns_alt_names");
        }
        oid(&dotted)?;
        entries.push((dotted, value.to_string()));
    }
    Ok(entries)
}

/// A key is one of Puppet's short names, one of the site's, or else an OID already.
fn dotted_oid(key: &Value, mapping: &Value) -> String {
    if let Some(dotted) = oids::by_short_name(&key.to_string()) {
        return dotted;
    }
    let site_names = mapping.get("oid_mapping").entries();
    match site_names.iter().find(|(_, names)| names.get("shortname") == key) {
        Some((dotted, _)) => dotted.to_string(),
        None => key.to_string(),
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

    let name = sequence(&[
        oid(oids::COMMON_NAME)?,
        primitive(TAG_UTF8STRING, settings.certname.0.as_bytes()),
    ]);
    let version = der(|out| out.write_u8(0));
    let subject = sequence(&[set(&name)]);
    let body =
        sequence(&[version, subject, key.public_key.clone(), attributes(settings, &extras)?]);

    let (signature, dotted) = key.sign(&body)?;
    let mut algorithm = vec![oid(dotted)?];
    // RSA's algorithms take a null parameter, and ECDSA's take none.
    if dotted.starts_with("1.2.840.113549.") {
        algorithm.push(der(|out| out.write_null()));
    }
    let signature = der(|out| out.write_bitvec_bytes(&signature, signature.len() * 8));
    Ok(sequence(&[body, sequence(&algorithm), signature]))
}

/// The requested extensions travel together, as one more attribute.
fn attributes(settings: &Settings, extras: &Extras) -> Result<Der> {
    let mut extensions = Vec::new();
    for (dotted, value) in &extras.extensions {
        extensions.push(extension(dotted, &primitive(TAG_UTF8STRING, value.as_bytes()))?);
    }
    if !settings.dns_alt_names.is_empty() {
        extensions.push(extension(oids::ALT_NAMES, &alt_names(settings)?)?);
    }

    let mut attributes = Vec::new();
    for (dotted, value) in &extras.attributes {
        attributes.push(attribute(dotted, &narrowest_string(value))?);
    }
    if !extensions.is_empty() {
        attributes.push(attribute(oids::EXTENSION_REQUEST, &sequence(&extensions))?);
    }
    Ok(der(|out| {
        out.write_tagged_implicit(Tag::context(0), |out| {
            out.write_set_of(|out| attributes.iter().for_each(|it| out.next().write_der(it)))
        });
    }))
}

fn extension(dotted: &str, value: &[u8]) -> Result<Der> {
    Ok(sequence(&[oid(dotted)?, der(|out| out.write_bytes(value))]))
}

fn attribute(dotted: &str, value: &[u8]) -> Result<Der> {
    Ok(sequence(&[oid(dotted)?, set(value)]))
}

fn narrowest_string(text: &str) -> Der {
    let is_printable =
        text.chars().all(|c| c.is_ascii_alphanumeric() || " '()+,-./:=?".contains(c));
    primitive(if is_printable { TAG_PRINTABLESTRING } else { TAG_UTF8STRING }, text.as_bytes())
}

/// The SubjectPublicKeyInfo, which follows the version and the subject.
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
