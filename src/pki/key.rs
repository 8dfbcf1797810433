//! Private keys: reading them, making them, and signing with them.
//!
//! ring can use an RSA key but cannot make one, so the openssl command does that.

use std::sync::Arc;

use ring::signature::{ECDSA_P256_SHA256_ASN1_SIGNING, EcdsaKeyPair};
use rustls::SignatureScheme;
use rustls::pki_types::PrivateKeyDer;
use rustls::pki_types::pem::PemObject;
use rustls::sign::SigningKey;

use super::algorithms::{can_sign_with_rsa, odd_private_key};
use crate::base::error::{Result, error, fail};
use crate::process::{self, Command};
use crate::settings::{KeyType, Settings};

#[derive(Clone)]
pub struct Key {
    pub(super) signer: Arc<dyn SigningKey>,
    /// The SubjectPublicKeyInfo.
    pub public_key: Vec<u8>,
}

impl Key {
    /// A new key, as PEM.
    pub fn generate(settings: &Settings) -> Result<String> {
        if settings.key_type == KeyType::Ec {
            let document = EcdsaKeyPair::generate_pkcs8(
                &ECDSA_P256_SHA256_ASN1_SIGNING,
                &ring::rand::SystemRandom::new(),
            );
            return Ok(super::to_pem(
                "PRIVATE KEY",
                document.map_err(|_| error!("the system gave no random numbers"))?.as_ref(),
            ));
        }
        if !can_sign_with_rsa(settings.keylength as usize) {
            fail!(
                "this node's key would be RSA of {} bits, which poppet does not support; set \
                 keylength to 2048, 3072 or 4096, or key_type = ec",
                settings.keylength
            );
        }
        if process::which("openssl").is_none() {
            let path = settings.hostprivkey.display();
            fail!(
                "key_type = rsa needs the openssl command; install it, set key_type = ec, or put \
                 an RSA key made elsewhere at {path}"
            );
        }
        Command::new("openssl").args(["genrsa", &settings.keylength.to_string()]).check()
    }

    pub fn from_pem(pem: &[u8]) -> Result<Self> {
        if String::from_utf8_lossy(pem).contains("ENCRYPTED") {
            fail!(
                "the key is encrypted, which poppet does not support; decrypt it with 'openssl \
                 pkey'"
            );
        }
        let der = PrivateKeyDer::from_pem_slice(pem)
            .map_err(|_| error!("it holds no private key in PEM form"))?;
        let unusable = || match odd_private_key(&der) {
            Some(kind) => error!(
                "this node's key is {kind}, which poppet does not support; it needs one that is \
                 P-256, P-384 or RSA of 2048, 3072 or 4096 bits, so run 'puppetserver ca clean' \
                 for this node on the CA and 'poppet ssl clean' here, and enrol again"
            ),
            None => {
                error!("the key is damaged, or is not RSA of 2048 to 4096 bits, P-256 or P-384")
            }
        };
        let signer =
            rustls::crypto::ring::sign::any_supported_type(&der).map_err(|_| unusable())?;
        let public_key = signer.public_key().ok_or_else(unusable)?.to_vec();
        Ok(Self { signer, public_key })
    }

    /// The signature, and the OID of its algorithm.
    pub(super) fn sign(&self, message: &[u8]) -> Result<(Vec<u8>, &'static str)> {
        let schemes = [
            (SignatureScheme::ECDSA_NISTP256_SHA256, "1.2.840.10045.4.3.2"),
            (SignatureScheme::ECDSA_NISTP384_SHA384, "1.2.840.10045.4.3.3"),
            (SignatureScheme::ED25519, "1.3.101.112"),
            (SignatureScheme::RSA_PKCS1_SHA256, "1.2.840.113549.1.1.11"),
        ];
        for (scheme, oid) in schemes {
            if let Some(signer) = self.signer.choose_scheme(&[scheme]) {
                let signature =
                    signer.sign(message).map_err(|cause| error!("signing failed: {cause}"))?;
                return Ok((signature, oid));
            }
        }
        fail!("this kind of key cannot sign a certificate request")
    }
}
