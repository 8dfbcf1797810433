//! Keys, certificates and the TLS settings made from them.
//!
//! Nothing here speaks to a server or writes the ssldir; `client` does both. ring signs, and rustls
//! decides whom to trust. Our own reading of X.509 serves to check what the CA hands out before it
//! is stored, and to show it to people.

mod handshake;
mod key;
mod oids;
mod request;
mod tls;
mod x509;

use base64::prelude::{BASE64_STANDARD, Engine as _};
pub use handshake::{Peer, explain};
pub use key::Key;
pub use request::{create_request, request_public_key};
pub use tls::{Identity, Strictness, Trust, unverified, web};
pub use x509::{Certificate, Crl};

use crate::base::digest::Algorithm;
use crate::base::error::{Result, error, fail};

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
