//! The keys and signatures that ring cannot use, by name, with what would put each right.
//!
//! Nothing is accepted or refused here. This only says why something was.

use std::fmt;

use rustls::pki_types::PrivateKeyDer;

use super::x509::{Signed, bits, content, members, oid};
use super::{Certificate, Crl};

// Whose certificate it is.
pub const THIS_NODES: &str = "this node's";
pub const THE_CAS: &str = "the CA's";

const RSA: &str = "1.2.840.113549.1.1.1";
const RSA_PSS: &str = "1.2.840.113549.1.1.10";
const ELLIPTIC: &str = "1.2.840.10045.2.1";
const ED25519: &str = "1.3.101.112";
const P256: &str = "1.2.840.10045.3.1.7";
const P384: &str = "1.3.132.0.34";
const CURVE_OF_PRIVATE_KEY: u8 = 0xa0;

const NAMES: [(&str, &str); 23] = [
    ("1.3.132.0.35", "P-521 (secp521r1)"),
    ("1.3.132.0.33", "P-224 (secp224r1)"),
    ("1.2.840.10045.3.1.1", "P-192 (prime192v1)"),
    ("1.3.132.0.10", "secp256k1"),
    ("1.3.36.3.3.2.8.1.1.7", "brainpoolP256r1"),
    ("1.3.36.3.3.2.8.1.1.11", "brainpoolP384r1"),
    ("1.3.36.3.3.2.8.1.1.13", "brainpoolP512r1"),
    ("1.3.101.113", "Ed448"),
    ("1.2.840.10040.4.1", "DSA"),
    ("1.2.840.10040.4.3", "DSA with SHA-1"),
    ("2.16.840.1.101.3.4.3.2", "DSA with SHA-256"),
    ("1.2.840.10045.4.1", "ECDSA with SHA-1"),
    ("1.2.840.10045.4.3.1", "ECDSA with SHA-224"),
    ("1.2.840.10045.4.3.4", "ECDSA with SHA-512"),
    ("2.16.840.1.101.3.4.3.10", "ECDSA with SHA3-256"),
    ("2.16.840.1.101.3.4.3.11", "ECDSA with SHA3-384"),
    ("2.16.840.1.101.3.4.3.12", "ECDSA with SHA3-512"),
    ("1.2.840.113549.1.1.4", "RSA with MD5"),
    ("1.2.840.113549.1.1.5", "RSA with SHA-1"),
    ("1.2.840.113549.1.1.14", "RSA with SHA-224"),
    ("2.16.840.1.101.3.4.3.14", "RSA with SHA3-256"),
    ("2.16.840.1.101.3.4.3.15", "RSA with SHA3-384"),
    ("2.16.840.1.101.3.4.3.16", "RSA with SHA3-512"),
];

/// A whole explanation, with its remedy. It can travel through rustls.
#[derive(Debug)]
pub struct Unsupported(String);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

fn name_of(dotted: &str) -> String {
    match NAMES.iter().find(|(known, _)| *known == dotted) {
        Some((_, name)) => (*name).into(),
        None => format!("the algorithm {dotted}"),
    }
}

fn bit_length(integer: &[u8]) -> Option<usize> {
    let bytes = content(integer)?;
    let first = bytes.iter().position(|byte| *byte != 0)?;
    Some((bytes.len() - first) * 8 - bytes[first].leading_zeros() as usize)
}

fn odd_curve(curve: &[u8]) -> Option<String> {
    match oid(curve).as_deref() {
        Some(P256 | P384) => None,
        Some(other) => Some(name_of(other)),
        None => Some("ECDSA on a curve that is given by explicit parameters".into()),
    }
}

/// From an AlgorithmIdentifier. `odd_rsa` judges an RSA key's numbers.
fn odd_key(algorithm: &[u8], odd_rsa: impl FnOnce() -> Option<String>) -> Option<String> {
    let parts = members(algorithm)?;
    match oid(parts.first()?)?.as_str() {
        RSA => odd_rsa(),
        RSA_PSS => Some("RSA that is restricted to RSA-PSS".into()),
        ELLIPTIC => odd_curve(parts.get(1)?),
        ED25519 => None,
        other => Some(name_of(other)),
    }
}

fn odd_public_key(certificate: &Certificate) -> Option<String> {
    let [algorithm, key] = &members(&certificate.public_key)?[..] else { return None };
    odd_key(algorithm, || {
        let length = bit_length(members(&bits(key)?)?.first()?)?;
        (!(2048..=8192).contains(&length)).then(|| format!("RSA of {length} bits"))
    })
}

/// ring signs with fewer kinds of RSA key than it verifies with.
pub(super) fn can_sign_with_rsa(length: usize) -> bool {
    matches!(length, 2048 | 3072 | 4096)
}

