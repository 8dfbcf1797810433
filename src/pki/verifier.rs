//! Whether to accept a peer's certificate.
//!
//! rustls decides, told of the CA bundle's intermediates. Two things that it cannot do are done
//! here: CRLs without extensions, and a web server's self-signed certificate that is itself in a
//! trust store.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{
    verify_tls12_signature, verify_tls13_signature, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, OtherError, SignatureScheme,
};

use super::algorithms::{self, Unsupported};
use super::revocation::{self, Rules};
use super::tls::provider;
use super::{Certificate, Crl, unix_time, x509};

type Verdict<T> = Result<T, rustls::Error>;

#[derive(Debug)]
pub(super) enum Judge {
    Server(Arc<WebPkiServerVerifier>),
    Client(Arc<dyn ClientCertVerifier>),
    /// Accepts any server.
    Nobody,
    /// Accepts no server, but asks for kinds of key that ring lacks, so as to name the server's.
    Inquiry,
}

#[derive(Debug)]
pub(super) struct Verifier {
    pub judge: Judge,
    /// Whose certificate it is, such as "the server's".
    pub whose: &'static str,
    /// The Puppet CA's bundle, whose intermediates Puppet's peers do not send.
    pub authorities: Vec<Certificate>,
    pub crls: Vec<Crl>,
    pub rules: Rules,
    /// The system's trust store and the user's.
    pub store: Vec<CertificateDer<'static>>,
}

fn parsed(der: &CertificateDer) -> Option<Certificate> {
    Certificate::parse(der.to_vec())
}

fn refusal(problem: Unsupported) -> rustls::Error {
    CertificateError::Other(OtherError(Arc::new(problem))).into()
}

impl Verifier {
    pub fn bare(judge: Judge, whose: &'static str) -> Self {
        let rules = Rules { is_leaf_only: false, needs_a_crl: false, needs_current: false };
        Self { judge, whose, authorities: Vec::new(), crls: Vec::new(), rules, store: Vec::new() }
    }

    fn with_intermediates<'a>(&self, sent: &[CertificateDer<'a>]) -> Vec<CertificateDer<'a>> {
        let ours = self.authorities.iter().filter(|it| !it.is_root()).map(Certificate::der);
        sent.iter().cloned().chain(ours.map(|der| der as CertificateDer<'a>)).collect()
    }

    fn check_plain_crls(
        &self,
        leaf: &CertificateDer,
        others: &[CertificateDer],
        now: UnixTime,
    ) -> Verdict<()> {
        if !self.crls.iter().any(|crl| crl.is_plain) {
            return Ok(());
        }
        // One that could not be read might be the revoked one.
        let (Some(leaf), Some(others)) =
            (parsed(leaf), others.iter().map(parsed).collect::<Option<Vec<_>>>())
        else {
            return Err(CertificateError::BadEncoding.into());
        };
        let roots: Vec<_> = self.authorities.iter().filter(|it| it.is_root()).cloned().collect();
        revocation::check(&leaf, &others, &roots, &self.crls, self.rules, now)
    }

    /// A truer reason for a refusal, if there is one.
    fn explained(
        &self,
        cause: rustls::Error,
        leaf: &CertificateDer,
        sent: &[CertificateDer],
    ) -> rustls::Error {
        use CertificateError as Problem;
        let Some(leaf) = parsed(leaf) else { return cause };
        let known = || -> Vec<_> {
            let others = self.store.iter().chain(sent).filter_map(parsed);
            self.authorities.iter().cloned().chain(others).collect()
        };
        let problem = match &cause {
            // webpki objects to a self-signed certificate's flags before it notices that it is a
            // stranger's.
            rustls::Error::InvalidCertificate(Problem::Other(_)) if leaf.is_root() => {
                return Problem::UnknownIssuer.into();
            }
            rustls::Error::InvalidCertificate(Problem::Other(_)) if leaf.is_version_1 => {
                Some(algorithms::version_1(&leaf, self.whose))
            }
            rustls::Error::InvalidCertificate(
                Problem::BadSignature
                | Problem::UnknownRevocationStatus
                | Problem::UnsupportedSignatureAlgorithmContext { .. }
                | Problem::UnsupportedSignatureAlgorithmForPublicKeyContext { .. },
            ) => algorithms::in_chain(&leaf, self.whose, &known()),
            rustls::Error::InvalidCertRevocationList(_) => {
                algorithms::in_crls(&self.crls, &known())
            }
            _ => None,
        };
        problem.map_or(cause, refusal)
    }

    fn handshake_signature(
        &self,
        is_tls13: bool,
        message: &[u8],
        leaf: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        let known = provider().signature_verification_algorithms;
        let verify = if is_tls13 { verify_tls13_signature } else { verify_tls12_signature };
        verify(message, leaf, signed, &known).or_else(|cause| {
            let Some(leaf) = parsed(leaf) else { return Err(cause) };
            if let Some(problem) = algorithms::in_key(&leaf, self.whose) {
                return Err(refusal(problem));
            } else if !leaf.is_version_1 {
                return Err(cause);
            }
            // The certificate has been accepted, though webpki cannot read the key out of it.
            if is_tls13 {
                let key = leaf.public_key.into();
                return verify_tls13_signature_with_raw_key(message, &key, signed, &known);
            }
            let fitting = known.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
            let mut algorithms = fitting.flat_map(|(_, algorithms)| *algorithms);
            if algorithms
                .any(|it| x509::verifies(*it, &leaf.public_key, message, signed.signature()))
            {
                return Ok(HandshakeSignatureValid::assertion());
            }
            Err(CertificateError::BadSignature.into())
        })
    }
}

