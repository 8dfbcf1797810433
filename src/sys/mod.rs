//! The operating system. Outside tests, all `unsafe`, `cfg(unix)` and `cfg(windows)` live here.
//!
//! `unix` and `windows` have the same modules with the same items, and each difference between them
//! has a name: how paths are spelled (`paths`), how a command line is split (`shell`), where
//! Puppet's directories are (`layout`), what permissions a file has (`files`). What only one of
//! them can do fails by name in the other's `absent`, so all the code above is compiled for both.

mod data;
pub mod local_time;
pub mod outlet;
mod read;
pub mod signals;
pub mod staged;
#[cfg(unix)]
mod unix;
pub mod wait;
#[cfg(windows)]
mod windows;

pub use platform::*;
pub use read::read_optional;

/// Where a Unix system keeps its own programs.
pub const SYSTEM_DIRECTORIES: [&str; 4] = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
#[cfg(unix)]
use unix as platform;
#[cfg(windows)]
use windows as platform;

/// Only for the list of types. Other code asks for the difference that matters to it.
pub const IS_WINDOWS: bool = cfg!(windows);
/// What Windows calls the service, and its source in the Event Log.
pub const SERVICE_NAME: &str = "poppet";

pub fn random<const N: usize>() -> std::io::Result<[u8; N]> {
    use ring::rand::{SecureRandom, SystemRandom};
    let mut bytes = [0; N];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| std::io::Error::other("the system gave no random numbers"))?;
    Ok(bytes)
}
