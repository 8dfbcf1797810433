//! Keeping the CA bundle, the CRL and this node's certificate fresh. A run does not need the CA, so
//! this only warns.

use std::path::Path;
use std::time::Duration;

use super::ca::Ca;
use super::ssldir::{self, Credentials, PUBLIC};
use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::base::time::Timestamp;
use crate::log;
use crate::pki::{Crl, Identity, Trust, algorithms};
use crate::settings::{Revocation, Settings};
use crate::state::{self, Lock, touch};

/// A stalled CA may delay a run by no more than this for each request.
const PATIENCE: Duration = Duration::from_secs(15);

fn is_older_than(path: &Path, interval: Option<Duration>) -> bool {
    // A time in the future was written under a wrong clock.
    let age = path
        .metadata()
        .and_then(|file| file.modified())
        .ok()
        .and_then(|written| written.elapsed().ok());
    interval.is_some_and(|interval| age.is_none_or(|age| age >= interval))
}

pub fn refresh(settings: &Settings, credentials: &mut Credentials) {
    type Step = fn(&Settings, &Ca, &mut Credentials) -> Result<()>;
    let Credentials { trust, identity } = &*credentials;
    let is_crl_due = is_older_than(&settings.hostcrl, settings.crl_refresh_interval.0)
        || trust.crls.iter().any(Crl::has_expired);
    let seconds_left = identity.certificate.not_after.seconds - Timestamp::now().seconds;
    let steps: [(bool, Step); 3] = [
        (is_older_than(&settings.localcacert, settings.ca_refresh_interval.0), refresh_bundle),
        (is_crl_due && trust.revocation != Revocation::Off, refresh_crls),
        ((1..settings.hostcert_renewal_interval.as_secs() as i64).contains(&seconds_left), renew),
    ];
    if steps.iter().all(|(is_due, _)| !is_due) {
        return;
    }
    let warn = |cause: &crate::base::error::Error| {
        log::warning(format_args!("{cause}; carrying on with what is in the ssldir"))
    };
    let mut all = || {
        let _lock = Lock::wait_for(
            settings,
            &settings.ssl_lockfile,
            "Another puppet instance is already using the ssldir",
        )?;
        // A refused certificate would bar the way to what needs none.
        let identity = ssldir::check(settings, &credentials.trust, &credentials.identity)
            .is_ok()
            .then_some(&credentials.identity);
        let mut ca = Ca::connect(settings, &credentials.trust, identity)
            .doing(|| "Could not reach the CA")?;
        ca.limit = Some(PATIENCE);
        for (_, step) in steps.iter().filter(|(is_due, _)| *is_due) {
            match step(settings, &ca, credentials) {
                Err(cause) if cause.kind() == ErrorKind::Failed => warn(&cause),
                other => other?,
            }
        }
        Ok(())
    };
    all().unwrap_or_else(|cause| warn(&cause));
}

fn refresh_bundle(settings: &Settings, ca: &Ca, credentials: &mut Credentials) -> Result<()> {
    let Credentials { trust, identity } = credentials;
    let is_new = |(_, new): &super::ca::Fetched<_>| {
        !new.iter()
            .map(crate::pki::Certificate::der)
            .eq(trust.authorities.iter().map(|old| old.der()))
    };
    let Some((pem, authorities)) = ca.bundle(Some(&settings.localcacert))?.filter(is_new) else {
        return touch(&settings.localcacert);
    };
    if let Some(problem) =
        algorithms::in_chain(&identity.certificate, algorithms::THIS_NODES, &authorities)
    {
        fail!("The new CA bundle from {} cannot be used: {problem}", ca.address);
    }
    if !authorities.iter().any(|authority| identity.certificate.is_issued_by(authority)) {
        fail!(
            "The new CA bundle from {} lacks the CA that issued this node's certificate",
            ca.address
        );
    }
    // The old CRLs may not fit the new CAs, so both are replaced or neither.
    let fetched =
        if trust.revocation == Revocation::Off { None } else { ca.crls(&authorities, None)? };
    let (crl_pem, crls) = fetched.unzip();
    let new = Trust { authorities, crls: crls.unwrap_or_default(), revocation: trust.revocation };
    new.client(None, crate::pki::Strictness::Full)?;
    state::save(settings, &settings.localcacert, PUBLIC, &pem)?;
    crl_pem.map_or(Ok(()), |pem| state::save(settings, &settings.hostcrl, PUBLIC, &pem))?;
    log::info(format_args!("Refreshed the CA bundle from {}", ca.address));
    *trust = new;
    Ok(())
}

fn refresh_crls(settings: &Settings, ca: &Ca, credentials: &mut Credentials) -> Result<()> {
    let trust = &mut credentials.trust;
    let local_copy = (!trust.crls.iter().any(Crl::has_expired)).then_some(&*settings.hostcrl);
    let Some((pem, crls)) = ca.crls(&trust.authorities, local_copy)? else {
        return touch(&settings.hostcrl);
    };
    let newest = |crls: &[Crl]| {
        crls.iter().filter(|crl| !crl.has_expired()).map(|crl| crl.this_update).max()
    };
    if newest(&crls) < newest(&trust.crls) {
        fail!(
            "The CRL from {} is older than the one in {}",
            ca.address,
            settings.hostcrl.display()
        );
    }
    let new = Trust { crls, ..trust.clone() };
    new.client(None, crate::pki::Strictness::Full)?;
    state::save_if_changed(settings, &settings.hostcrl, PUBLIC, &pem)?;
    touch(&settings.hostcrl)?;
    log::info(format_args!("Refreshed the CRL from {}", ca.address));
    *trust = new;
    Ok(())
}

fn renew(settings: &Settings, ca: &Ca, credentials: &mut Credentials) -> Result<()> {
    let old = &credentials.identity;
    let Some((pem, certificate)) = ca.renew()? else {
        fail!(
            "This node's certificate expires on {}, and the CA at {} does not renew it; turn on \
             allow-auto-renewal there (Puppet Server 8), or enrol again before then",
            old.certificate.not_after,
            ca.address
        );
    };
    let new = Identity { certificate, key: old.key.clone() };
    ssldir::check(settings, &credentials.trust, &new)
        .doing(|| format!("Could not use the renewed certificate from {}", ca.address))?;
    if new.certificate.name != old.certificate.name
        || new.certificate.not_after < old.certificate.not_after
    {
        fail!("The renewed certificate from {} has another name, or expires sooner", ca.address);
    }
    state::save(settings, &settings.hostcert, PUBLIC, &pem)?;
    log::info(format_args!("Renewed this node's certificate until {}", new.certificate.not_after));
    credentials.identity = new;
    Ok(())
}
