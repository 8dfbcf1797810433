//! The fields of certificates and CRLs that the agent itself needs. Peers are verified in
//! `verifier`, not here.
//!
//! Only those fields are looked into, so a certificate is not refused for an oddity elsewhere.
//! `None` means that the input is damaged.

use std::net::IpAddr;

use rustls::pki_types::{
    CertificateDer, CertificateRevocationListDer, SignatureVerificationAlgorithm,
};
use yasna::Tag;
use yasna::models::TaggedDerValue;

use super::{from_pem, oids};
use crate::base::error::{Result, error};
use crate::base::time::Timestamp;

type Der = Vec<u8>;

// The first byte of a value, which tells its type.
const INTEGER: u8 = 0x02;
const UTC_TIME: u8 = 0x17;
const GENERALIZED_TIME: u8 = 0x18;
const SEQUENCE: u8 = 0x30;
const CERTIFICATE_VERSION: u8 = 0xa0;
const CERTIFICATE_EXTENSIONS: u8 = 0xa3;
const CRL_EXTENSIONS: u8 = 0xa0;
/// In the first byte of a key usage.
const SIGNS_CRLS: u8 = 0x02;

/// The members of a SEQUENCE or a SET, or what an explicit tag wraps.
pub(super) fn members(der: &[u8]) -> Option<Vec<Der>> {
    let as_sequence = [&[SEQUENCE], der.get(1..)?].concat();
    yasna::parse_ber(&as_sequence, |reader| reader.collect_sequence_of(|member| member.read_der()))
        .ok()
}

fn tagged(der: &[u8]) -> Option<TaggedDerValue> {
    yasna::parse_ber(der, |reader| reader.read_tagged_der()).ok()
}

pub(super) fn content(der: &[u8]) -> Option<Vec<u8>> {
    Some(tagged(der)?.value().to_vec())
}

/// A BIT STRING's bytes, less the first, which counts unused bits.
pub(super) fn bits(der: &[u8]) -> Option<Vec<u8>> {
    Some(content(der)?.get(1..)?.to_vec())
}

fn text(der: &[u8]) -> Option<String> {
    Some(String::from_utf8_lossy(tagged(der)?.value()).into_owned())
}

pub(super) fn oid(der: &[u8]) -> Option<String> {
    yasna::parse_ber(der, |reader| reader.read_oid()).ok().map(|oid| oid.to_string())
}

fn time(der: &[u8]) -> Option<Timestamp> {
    let digits = text(der)?;
    let digits = match (*der.first()?, digits.as_bytes().first()?) {
        (UTC_TIME, b'5'..) => format!("19{digits}"),
        (UTC_TIME, _) => format!("20{digits}"),
        (GENERALIZED_TIME, _) => digits,
        _ => return None,
    };
    let field =
        |range| digits.get(range).and_then(|part: &str| part.parse::<u16>().ok()).map(i64::from);
    Timestamp::from_utc([
        field(0..4)?,
        field(4..6)?,
        field(6..8)?,
        field(8..10)?,
        field(10..12)?,
        field(12..14)?,
    ])
}

fn common_name(name: &[u8]) -> Option<String> {
    for set in members(name)? {
        for attribute in members(&set).unwrap_or_default() {
            if let Some([kind, value, ..]) = members(&attribute).as_deref()
                && oid(kind).as_deref() == Some(oids::COMMON_NAME)
            {
                return text(value);
            }
        }
    }
    None
}

/// The wrapping that certificates and CRLs share.
#[derive(Clone, Debug)]
pub(super) struct Signed {
    pub der: Der,
    body: Der,
    has_version: bool,
    pub algorithm: Vec<u8>,
    signature: Vec<u8>,
    issuer: Der,
}

impl Signed {
    /// Also gives the body's fields, less the version, which the oldest formats leave out.
    /// `issuer_at` counts among those.
    fn parse(der: Der, version_tag: u8, issuer_at: usize) -> Option<(Self, Vec<Der>)> {
        let [body, algorithm, signature] = <[Der; 3]>::try_from(members(&der)?).ok()?;
        let mut fields = members(&body)?;
        let has_version = fields.first()?.starts_with(&[version_tag]);
        if has_version {
            fields.remove(0);
        }
        let (algorithm, signature) = (content(&algorithm)?, bits(&signature)?);
        let issuer = fields.get(issuer_at)?.clone();
        Some((Self { der, body, has_version, algorithm, signature, issuer }, fields))
    }

