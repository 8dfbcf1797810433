//! What the kernel and the resolver call this host. A resolver that does not answer costs a short
//! wait, and then resolv.conf gives the domain.

use std::time::Duration;

use super::{from_c_string, threads};
pub use crate::sys::data::{Names, Uname};
use crate::sys::wait;

const LOOKUP_DEADLINE: Duration = Duration::from_secs(10);

pub fn uname() -> Uname {
    // SAFETY: zeroes are a valid `utsname`, whose fields the kernel leaves NUL-terminated.
    unsafe {
        let mut raw: libc::utsname = std::mem::zeroed();
        libc::uname(&mut raw);
        let [system, node, release, machine] =
            [raw.sysname, raw.nodename, raw.release, raw.machine]
                .map(|field| from_c_string(field.as_ptr()));
        Uname { system, node, release, machine }
    }
}

impl Names {
    /// As Facter finds them: from the kernel, then the resolver, then resolv.conf.
    pub fn find() -> Self {
        Self::find_with(|node| {
            let deadline = wait::after(LOOKUP_DEADLINE);
            wait::in_background(move || canonical_name(&node), deadline).ok().flatten()
        })
    }

    /// [`Self::find`], for a process that may yet fork: a resolver that hangs leaves no thread.
    pub fn find_before_forking() -> Self {
        if !threads::is_alone() {
            return Self::find();
        }
        Self::find_with(|node| {
            let deadline = wait::after(LOOKUP_DEADLINE);
            threads::in_process(|| canonical_name(&node).unwrap_or_default(), deadline).ok()
        })
    }

    fn find_with(resolve: impl FnOnce(String) -> Option<String>) -> Self {
        let node = uname().node;
        if let Some((hostname, domain)) = node.split_once('.') {
            return Self { hostname: hostname.to_owned(), domain: Some(domain.to_owned()) };
        }
        let resolved = resolve(node.clone())
            .and_then(|name| Some(name.strip_prefix(&node)?.strip_prefix('.')?.to_owned()));
        Self {
            hostname: node,
            domain: resolved.or_else(configured_domain).filter(|domain| !domain.is_empty()),
        }
    }
}

fn configured_domain() -> Option<String> {
    let text = std::fs::read_to_string("/etc/resolv.conf").ok()?;
    let first_after =
        |key: &str| text.lines().find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
    first_after("domain")
        .or_else(|| first_after("search"))
        .map(|domain| domain.trim_end_matches('.').to_owned())
}

fn canonical_name(host: &str) -> Option<String> {
    let host = super::c_string(super::net::spellings(host).first()?.as_str()).ok()?;
    // SAFETY: zeroes are valid hints; the answer is read only on success, and freed once.
    unsafe {
        let hints = libc::addrinfo {
            ai_flags: libc::AI_CANONNAME,
            ai_socktype: libc::SOCK_STREAM,
            ..std::mem::zeroed()
        };
        let mut answer = std::ptr::null_mut();
        (libc::getaddrinfo(host.as_ptr(), std::ptr::null(), &hints, &mut answer) == 0).then(|| {
            let name = from_c_string((*answer).ai_canonname);
            libc::freeaddrinfo(answer);
            name
        })
    }
}
