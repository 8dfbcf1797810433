//! `poppet ssl`: the steps of getting a certificate, one at a time, and looking at or removing it.

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, error, fail};
use crate::base::text::{self, suggestion};
use crate::client::{self, Enrolment, ssldir};
use crate::http::REPLY_LIMIT;
use crate::pki::algorithms;
use crate::settings::{Kind, Revocation, Settings};
use crate::{log, pki, state, sys};

pub const COMMAND: Subcommand = Subcommand {
    name: "ssl",
    summary: "Manage this node's key and certificate",
    help: "\
Usage: poppet ssl ACTION [OPTIONS]

  bootstrap          Do all that is needed to get a certificate, waiting for
                     it to be signed (--waitforcert 0 not to wait)
  submit_request     Make a key and send a request to the CA
  download_cert      Fetch the certificate, once it is signed
  verify             Check the key, the certificate and its CA
  show               Print the certificate
  clean [--localca]  Remove the key and certificate, and with --localca the
                     CA bundle and CRL. Clean it on the CA first.

Example: poppet ssl bootstrap --server puppet.example.com
",
    run,
};

pub const ACTIONS: [&str; 6] =
    ["bootstrap", "submit_request", "download_cert", "verify", "show", "clean"];

fn run(mut arguments: Arguments) -> Result<u8> {
    let with_ca = arguments.has("--localca");
    let action = arguments.own.subcommand().unwrap_or_default();
    arguments.finish()?;
    let settings = &arguments.configure("agent", Voice::Attended)?;
    let name = &settings.certname.0;
    match action.as_str() {
        "bootstrap" => {
            client::wait_for_certificate(settings, settings.waitforcert)?;
            verified(settings)?;
            log::notice("Completed SSL initialization");
        }
        "submit_request" | "download_cert" => {
            let enrolment = Enrolment::begin(settings)?;
            let ca = enrolment.ca()?;
            if action == "submit_request" {
                enrolment.submit(&ca)?;
                log::notice(format_args!(
                    "Submitted certificate request for '{name}' to {}",
                    ca.address
                ));
            }
            match enrolment.download(&ca)? {
                true => log::notice(format_args!(
                    "Downloaded certificate '{name}' with fingerprint {}",
                    fingerprint(settings, None)?
                )),
                false if action == "download_cert" => {
                    fail!("The certificate for '{name}' has not yet been signed")
                }
                false => log::notice(format_args!(
                    "The certificate for '{name}' has not yet been signed"
                )),
            }
        }
        "verify" => {
            let ssldir::Credentials { trust, identity } = verified(settings)?;
            for (kind, it) in trust
                .authorities
                .iter()
                .rev()
                .map(|it| ("CA", it))
                .chain([("client", &identity.certificate)])
            {
                log::notice(format_args!(
                    "Verified {kind} certificate 'CN={}' fingerprint {}",
                    it.name,
                    pki::fingerprint(Algorithm::Sha256, &it.der())
                ));
            }
        }
        "show" => show(settings)?,
        "clean" => clean(settings, with_ca)?,
        other => fail!("Expected one of {}{}", ACTIONS.join(", "), suggestion(other, ACTIONS)),
    }
    Ok(0)
}

fn verified(settings: &Settings) -> Result<ssldir::Credentials> {
    let credentials = ssldir::credentials(settings)?;
    ssldir::check(settings, &credentials.trust, &credentials.identity)?;
    let ssldir::Credentials { trust, identity } = &credentials;
    // With `leaf`, no other CA's CRL is looked at.
    let mut signers = trust.authorities.clone();
    signers.retain(|it| {
        trust.revocation == Revocation::Chain || identity.certificate.is_issued_by(it)
    });
    if let Some(problem) =
        algorithms::in_chain(&identity.certificate, algorithms::THIS_NODES, &trust.authorities)
            .or_else(|| algorithms::in_crls(&trust.crls, &signers))
    {
        fail!("The certificate for '{}' cannot be verified: {problem}", settings.certname.0);
    }
    if let Some(end) =
        credentials.trust.crls.iter().find(|crl| crl.has_expired()).and_then(|crl| crl.next_update)
    {
        fail!(
            "The CRL in {} expired on {end}; a run fetches a new one if the CA has it",
            settings.hostcrl.display()
        );
    }
    Ok(credentials)
}

/// Of the certificate, or else of the request.
pub fn fingerprint(settings: &Settings, digest: Option<&str>) -> Result<String> {
    let algorithm = Algorithm::parse(&digest.unwrap_or("sha256").to_lowercase())
        .doing(|| "Invalid value for --digest")?;
    let der = match (
        ssldir::certificate(settings)?,
        sys::read_optional(&settings.hostcsr, REPLY_LIMIT)?,
    ) {
        (Some(certificate), _) => certificate.der().to_vec(),
        (_, Some(request)) => pki::from_pem("CERTIFICATE REQUEST", &request)
            .doing(|| settings.hostcsr.display())?
            .concat(),
        _ => fail!(
            "There is no certificate or request to fingerprint; run 'poppet ssl submit_request' \
             first"
        ),
    };
    Ok(pki::fingerprint(algorithm, &der))
}

fn show(settings: &Settings) -> Result<()> {
    let missing = || {
        error!(
            "The certificate is missing from {}; run 'poppet ssl bootstrap'",
            settings.hostcert.display()
        )
    };
    let it = ssldir::certificate(settings)?.ok_or_else(missing)?;
    let fields = [
        ("Subject", format!("CN={}", it.name)),
        ("Issuer", format!("CN={}", it.issuer_name)),
        ("Serial Number", format!("0x{}", text::hex(&it.serial))),
        ("Not Before", it.not_before.to_string()),
        ("Not After", it.not_after.to_string()),
        ("Alternative Names", it.alt_names.join(", ")),
        ("Fingerprint", fingerprint(settings, None)?),
    ];
    let all = fields
        .iter()
        .map(|(name, value)| (*name, value))
        .chain(it.extensions.iter().map(|(name, value)| (name.as_str(), value)));
    all.filter(|(_, value)| !value.is_empty()).for_each(|(name, value)| {
        log::print(format_args!("{name}: {}\n", log::printable(value, &[])))
    });
    Ok(())
}

fn clean(settings: &Settings, with_ca: bool) -> Result<()> {
    let name = &settings.certname.0;
    // On the CA's own host these files are the server's identity.
    if name.eq_ignore_ascii_case(&settings.ca_server.0) && ssldir::is_enrolled(settings) {
        let unknown = || format!("Could not tell whether the CA still has the certificate {name}");
        if Enrolment::begin(settings)
            .and_then(|enrolment| enrolment.ca()?.certificate())
            .doing(unknown)?
            .is_some()
        {
            fail!(
                "The certificate {name} must be cleaned from the CA first: run 'puppetserver ca \
                 clean --certname {name}'"
            );
        }
    }
    let own = [
        ("private key", &settings.hostprivkey),
        ("public key", &settings.hostpubkey),
        ("certificate request", &settings.hostcsr),
        ("certificate", &settings.hostcert),
    ];
    let shared =
        [("local CA certificate", &settings.localcacert), ("local CRL", &settings.hostcrl)];
    for (what, path) in own.into_iter().chain(shared.into_iter().filter(|_| with_ca)) {
        if state::remove(path)? {
            log::notice(format_args!("Removed {what} {}", path.display()));
        }
    }
    Ok(())
}
