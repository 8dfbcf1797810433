//! The files in the ssldir, which the Ruby agent can use too.

use std::path::Path;

use crate::base::error::{Doing, Result, error, fail};
use crate::base::time::Timestamp;
use crate::http::REPLY_LIMIT;
use crate::pki::{Certificate, Crl, Identity, Key, Trust, algorithms};
use crate::settings::{Revocation, Settings};
use crate::sys;

pub const PUBLIC: u32 = 0o644;

#[derive(Clone)]
pub struct Credentials {
    pub trust: Trust,
    pub identity: Identity,
}

fn load<T>(path: &Path, what: &str, parse: fn(&[u8]) -> Result<T>) -> Result<Option<T>> {
    sys::read_optional(path, REPLY_LIMIT)?
        .map(|pem| parse(&pem))
        .transpose()
        .doing(|| format!("Could not load {what} from {}", path.display()))
}

pub fn authorities(settings: &Settings) -> Result<Option<Vec<Certificate>>> {
    load(&settings.localcacert, "the CA bundle", Certificate::all_from_pem)
}

/// With revocation off, an empty list.
pub fn crls(settings: &Settings) -> Result<Option<Vec<Crl>>> {
    if settings.certificate_revocation == Revocation::Off {
        return Ok(Some(Vec::new()));
    }
    load(&settings.hostcrl, "the CRL", Crl::all_from_pem)
        .map_err(|cause| cause.reworded(|cause| cause + "; remove it to fetch a new one"))
}

pub fn key(settings: &Settings) -> Result<Option<Key>> {
    load(&settings.hostprivkey, "the private key", Key::from_pem)
}

pub fn certificate(settings: &Settings) -> Result<Option<Certificate>> {
    Ok(load(&settings.hostcert, "the certificate", Certificate::all_from_pem)?
        .and_then(|all| all.into_iter().next()))
}

pub fn is_enrolled(settings: &Settings) -> bool {
    settings.hostcert.exists()
}

/// Everything that a connection needs, without asking the CA for any of it.
pub fn credentials(settings: &Settings) -> Result<Credentials> {
    let missing = |what: &str, path: &Path| {
        error!("The {what} is missing from {}; run 'poppet ssl bootstrap'", path.display())
    };
    let authorities =
        authorities(settings)?.ok_or_else(|| missing("CA bundle", &settings.localcacert))?;
    let crls = crls(settings)?.ok_or_else(|| missing("CRL", &settings.hostcrl))?;
    let key = key(settings)?.ok_or_else(|| missing("private key", &settings.hostprivkey))?;
    let certificate =
        certificate(settings)?.ok_or_else(|| missing("certificate", &settings.hostcert))?;
    Ok(Credentials {
        trust: Trust { authorities, crls, revocation: settings.certificate_revocation },
        identity: Identity { certificate, key },
    })
}

/// Whether a server would accept this identity. Its own refusal says far less.
pub fn check(settings: &Settings, trust: &Trust, identity: &Identity) -> Result<()> {
    let Identity { certificate, key } = identity;
    let (name, now) = (&settings.certname.0, Timestamp::now());
    let afresh = format!(
        "run 'puppetserver ca clean --certname {name}' on the CA and 'poppet ssl clean' here, and \
         enrol again"
    );
    let problem = if certificate.public_key != key.public_key {
        format!(
            "does not match its private key, {}; restore the right key, or {afresh}",
            settings.hostprivkey.display()
        )
    } else if now < certificate.not_before {
        format!(
            "is not valid until {}, so this host's clock ({now}) is wrong; set the clock",
            certificate.not_before
        )
    } else if now > certificate.not_after {
        format!(
            "expired on {}; unless this host's clock ({now}) is wrong, {afresh}",
            certificate.not_after
        )
    } else if !trust.authorities.iter().any(|authority| certificate.is_issued_by(authority)) {
        if let Some(problem) =
            algorithms::in_signature(certificate, algorithms::THIS_NODES, &trust.authorities)
        {
            fail!("The certificate for '{name}' cannot be verified: {problem}");
        }
        format!(
            "was not issued by the CA in {}; run 'poppet ssl clean --localca', and enrol again",
            settings.localcacert.display()
        )
    } else if trust.crls.iter().any(|crl| crl.revokes(certificate)) {
        format!("has been revoked; {afresh}")
    } else {
        return Ok(());
    };
    fail!("The certificate for '{name}' {problem}")
}