    fn is_by(&self, signer: &Certificate) -> bool {
        let known = super::tls::provider().signature_verification_algorithms.all;
        let mut fitting = known.iter().filter(|it| *it.signature_alg_id() == self.algorithm);
        self.issuer == signer.subject
            && fitting.any(|it| verifies(*it, &signer.public_key, &self.body, &self.signature))
    }
}

/// False too if the SubjectPublicKeyInfo is not for this algorithm.
pub(super) fn verifies(
    algorithm: &dyn SignatureVerificationAlgorithm,
    public_key: &[u8],
    message: &[u8],
    signature: &[u8],
) -> bool {
    let Some([kind, key]) = &members(public_key).and_then(|it| <[Der; 2]>::try_from(it).ok())
    else {
        return false;
    };
    content(kind).is_some_and(|kind| *algorithm.public_key_alg_id() == kind)
        && bits(key).is_some_and(|key| algorithm.verify_signature(&key, message, signature).is_ok())
}

/// Each extension's OID and value, from the one of `fields` that has this tag.
fn extensions(fields: &[Der], tag: u8) -> Option<Vec<(String, Der)>> {
    let Some(field) = fields.iter().find(|field| field.starts_with(&[tag])) else {
        return Some(Vec::new());
    };
    let read = |extension: &Der| {
        let parts = members(extension)?;
        Some((oid(parts.first()?)?, content(parts.last()?)?))
    };
    members(members(field)?.first()?)?.iter().map(read).collect()
}

#[derive(Clone, Debug)]
pub struct Certificate {
    pub(super) signed: Signed,
    pub(super) is_version_1: bool,
    pub(super) may_sign_crls: bool,
    /// Whether its purposes, if it names any, include a TLS server's.
    pub(super) may_serve: bool,
    subject: Der,
    pub serial: Vec<u8>,
    pub name: String,
    pub issuer_name: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    /// The SubjectPublicKeyInfo.
    pub public_key: Der,
    /// As `DNS:name` and `IP:address`.
    pub alt_names: Vec<String>,
    /// Puppet's own extensions, by short name where there is one.
    pub extensions: Vec<(String, String)>,
}

impl PartialEq for Certificate {
    fn eq(&self, other: &Self) -> bool {
        self.signed.der == other.signed.der
    }
}

impl Certificate {
    pub fn all_from_pem(pem: &[u8]) -> Result<Vec<Self>> {
        from_pem("CERTIFICATE", pem)?
            .into_iter()
            .map(|der| Self::parse(der).ok_or_else(|| error!("a certificate in it is damaged")))
            .collect()
    }

    pub fn parse(der: Der) -> Option<Self> {
        let (signed, fields) = Signed::parse(der, CERTIFICATE_VERSION, 2)?;
        let [serial, _algorithm, issuer, validity, subject, public_key, rest @ ..] = &fields[..]
        else {
            return None;
        };
        let validity = members(validity)?;
        let mut certificate = Self {
            is_version_1: !signed.has_version,
            may_sign_crls: true,
            may_serve: true,
            signed,
            subject: subject.clone(),
            serial: content(serial)?,
            name: common_name(subject).unwrap_or_default(),
            issuer_name: common_name(issuer).unwrap_or_default(),
            not_before: time(validity.first()?)?,
            not_after: time(validity.get(1)?)?,
            public_key: public_key.clone(),
            alt_names: Vec::new(),
            extensions: Vec::new(),
        };
        for (oid, value) in extensions(rest, CERTIFICATE_EXTENSIONS)? {
            if oid == oids::ALT_NAMES {
                certificate.alt_names =
                    members(&value)?.iter().filter_map(|name| alt_name(name)).collect();
            } else if oid == oids::KEY_USAGE {
                let usage = bits(&value).and_then(|bits| bits.first().copied());
                certificate.may_sign_crls = usage.is_some_and(|usage| usage & SIGNS_CRLS != 0);
            } else if oid == oids::PURPOSES {
                let is_serving =
                    |it: &Der| self::oid(it).is_some_and(|it| it == oids::SERVER_PURPOSE);
                certificate.may_serve = members(&value).unwrap_or_default().iter().any(is_serving);
            } else if oid.starts_with(oids::PUPPET) {
                certificate
                    .extensions
                    .push((oids::short_name(&oid), text(&value).unwrap_or_default()));
            }
        }
        Some(certificate)
    }

