//! What a failed handshake means.

use rustls::pki_types::UnixTime;
use rustls::{AlertDescription, CertRevocationListError, CertificateError};

use super::algorithms::Unsupported;
use crate::base::time::Timestamp;

/// Who is at the other end. Enrolling again is no remedy for a web server's fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    Puppet,
    Web,
}

impl Peer {
    pub(super) fn whose(self) -> &'static str {
        match self {
            Self::Puppet => "the server's",
            Self::Web => "the source's",
        }
    }
}

/// A server whose key we have no signature for says only this, and shows no certificate.
pub fn may_be_about_its_key(cause: &rustls::Error) -> bool {
    *cause == rustls::Error::AlertReceived(AlertDescription::HandshakeFailure)
}

pub fn is_about_an_algorithm(cause: &rustls::Error) -> bool {
    matches!(
        cause,
        rustls::Error::InvalidCertificate(CertificateError::Other(other))
            if other.0.is::<Unsupported>()
    )
}

pub fn refuses_our_certificate(cause: &rustls::Error) -> bool {
    use AlertDescription as Alert;
    matches!(
        cause,
        rustls::Error::AlertReceived(
            Alert::BadCertificate
                | Alert::CertificateRevoked
                | Alert::CertificateExpired
                | Alert::CertificateUnknown
                | Alert::UnknownCA
                | Alert::CertificateRequired
        )
    )
}

/// What went wrong with a peer's certificate or with ours, and what to do about it.
pub fn explain(cause: &rustls::Error, peer: Peer) -> String {
    use AlertDescription as Alert;
    use CertificateError as Problem;
    let at = |time: &UnixTime| Timestamp::at(time.as_secs() as i64);
    let problem = match cause {
        rustls::Error::InvalidCertificate(problem) => problem,
        rustls::Error::AlertReceived(alert) if refuses_our_certificate(cause) => {
            let remedy = match peer {
                Peer::Puppet => {
                    "if that was revoked or the CA was replaced, run 'poppet ssl clean' and enrol \
                     again"
                }
                Peer::Web => "have it trust the Puppet CA",
            };
            return format!("it refused this node's certificate ({alert:?}); {remedy}");
        }
        rustls::Error::InvalidCertRevocationList(CertRevocationListError::BadSignature) => {
            return "a CRL is not signed by the CA that it names; remove the file that the setting \
                    hostcrl names, to fetch a new one"
                .into();
        }
        rustls::Error::InvalidMessage(_) => return "it does not speak TLS; check the port".into(),
        rustls::Error::AlertReceived(Alert::HandshakeFailure) => {
            return "it refused the TLS handshake (HandshakeFailure); poppet needs TLS 1.2 or 1.3, \
                    ECDHE on X25519, P-256 or P-384, AES-GCM or ChaCha20, and a key there that is \
                    RSA, P-256, P-384 or Ed25519"
                .into();
        }
        other => return format!("the TLS handshake failed: {other}"),
    };
    match problem {
        Problem::ExpiredContext { time, not_after } => {
            format!(
                "its certificate expired on {}; renew it there, unless this host's clock ({}) is \
                 wrong",
                at(not_after),
                at(time)
            )
        }
        Problem::NotValidYetContext { time, not_before } => {
            format!(
                "its certificate is not valid until {}, so this host's clock ({}) is probably \
                 wrong; set the clock",
                at(not_before),
                at(time)
            )
        }
        Problem::Revoked => {
            "its certificate, or that of its CA, has been revoked; issue it a new one".into()
        }
        Problem::ExpiredRevocationListContext { time, next_update } => {
            format!(
                "the CRL expired on {}; have the CA issue a new one, unless this host's clock \
                 ({}) is wrong",
                at(next_update),
                at(time)
            )
        }
        Problem::UnknownRevocationStatus => "there is no CRL for one of the CAs in its chain; \
                                             publish the whole CRL chain, or set \
                                             certificate_revocation = leaf"
            .into(),
        Problem::NotValidForNameContext { presented, .. } if presented.is_empty() => {
            let means = match peer {
                Peer::Puppet => {
                    "'puppetserver ca generate --certname NAME --subject-alt-names NAME'"
                }
                Peer::Web => "one",
            };
            format!("its certificate has no subjectAltName; reissue it with {means}")
        }
        Problem::NotValidForNameContext { expected, presented } => {
            let bare = |name: &String| {
                name.split_once('(')
                    .map_or(name.as_str(), |(_, rest)| rest)
                    .trim_matches(['"', ')'])
                    .to_owned()
            };
            let names = presented.iter().map(bare).collect::<Vec<_>>().join(", ");
            format!(
                "its certificate is for the names {names}, and does not match {}; use one of \
                 those, or reissue it with that name",
                expected.to_str()
            )
        }
        Problem::UnknownIssuer | Problem::BadSignature => {
            let remedy = match peer {
                Peer::Puppet => {
                    "if the CA was replaced, run 'poppet ssl clean --localca' and enrol again"
                }
                Peer::Web => {
                    "if its CA is a private one, add that to ssl_trust_store, or the \
                              certificate itself if it is self-signed"
                }
            };
            format!(
                "its certificate was not issued by a CA that this node trusts; check the host's \
                 name, and {remedy}"
            )
        }
        Problem::Other(other) if is_about_an_algorithm(cause) => other.0.to_string(),
        other => format!("its certificate is not acceptable: {other}"),
    }
}
