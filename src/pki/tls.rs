//! TLS settings: for the Puppet server, for web servers, and for the agent's own listener.
//!
//! This module chooses the roots and the CRLs, which `verifier` then goes by.

use std::path::Path;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::crypto::{ActiveKeyExchange, CryptoProvider, SupportedKxGroup};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, CertificateRevocationListDer};
use rustls::server::WebPkiClientVerifier;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, NamedGroup, RootCertStore, ServerConfig};

use super::revocation::Rules;
use super::verifier::{Judge, Verifier};
use super::{Certificate, Crl, Key, Peer};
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

    /// Those that rustls can read.
    fn crls_with_extensions(&self) -> Vec<CertificateRevocationListDer<'static>> {
        self.crls.iter().filter(|crl| !crl.is_plain).map(Crl::der).collect()
    }

    /// With one of these, it falls to `verifier` to see that every CA has a CRL.
    fn has_plain_crl(&self) -> bool {
        self.crls.iter().any(|crl| crl.is_plain)
    }

    fn rules(&self, strictness: Strictness) -> Rules {
        Rules {
            is_leaf_only: self.revocation == Revocation::Leaf,
            needs_a_crl: true,
            needs_current: strictness == Strictness::Full,
        }
    }

    fn verifier(&self, bare: Verifier) -> Verifier {
        Verifier { authorities: self.authorities.clone(), crls: self.crls.clone(), ..bare }
    }

    pub fn client(
        &self,
        identity: Option<&Identity>,
        strictness: Strictness,
    ) -> Result<Arc<ClientConfig>> {
        let mut builder =
            WebPkiServerVerifier::builder_with_provider(self.roots()?.into(), provider())
                .with_crls(self.crls_with_extensions());
        if self.has_plain_crl() {
            builder = builder.allow_unknown_revocation_status();
        }
        if self.revocation == Revocation::Leaf {
            builder = builder.only_check_end_entity_revocation();
        }
        if strictness == Strictness::Full {
            builder = builder.enforce_revocation_expiration();
        }
        let bare =
            Verifier::bare(Judge::Server(builder.build().map_err(unusable)?), Peer::Puppet.whose());
        let verifier = Verifier { rules: self.rules(strictness), ..self.verifier(bare) };
        client_config(verifier, identity.map(|identity| self.certified(identity)))
    }

    /// For the listener: every caller must have a certificate from the same CA.
    pub fn server(&self, identity: &Identity) -> Result<Arc<ServerConfig>> {
        let mut builder =
            WebPkiClientVerifier::builder_with_provider(self.roots()?.into(), provider())
                .with_crls(self.crls_with_extensions())
                .enforce_revocation_expiration();
        if self.has_plain_crl() {
            builder = builder.allow_unknown_revocation_status();
        }
        if self.revocation == Revocation::Leaf {
            builder = builder.only_check_end_entity_revocation();
        }
        let bare =
            Verifier::bare(Judge::Client(builder.build().map_err(unusable)?), "the caller's");
        let verifier = Verifier { rules: self.rules(Strictness::Full), ..self.verifier(bare) };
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
    client_config(Verifier::bare(Judge::Nobody, Peer::Puppet.whose()), None)
}

/// For learning what key a server has that would not shake hands. No handshake ever succeeds.
pub fn inquiry(peer: Peer) -> Result<Arc<ClientConfig>> {
    let mut provider = Arc::unwrap_or_clone(provider());
    // In TLS 1.2 a server shows its certificate only to a client that knows its curve.
    provider.kx_groups.push(&OfferOfP521);
    let builder = ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .map_err(unusable)?;
    let verifier = Arc::new(Verifier::bare(Judge::Inquiry, peer.whose()));
    Ok(builder.dangerous().with_custom_certificate_verifier(verifier).with_no_client_auth().into())
}

#[derive(Debug)]
struct OfferOfP521;

impl SupportedKxGroup for OfferOfP521 {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, rustls::Error> {
        Err(rustls::PeerIncompatible::NoKxGroupsInCommon.into())
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::secp521r1
    }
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
    let mut store: Vec<_> =
        CertificateDer::pem_slice_iter(&system.unwrap_or_default()).flatten().collect();
    store.extend(extra.iter().cloned().map(CertificateDer::from));
    roots.add_parsable_certificates(store.iter().map(|der| CertificateDer::from_slice(der)));
    let builder = WebPkiServerVerifier::builder_with_provider(roots.into(), provider())
        .with_crls(puppet.iter().flat_map(|(trust, _)| trust.crls_with_extensions()))
        .allow_unknown_revocation_status();
    let judge = Judge::Server(builder.build().map_err(unusable)?);
    let mut verifier = Verifier { store, ..Verifier::bare(judge, Peer::Web.whose()) };
    if let Some((trust, _)) = puppet {
        verifier = trust.verifier(verifier);
    }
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