    pub fn der(&self) -> CertificateDer<'static> {
        self.signed.der.clone().into()
    }

    pub fn is_root(&self) -> bool {
        self.subject == self.signed.issuer
    }

    pub(super) fn names_as_issuer(&self, signer: &Self) -> bool {
        self.signed.issuer == signer.subject
    }

    pub fn is_issued_by(&self, signer: &Self) -> bool {
        self.signed.is_by(signer)
    }

    pub fn goes_by(&self, name: &str) -> bool {
        let mut alt_names =
            self.alt_names.iter().filter_map(|alt| alt.split_once(':')).map(|(_, alt)| alt);
        self.name.eq_ignore_ascii_case(name) || alt_names.any(|alt| alt.eq_ignore_ascii_case(name))
    }
}

fn alt_name(der: &[u8]) -> Option<String> {
    let name = tagged(der)?;
    if name.tag() == Tag::context(2) {
        return Some(format!("DNS:{}", text(der)?));
    }
    if name.tag() != Tag::context(7) {
        return None;
    }
    let address = match <[u8; 4]>::try_from(name.value()) {
        Ok(octets) => IpAddr::from(octets),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(name.value()).ok()?),
    };
    Some(format!("IP:{address}"))
}

#[derive(Clone, Debug)]
pub struct Crl {
    pub(super) signed: Signed,
    /// It has no extensions, as none of version 1 has.
    pub(super) is_plain: bool,
    /// It may cover only some of its CA's certificates.
    pub(super) is_partial: bool,
    pub this_update: Timestamp,
    pub next_update: Option<Timestamp>,
    revoked: Der,
}

impl Crl {
    pub fn all_from_pem(pem: &[u8]) -> Result<Vec<Self>> {
        from_pem("X509 CRL", pem)?
            .into_iter()
            .map(|der| Self::parse(der).ok_or_else(|| error!("a CRL in it is damaged")))
            .collect()
    }

    pub fn parse(der: Der) -> Option<Self> {
        let (signed, fields) = Signed::parse(der, INTEGER, 1)?;
        let [_algorithm, _issuer, this_update, rest @ ..] = &fields[..] else { return None };
        let revoked =
            rest.iter().find(|field| field.starts_with(&[SEQUENCE])).cloned().unwrap_or_default();
        let extensions = extensions(rest, CRL_EXTENSIONS)?;
        // rustls reads the others, and refuses a damaged list.
        if extensions.is_empty() && !revoked.is_empty() {
            members(&revoked)?.iter().try_for_each(|entry| serial_in(entry).map(drop))?;
        }
        Some(Self {
            signed,
            is_plain: extensions.is_empty(),
            is_partial: extensions
                .iter()
                .any(|(oid, _)| oid == oids::CRL_SCOPE || oid == oids::DELTA_CRL),
            this_update: time(this_update)?,
            next_update: rest.first().and_then(|field| time(field)),
            revoked,
        })
    }

    pub fn der(&self) -> CertificateRevocationListDer<'static> {
        self.signed.der.clone().into()
    }

    pub(super) fn names_as_issuer(&self, signer: &Certificate) -> bool {
        self.signed.issuer == signer.subject
    }

    pub fn is_issued_by(&self, signer: &Certificate) -> bool {
        self.signed.is_by(signer)
    }

    pub fn has_expired(&self) -> bool {
        self.next_update.is_some_and(|end| end < Timestamp::now())
    }

    pub fn revokes(&self, certificate: &Certificate) -> bool {
        let is_listed = |entry: &Der| serial_in(entry).is_some_and(|it| it == certificate.serial);
        self.signed.issuer == certificate.signed.issuer
            && members(&self.revoked).unwrap_or_default().iter().any(is_listed)
    }
}

fn serial_in(entry: &[u8]) -> Option<Vec<u8>> {
    content(members(entry)?.first()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_certificates() {
        let made =
            rcgen::generate_simple_self_signed(["a.test".to_owned(), "192.0.2.1".to_owned()])
                .unwrap();
        let sample = made.cert.der().to_vec();
        assert_eq!(
            Certificate::parse(sample.clone()).unwrap().alt_names,
            ["DNS:a.test", "IP:192.0.2.1"]
        );
        crate::base::chance::fuzz(&[sample], |der| {
            let _ = (
                Certificate::parse(der.to_vec()).map(|it| {
                    (
                        super::super::algorithms::in_key(&it, ""),
                        super::super::algorithms::in_chain(&it, "", std::slice::from_ref(&it)),
                    )
                }),
                Crl::parse(der.to_vec()),
            );
        });
    }
}