/// For a self-signed certificate that is, byte for byte, in a trust store. It needs no CA, but its
/// dates, its purpose and its name count as any other's do.
fn check_trusted(certificate: &Certificate, name: &ServerName, time: UnixTime) -> Verdict<()> {
    let (not_before, not_after) =
        (unix_time(certificate.not_before), unix_time(certificate.not_after));
    if time < not_before {
        return Err(CertificateError::NotValidYetContext { time, not_before }.into());
    } else if time > not_after {
        return Err(CertificateError::ExpiredContext { time, not_after }.into());
    } else if !certificate.may_serve {
        return Err(CertificateError::InvalidPurpose.into());
    }
    if !certificate.is_version_1 {
        let der = certificate.der();
        let parsed = ParsedCertificate::try_from(&der)?;
        if !certificate.alt_names.is_empty() {
            return verify_server_name(&parsed, name);
        }
    }
    // With no other name, the common name counts, as it does for OpenSSL.
    let (wanted, common) = (name.to_str(), &certificate.name);
    let fits = match (common.strip_prefix("*."), name, wanted.split_once('.')) {
        (Some(domain), ServerName::DnsName(_), Some((_, rest))) => {
            rest.eq_ignore_ascii_case(domain)
        }
        _ => common.eq_ignore_ascii_case(&wanted),
    };
    if fits {
        return Ok(());
    }
    let (expected, presented) = (name.to_owned(), vec![common.clone()]);
    Err(CertificateError::NotValidForNameContext { expected, presented }.into())
}

macro_rules! handshake_signatures {
    () => {
        fn verify_tls12_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            self.handshake_signature(false, message, leaf, signed)
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            leaf: &CertificateDer<'_>,
            signed: &DigitallySignedStruct,
        ) -> Verdict<HandshakeSignatureValid> {
            self.handshake_signature(true, message, leaf, signed)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            let mut schemes = provider().signature_verification_algorithms.supported_schemes();
            if matches!(self.judge, Judge::Inquiry) {
                schemes.extend(OTHER_SCHEMES.map(SignatureScheme::from));
            }
            schemes
        }
    };
}

/// P-521, Ed448, keys for RSA-PSS alone, and the Brainpool curves, by their numbers in TLS.
const OTHER_SCHEMES: [u16; 8] = [0x0603, 0x0808, 0x0809, 0x080a, 0x080b, 0x081a, 0x081b, 0x081c];

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer<'_>,
        sent: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        let judge = match &self.judge {
            Judge::Server(judge) => judge,
            Judge::Nobody => return Ok(ServerCertVerified::assertion()),
            Judge::Inquiry | Judge::Client(_) => {
                let problem = parsed(leaf).and_then(|it| algorithms::in_key(&it, self.whose));
                return Err(problem.map_or(CertificateError::UnknownIssuer.into(), refusal));
            }
        };
        let others = self.with_intermediates(sent);
        let verdict = match judge.verify_server_cert(leaf, &others, name, ocsp, now) {
            Ok(_) => self.check_plain_crls(leaf, &others, now),
            Err(revoked @ rustls::Error::InvalidCertificate(CertificateError::Revoked)) => {
                Err(revoked)
            }
            Err(cause) => match parsed(leaf) {
                Some(own) if own.is_root() && self.store.contains(leaf) => {
                    return check_trusted(&own, name, now)
                        .map(|()| ServerCertVerified::assertion());
                }
                _ => Err(cause),
            },
        };
        verdict.map_err(|cause| self.explained(cause, leaf, sent))?;
        Ok(ServerCertVerified::assertion())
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
        let Judge::Client(judge) = &self.judge else {
            return Err(CertificateError::UnknownIssuer.into());
        };
        let others = self.with_intermediates(sent);
        judge
            .verify_client_cert(leaf, &others, now)
            .and_then(|verified| self.check_plain_crls(leaf, &others, now).map(|()| verified))
            .map_err(|cause| self.explained(cause, leaf, sent))
    }

    handshake_signatures!();
}
