//! Keys, certificates and the TLS settings made from them.
//!
//! Nothing here speaks to a server or writes the ssldir; `client` does both. ring signs, and rustls
//! decides whom to trust. Our own reading of X.509 serves to check what the CA hands out before it
//! is stored, to show it to people, and for the little that `verifier` adds to rustls.

pub mod algorithms;
mod handshake;
mod key;
mod oids;
mod request;
mod revocation;
mod tls;
mod verifier;
mod x509;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine as _};
pub use handshake::{
    Peer, explain, is_about_an_algorithm, may_be_about_its_key, refuses_our_certificate,
};
pub use key::Key;
pub use request::{create_request, request_public_key};
use rustls::pki_types::UnixTime;
pub use tls::{Identity, Strictness, Trust, inquiry, unverified, web};
pub use x509::{Certificate, Crl};

use crate::base::digest::Algorithm;
use crate::base::error::{Result, error, fail};
use crate::base::time::Timestamp;

fn unix_time(time: Timestamp) -> UnixTime {
    UnixTime::since_unix_epoch(Duration::from_secs(time.seconds.try_into().unwrap_or(0)))
}

pub fn to_pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|chunk| BASE64_STANDARD.encode(chunk) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}

/// Every block with this label; there must be at least one.
pub fn from_pem(label: &str, pem: &[u8]) -> Result<Vec<Vec<u8>>> {
    let text = String::from_utf8_lossy(pem);
    let (begin, end) = (format!("-----BEGIN {label}-----"), format!("-----END {label}-----"));
    let damaged = || error!("its {label} block is cut short or damaged");
    let mut blocks = Vec::new();
    for rest in text.split(&begin).skip(1) {
        let (lines, _) = rest.split_once(&end).ok_or_else(damaged)?;
        let packed: String = lines.split_whitespace().collect();
        blocks.push(BASE64_STANDARD.decode(packed).map_err(|_| damaged())?);
    }
    if blocks.is_empty() {
        fail!("it holds no {label} in PEM form");
    }
    Ok(blocks)
}

/// As in `(SHA256) AB:CD:…`.
pub fn fingerprint(algorithm: Algorithm, bytes: &[u8]) -> String {
    let digest = algorithm.of(bytes).to_uppercase();
    let pairs: Vec<_> = (0..digest.len()).step_by(2).map(|at| &digest[at..at + 2]).collect();
    format!("({}) {}", algorithm.name().to_uppercase(), pairs.join(":"))
}
