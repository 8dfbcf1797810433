//! What `sshkey`, `ssh_authorized_key` and the `purge_ssh_keys` of `user` share: the types of key,
//! and the authorized_keys file.

mod authorized;
mod file;
mod line;

pub use authorized::{AuthorizedKey, keys_in, unmanaged_keys, usual_path};

/// The full name of a type of key that Puppet knows.
pub fn key_type(given: &str) -> Option<&str> {
    match given {
        "dsa" => Some("ssh-dss"),
        "rsa" => Some("ssh-rsa"),
        "ed25519" => Some("ssh-ed25519"),
        "ecdsa-sk" => Some("sk-ecdsa-sha2-nistp256@openssh.com"),
        "ed25519-sk" => Some("sk-ssh-ed25519@openssh.com"),
        "sk-ecdsa-sha2-nistp256@openssh.com" | "sk-ssh-ed25519@openssh.com" => Some(given),
        _ => match given.strip_suffix("-cert-v01@openssh.com").unwrap_or(given) {
            "ssh-dss" | "ssh-rsa" | "ssh-ed25519" => Some(given),
            "ecdsa-sha2-nistp256" | "ecdsa-sha2-nistp384" | "ecdsa-sha2-nistp521" => Some(given),
            _ => None,
        },
    }
}
