//! What this host is called.

use windows_sys::Win32::System::SystemInformation::{
    COMPUTER_NAME_FORMAT, ComputerNameDnsDomain, ComputerNameDnsHostname, GetComputerNameExW,
};

use super::registry::Key;
pub use crate::sys::data::{Names, Uname};

/// Windows's own version is in [`super::machine`].
pub fn uname() -> Uname {
    let node = Names::find().hostname;
    Uname {
        system: "windows".into(),
        node,
        release: String::new(),
        machine: std::env::consts::ARCH.into(),
    }
}

fn computer_name(format: COMPUTER_NAME_FORMAT) -> Option<String> {
    let (mut name, mut length) = ([0; 256], 256);
    // SAFETY: the buffer is as long as is said.
    super::check(unsafe { GetComputerNameExW(format, name.as_mut_ptr(), &mut length) }).ok()?;
    Some(String::from_utf16_lossy(&name[..length as usize])).filter(|name| !name.is_empty())
}

impl Names {
    /// Nothing forks here.
    pub fn find_before_forking() -> Self {
        Self::find()
    }

    /// The domain is the primary DNS suffix, or else the one that DHCP gave.
    pub fn find() -> Self {
        let tcpip = Key::of_machine(r"SYSTEM\CurrentControlSet\Services\Tcpip\Parameters");
        let from_dhcp = || tcpip.text("DhcpDomain").filter(|domain| !domain.is_empty());
        Self {
            hostname: computer_name(ComputerNameDnsHostname).unwrap_or_default(),
            domain: computer_name(ComputerNameDnsDomain).or_else(from_dhcp),
        }
    }
}
