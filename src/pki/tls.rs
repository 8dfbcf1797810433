//! TLS settings: for the Puppet server, for web servers, and for the agent's own listener.
//!
//! rustls does all the verifying. This module chooses the roots and the CRLs, and supplies the
//! intermediates that Puppet's peers do not send.

use std::path::Path;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, RootCertStore,
    ServerConfig, SignatureScheme,
};

use super::{Certificate, Crl, Key};
use crate::base::error::{Result, error, fail};
use crate::settings::Revocation;

/// On Windows these are not absolute, and any user could make them.
const SYSTEM_BUNDLES: [&str; 3] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/// The Puppet CA.
#[derive(Clone)]
pub struct Trust {
    pub authorities: Vec<Certificate>,
    pub crls: Vec<Crl>,
    pub revocation: Revocation,
}

#[derive(Clone)]
pub struct Identity {
    pub certificate: Certificate,
    pub key: Key,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Full,
    /// For fetching the CRL that replaces an expired one.
    AllowExpiredCrl,
}

#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, but the other provider is slow to start and \
              large"
)]
pub(super) fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn unusable(cause: impl std::fmt::Display) -> crate::base::error::Error {
    error!("the CA bundle or CRL cannot be used: {cause}")
}

impl Trust {
    /// Only roots are anchors: an intermediate as an anchor would be accepted even when revoked.
    fn roots(&self) -> Result<RootCertStore> {
        let mut roots = RootCertStore::empty();
        for root in self.authorities.iter().filter(|it| it.is_root()) {
            roots.add(root.der()).map_err(unusable)?;
        }
        if roots.is_empty() {
            fail!("the CA bundle holds no self-signed root; it must have the whole chain");
        }
        Ok(roots)
    }

    /// Puppet's peers send only their own certificate.
    fn intermediates(&self) -> Vec<CertificateDer<'static>> {
        self.authorities.iter().filter(|it| !it.is_root()).map(Certificate::der).collect()
    }

    fn certified(&self, identity: &Identity) -> Arc<SingleCertAndKey> {
        let chain = [vec![identity.certificate.der()], self.intermediates()].concat();
        Arc::new(CertifiedKey::new(chain, identity.key.signer.clone()).into())
    }

    pub fn client(
        &self,
        identity: Option<&Identity>,
        strictness: Strictness,
    ) -> Result<Arc<ClientConfig>> {
        let mut builder =
            WebPkiServerVerifier::builder_with_provider(self.roots()?.into(), provider())
                .with_crls(self.crls.iter().map(Crl::der));
        if self.revocation == Revocation::Leaf {
            builder = builder.only_check_end_entity_revocation();
        }
        if strictness == Strictness::Full {
            builder = builder.enforce_revocation_expiration();
        }
        let verifier = Verifier {
            server: Some(builder.build().map_err(unusable)?),
            client: None,
            intermediates: self.intermediates(),
        };
        client_config(verifier, identity.map(|identity| self.certified(identity)))
    }

    /// For the listener: every caller must have a certificate from the same CA.
    pub fn server(&self, identity: &Identity) -> Result<Arc<ServerConfig>> {
        let crls = self.crls.iter().map(Crl::der);
        let mut builder =
            WebPkiClientVerifier::builder_with_provider(self.roots()?.into(), provider())
                .with_crls(crls)
                .enforce_revocation_expiration();
        if self.revocation == Revocation::Leaf {
            builder = builder.only_check_end_entity_revocation();
        }
        let verifier = Verifier {
            server: None,
            client: Some(builder.build().map_err(unusable)?),
            intermediates: self.intermediates(),
        };
        let builder = ServerConfig::builder_with_provider(provider())
            .with_safe_default_protocol_versions()
            .map_err(unusable)?;
        let mut config = builder
            .with_client_cert_verifier(Arc::new(verifier))
            .with_cert_resolver(self.certified(identity));
        // A resumed session would skip the CRL.
        config.session_storage = Arc::new(rustls::server::NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config))
    }
}

/// For the very first download of the CA bundle, and nothing else.
pub fn unverified() -> Result<Arc<ClientConfig>> {
    client_config(Verifier { server: None, client: None, intermediates: Vec::new() }, None)
}

/// For `https:` file sources: the public roots, the system's, `extra`, and the Puppet CA.
pub fn web(puppet: Option<(&Trust, &Identity)>, extra: &[Vec<u8>]) -> Result<Arc<ClientConfig>> {
    let mut roots = match puppet {
        Some((trust, _)) => trust.roots()?,
        None => RootCertStore::empty(),
    };
    roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    let chosen = std::env::var_os("SSL_CERT_FILE");
    let system = chosen
        .iter()
        .map(Path::new)
        .chain(SYSTEM_BUNDLES.iter().map(Path::new).filter(|path| path.is_absolute()))
        .find_map(|path| std::fs::read(path).ok());
    roots.add_parsable_certificates(
        CertificateDer::pem_slice_iter(&system.unwrap_or_default()).flatten(),
    );
    roots.add_parsable_certificates(extra.iter().map(|der| CertificateDer::from_slice(der)));
    let crls = puppet.iter().flat_map(|(trust, _)| &trust.crls).map(Crl::der);
    let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider())
        .with_crls(crls)
        .allow_unknown_revocation_status();
    let intermediates = puppet.map(|(trust, _)| trust.intermediates()).unwrap_or_default();
    let verifier =
        Verifier { server: Some(builder.build().map_err(unusable)?), client: None, intermediates };
    client_config(verifier, puppet.map(|(trust, identity)| trust.certified(identity)))
}

fn client_config(
    verifier: Verifier,
    identity: Option<Arc<SingleCertAndKey>>,
) -> Result<Arc<ClientConfig>> {
    let builder = ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?;
    let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
    Ok(Arc::new(match identity {
        Some(identity) => builder.with_client_cert_resolver(identity),
        None => builder.with_no_client_auth(),
    }))
}

/// rustls's own verifiers, told about the CA bundle's intermediates.
#[derive(Debug)]
struct Verifier {
    /// `None` accepts any server.
    server: Option<Arc<WebPkiServerVerifier>>,
    /// `None` accepts no client.
    client: Option<Arc<dyn ClientCertVerifier>>,
    intermediates: Vec<CertificateDer<'static>>,
}

type Verdict<T> = Result<T, rustls::Error>;

macro_rules! handshake_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            verify_tls12_signature(
                message,
                leaf,
                signed,
                &provider().signature_verification_algorithms,
            )
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            verify_tls13_signature(
                message,
                leaf,
                signed,
                &provider().signature_verification_algorithms,
            )
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            provider().signature_verification_algorithms.supported_schemes()
        }
    };
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let Some(verifier) = &self.server else { return Ok(ServerCertVerified::assertion()) };
        verifier
            .verify_server_cert(leaf, &[sent, &self.intermediates].concat(), name, ocsp, now)
            .map_err(|cause| {
                match cause {
                    // webpki objects to a self-signed certificate's flags before it notices that it
                    // is a stranger's.
                    rustls::Error::InvalidCertificate(CertificateError::Other(_))
                        if Certificate::parse(leaf.to_vec()).is_some_and(|it| it.is_root()) =>
                    {
                        CertificateError::UnknownIssuer.into()
                    }
                    other => other,
                }
            })
    }

    handshake_signatures!();
}

impl ClientCertVerifier for Verifier {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Verdict<ClientCertVerified> {
        self.client.as_ref().ok_or(CertificateError::UnknownIssuer)?.verify_client_cert(
            leaf,
            &[sent, &self.intermediates].concat(),
            now,
        )
    }

    handshake_signatures!();
}
