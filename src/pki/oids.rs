//! Object identifiers, and Puppet's short names for its own.

pub const COMMON_NAME: &str = "2.5.4.3";
pub const ALT_NAMES: &str = "2.5.29.17";
pub const KEY_USAGE: &str = "2.5.29.15";
pub const PURPOSES: &str = "2.5.29.37";
pub const SERVER_PURPOSE: &str = "1.3.6.1.5.5.7.3.1";
pub const DELTA_CRL: &str = "2.5.29.27";
pub const CRL_SCOPE: &str = "2.5.29.28";
pub const EXTENSION_REQUEST: &str = "1.2.840.113549.1.9.14";
pub const PUPPET: &str = "1.3.6.1.4.1.34380.1.";
pub const AUTO_RENEW: &str = "1.3.6.1.4.1.34380.1.3.2";

/// In order from 1.
const REGISTERED: &str = "uuid instance_id image_name preshared_key cost_center product project \
                          application service employee created_by environment role \
                          software_version department cluster provisioner region datacenter zone \
                          network securitypolicy cloudplatform apptier hostname owner";

fn named() -> impl Iterator<Item = (String, String)> {
    let registered = REGISTERED
        .split(' ')
        .zip(1..)
        .map(|(name, number)| (format!("pp_{name}"), format!("{PUPPET}1.{number}")));
    let others = [
        ("pp_authorization", "1.3.6.1.4.1.34380.1.3.1"),
        ("pp_auth_auto_renew", AUTO_RENEW),
        ("pp_auth_role", "1.3.6.1.4.1.34380.1.3.13"),
        ("challengePassword", "1.2.840.113549.1.9.7"),
        ("unstructuredName", "1.2.840.113549.1.9.2"),
        ("emailAddress", "1.2.840.113549.1.9.1"),
        ("subjectAltName", ALT_NAMES),
    ];
    registered.chain(others.map(|(name, oid)| (name.to_owned(), oid.to_owned())))
}

pub fn short_names() -> impl Iterator<Item = String> {
    named().map(|(name, _)| name)
}

pub fn by_short_name(wanted: &str) -> Option<String> {
    named().find(|(name, _)| name == wanted).map(|(_, oid)| oid)
}

pub fn short_name(wanted: &str) -> String {
    named().find(|(_, oid)| oid == wanted).map_or_else(|| wanted.to_owned(), |(name, _)| name)
}
