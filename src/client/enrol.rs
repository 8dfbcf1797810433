//! From an empty ssldir to a signed certificate.

use std::time::{Duration, Instant};

use super::ca::Ca;
use super::ssldir::{self, Credentials, PUBLIC};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, ErrorKind, Result, error, fail};
use crate::log;
use crate::pki::{self, Identity, Key, Trust};
use crate::settings::Settings;
use crate::state::{self, Lock};
use crate::sys::wait;

/// The ssldir, locked, with the CA bundle and the CRL in place.
pub struct Enrolment<'a> {
    settings: &'a Settings,
    trust: Trust,
    _lock: Lock,
}

impl<'a> Enrolment<'a> {
    pub fn begin(settings: &'a Settings) -> Result<Self> {
        let lock = Lock::wait_for(
            settings,
            &settings.ssl_lockfile,
            "Another puppet instance is already using the ssldir",
        )?;
        let authorities =
            ssldir::authorities(settings)?.map_or_else(|| Ca::trust_on_first_use(settings), Ok)?;
        let mut trust =
            Trust { authorities, crls: Vec::new(), revocation: settings.certificate_revocation };
        trust.crls = match ssldir::crls(settings)? {
            Some(crls) => crls,
            None => {
                let (pem, crls) = Ca::connect(settings, &trust, None)?
                    .crls(&trust.authorities, None)?
                    .unwrap_or_default();
                state::save(settings, &settings.hostcrl, PUBLIC, &pem)?;
                crls
            }
        };
        Ok(Self { settings, trust, _lock: lock })
    }

    /// What is in the ssldir, fetching only what is missing from it.
    pub fn credentials(settings: &Settings) -> Result<Credentials> {
        ssldir::credentials(settings)
            .or_else(|_| Enrolment::begin(settings).and_then(|_| ssldir::credentials(settings)))
    }

    pub fn ca(&self) -> Result<Ca<'a>> {
        Ca::connect(self.settings, &self.trust, None)
    }

    fn key(&self) -> Result<Key> {
        let settings = self.settings;
        if let Some(key) = ssldir::key(settings)? {
            return Ok(key);
        }
        log::info(format_args!("Creating a new SSL key for {}", settings.certname.0));
        let pem = Key::generate(settings).doing(|| "Could not make a private key")?;
        let key = Key::from_pem(pem.as_bytes()).doing(|| "Could not use the new private key")?;
        state::save(settings, &settings.hostprivkey, 0o600, pem.as_bytes())?;
        Ok(key)
    }

    /// Submits a request, unless the CA has ours already.
    pub fn submit(&self, ca: &Ca) -> Result<()> {
        let (settings, name, key) = (self.settings, &self.settings.certname.0, self.key()?);
        let request = pki::create_request(settings, &key)?;
        let pem = pki::to_pem("CERTIFICATE REQUEST", &request);
        if let Err(refusal) = ca.submit(&pem) {
            // A CA refuses a second request under one name, which is fine if the first is for this
            // key.
            return match if refusal.kind() == ErrorKind::Failed {
                ca.pending_request().ok().flatten()
            } else {
                None
            } {
                Some(pending) if pki::request_public_key(&pending) == Some(key.public_key) => {
                    Ok(())
                }
                Some(_) => fail!(
                    "The CA has a request for '{name}' from another key; run 'puppetserver ca \
                     clean --certname {name}' there"
                ),
                None if refusal.to_string().contains("already has a requested certificate") => {
                    Ok(())
                }
                None => Err(refusal),
            };
        }
        log::info(format_args!(
            "Certificate Request fingerprint {}",
            pki::fingerprint(Algorithm::Sha256, &request).replacen(')', "):", 1)
        ));
        state::save(settings, &settings.hostcsr, PUBLIC, pem.as_bytes())
    }

    /// False if the certificate is not signed yet.
    pub fn download(&self, ca: &Ca) -> Result<bool> {
        let Some((pem, certificate)) = ca.certificate()? else { return Ok(false) };
        let settings = self.settings;
        ssldir::check(settings, &self.trust, &Identity { certificate, key: self.key()? })
            .doing(|| format!("Could not use the certificate from {}", ca.address))?;
        state::save(settings, &settings.hostcert, PUBLIC, &pem)?;
        let _ = std::fs::remove_file(&settings.hostcsr);
        log::info(format_args!(
            "Downloaded certificate for {} from {}",
            settings.certname.0, ca.address
        ));
        Ok(true)
    }

    fn attempt(settings: &Settings) -> Result<bool> {
        let enrolment = Enrolment::begin(settings)?;
        if ssldir::is_enrolled(settings) {
            return Ok(true);
        }
        let ca = enrolment.ca()?;
        Ok(enrolment.download(&ca)?
            || enrolment.submit(&ca).and_then(|()| enrolment.download(&ca))?)
    }
}

/// Enrols, asking every `interval` until the certificate is signed or `maxwaitforcert` has passed.
pub fn wait_for_certificate(settings: &Settings, interval: Duration) -> Result<()> {
    let since = Instant::now();
    while !ask_for_certificate(settings, interval, since)? {
        wait::sleep(next_asking(settings, interval, since))
            .doing(|| "Could not get a certificate")?;
    }
    Ok(())
}

/// How long to wait before asking again, having waited from `since`.
pub fn next_asking(settings: &Settings, interval: Duration, since: Instant) -> Duration {
    settings
        .maxwaitforcert
        .0
        .map_or(interval, |most| interval.min(most.saturating_sub(since.elapsed())))
}

/// One try. False if it is worth asking again; an error if not.
pub fn ask_for_certificate(
    settings: &Settings,
    interval: Duration,
    since: Instant,
) -> Result<bool> {
    let name = &settings.certname.0;
    let (level, problem) = match Enrolment::attempt(settings) {
        Ok(true) => return Ok(true),
        Ok(false) => (
            log::Level::Notice,
            error!(
                "Certificate for {name} has not been signed yet; run 'puppetserver ca sign \
                 --certname {name}' on the CA"
            ),
        ),
        Err(cause) if interval.is_zero() || cause.kind() == ErrorKind::Stopped => {
            return Err(cause);
        }
        Err(cause) => (log::Level::Err, cause),
    };
    let delay = next_asking(settings, interval, since);
    if interval.is_zero() {
        fail!("{problem}. Exiting now because the waitforcert setting is set to 0.");
    } else if delay.is_zero() {
        fail!("{problem}. Exiting now because the maxwaitforcert timeout has been exceeded.");
    }
    log::at(
        level,
        format_args!("{problem}. Will try again in {:.0} seconds.", delay.as_secs_f64()),
    );
    Ok(false)
}