/// What a private key is, if that is why ring cannot sign with it.
pub(super) fn odd_private_key(key: &PrivateKeyDer) -> Option<String> {
    let odd_rsa = |numbers: &[u8]| {
        let [_version, modulus, exponent, ..] = &members(numbers)?[..] else { return None };
        match bit_length(modulus)? {
            length if !can_sign_with_rsa(length) => Some(format!("RSA of {length} bits")),
            _ if bit_length(exponent)? < 17 => Some("RSA with an exponent below 65537".into()),
            _ => None,
        }
    };
    let parts = members(key.secret_der())?;
    match key {
        PrivateKeyDer::Pkcs1(_) => odd_rsa(key.secret_der()),
        PrivateKeyDer::Sec1(_) => {
            let curve = parts.iter().find(|part| part.starts_with(&[CURVE_OF_PRIVATE_KEY]))?;
            odd_curve(members(curve)?.first()?)
        }
        _ => odd_key(parts.get(1)?, || odd_rsa(&content(parts.get(2)?)?)),
    }
}

fn odd_signature(signed: &Signed) -> Option<String> {
    let known = super::tls::provider().signature_verification_algorithms.all;
    if known.iter().any(|it| *it.signature_alg_id() == signed.algorithm) {
        return None;
    }
    Some(match oid(members(members(&signed.der)?.get(1)?)?.first()?)?.as_str() {
        RSA_PSS => "RSA-PSS with an unusual digest or length of salt".into(),
        other => name_of(other),
    })
}

/// The end of a remedy: a copy on this node would go on being used.
fn step_here(whose: &str) -> &'static str {
    match whose {
        THIS_NODES => ", and remove any old copy that the setting hostcert names",
        THE_CAS => ", and then replace any copy in localcacert or ssl_trust_store",
        _ => "",
    }
}

/// If the certificate's own key is of no use. `whose` is such as "the server's".
pub(super) fn in_key(certificate: &Certificate, whose: &str) -> Option<Unsupported> {
    Some(Unsupported(format!(
        "the key of {whose} certificate 'CN={}' is {}, which poppet does not support; it needs a \
         new certificate, for a key that is P-256, P-384 or RSA of 2048 to 8192 bits{}",
        certificate.name,
        odd_public_key(certificate)?,
        step_here(whose)
    )))
}

pub(super) fn version_1(certificate: &Certificate, whose: &str) -> Unsupported {
    Unsupported(format!(
        "{whose} certificate 'CN={}' is of version 1, which poppet does not support unless it is \
         self-signed; reissue it with a subjectAltName",
        certificate.name
    ))
}

/// If the signature on the certificate cannot be checked, for its own sake or for its CA's key.
pub fn in_signature(
    certificate: &Certificate,
    whose: &str,
    authorities: &[Certificate],
) -> Option<Unsupported> {
    if authorities.iter().any(|authority| certificate.is_issued_by(authority)) {
        return None;
    }
    let mut issuers = authorities.iter().filter(|it| certificate.names_as_issuer(it)).peekable();
    issuers.peek()?;
    if let Some(problem) = issuers.find_map(|issuer| in_key(issuer, THE_CAS)) {
        return Some(problem);
    }
    Some(Unsupported(format!(
        "{whose} certificate 'CN={}' is signed by {}, which poppet does not support; have the CA \
         'CN={}' sign it again, by RSA or ECDSA with SHA-256 or SHA-384{}",
        certificate.name,
        odd_signature(&certificate.signed)?,
        certificate.issuer_name,
        step_here(whose)
    )))
}

/// The first signature that cannot be checked on the way from a certificate to its root.
pub fn in_chain(
    certificate: &Certificate,
    whose: &str,
    authorities: &[Certificate],
) -> Option<Unsupported> {
    let (mut certificate, mut whose) = (certificate, whose);
    // Names may form a loop.
    for _ in authorities {
        if let Some(problem) = in_signature(certificate, whose, authorities) {
            return Some(problem);
        }
        certificate = authorities.iter().find(|it| certificate.is_issued_by(it))?;
        whose = THE_CAS;
        if certificate.is_root() {
            break;
        }
    }
    None
}

/// The first CRL of these authorities whose signature cannot be checked.
pub fn in_crls(crls: &[Crl], authorities: &[Certificate]) -> Option<Unsupported> {
    crls.iter().find_map(|crl| {
        let signer = authorities.iter().find(|it| crl.names_as_issuer(it))?;
        in_key(signer, THE_CAS).or_else(|| {
            Some(Unsupported(format!(
                "the CRL of the CA 'CN={}' is signed by {}, which poppet does not support; have \
                 the CA sign it again, by RSA or ECDSA with SHA-256 or SHA-384, and remove any old \
                 copy that the setting hostcrl names",
                signer.name,
                odd_signature(&crl.signed)?
            )))
        })
    })
}
