//! Revocation by CRLs that have no extensions, as is so for all of version 1. rustls cannot read
//! those, so its checks are made here, on a chain that it has otherwise accepted.
//!
//! It does not tell which chain that was, so every one that the signatures allow must pass.

use rustls::pki_types::UnixTime;
use rustls::{CertRevocationListError, CertificateError};

use super::{Certificate, Crl};

#[derive(Clone, Copy, Debug)]
pub(super) struct Rules {
    pub is_leaf_only: bool,
    pub needs_a_crl: bool,
    pub needs_current: bool,
}

/// `others` are all the certificates that the chain may run through, and `roots` those it ends at.
pub(super) fn check(
    leaf: &Certificate,
    others: &[Certificate],
    roots: &[Certificate],
    crls: &[Crl],
    rules: Rules,
    now: UnixTime,
) -> Result<(), rustls::Error> {
    let mut chain = vec![leaf];
    let mut checked = 0;
    while let Some(&certificate) = chain.get(checked) {
        checked += 1;
        let signs = |issuer: &&Certificate| certificate.is_issued_by(issuer);
        let mut has_issuer = false;
        for root in roots.iter().filter(signs) {
            has_issuer = true;
            check_one(certificate, root, crls, rules, now)?;
        }
        for issuer in others.iter().filter(signs).filter(|it| !roots.contains(it)) {
            has_issuer = true;
            check_one(certificate, issuer, crls, rules, now)?;
            if !issuer.may_sign_crls && crls.iter().any(|crl| crl.names_as_issuer(issuer)) {
                return Err(CertRevocationListError::IssuerInvalidForCrl.into());
            }
            if !rules.is_leaf_only && !chain.contains(&issuer) {
                chain.push(issuer);
            }
        }
        if !has_issuer && rules.needs_a_crl {
            return Err(CertificateError::UnknownRevocationStatus.into());
        } else if !has_issuer && crls.iter().any(|crl| crl.revokes(certificate)) {
            // Its CA is in a trust store.
            return Err(CertificateError::Revoked.into());
        }
    }
    Ok(())
}

fn check_one(
    certificate: &Certificate,
    issuer: &Certificate,
    crls: &[Crl],
    rules: Rules,
    now: UnixTime,
) -> Result<(), rustls::Error> {
    // One that covers only part of a CA's certificates is left to rustls, and counts for none.
    let mut named = crls.iter().filter(|crl| crl.names_as_issuer(issuer) && !crl.is_partial);
    let Some(crl) = named.clone().find(|crl| crl.is_issued_by(issuer)) else {
        return match named.next() {
            Some(_) => Err(CertRevocationListError::BadSignature.into()),
            None if rules.needs_a_crl => Err(CertificateError::UnknownRevocationStatus.into()),
            None => Ok(()),
        };
    };
    if let Some(end) = crl.next_update.filter(|_| rules.needs_current).map(super::unix_time)
        && end <= now
    {
        let expiry = CertificateError::ExpiredRevocationListContext { time: now, next_update: end };
        return Err(expiry.into());
    }
    if named.any(|crl| crl.revokes(certificate) && crl.is_issued_by(issuer)) {
        return Err(CertificateError::Revoked.into());
    }
    Ok(())
}
