//! What Windows says of the host.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ptr::{null, null_mut};

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Win32::Foundation::{ERROR_BUFFER_OVERFLOW, MAX_PATH};
use windows_sys::Win32::NetworkManagement::IpHelper::{
    GAA_FLAG_INCLUDE_GATEWAYS, GetAdaptersAddresses, IF_TYPE_SOFTWARE_LOOPBACK,
    IP_ADAPTER_ADDRESSES_LH,
};
use windows_sys::Win32::NetworkManagement::Ndis::IfOperStatusUp;
use windows_sys::Win32::Networking::WinSock::{
    AF_INET, AF_INET6, SOCKADDR_IN, SOCKADDR_IN6, SOCKET_ADDRESS,
};
use windows_sys::Win32::Security::Authentication::Identity::{GetUserNameExW, NameSamCompatible};
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformationEx, GetTickCount64, GlobalMemoryStatusEx,
    LOGICAL_PROCESSOR_RELATIONSHIP, MEMORYSTATUSEX, OSVERSIONINFOEXW, RelationProcessorCore,
    RelationProcessorPackage,
};
use windows_sys::Win32::System::Threading::{ALL_PROCESSOR_GROUPS, GetActiveProcessorCount};
use windows_sys::Win32::UI::Shell::{CSIDL_COMMON_APPDATA, SHGetFolderPathW};

use super::{buffer, from_wide};
pub use crate::sys::data::{Adapter, Machine};

const WORKSTATION: u8 = 1;

pub fn describe() -> Option<Machine> {
    let mut version = OSVERSIONINFOEXW {
        dwOSVersionInfoSize: size_of::<OSVERSIONINFOEXW>() as u32,
        ..Default::default()
    };
    let mut memory =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    let (mut user, mut length) = ([0; 1024], 1024);
    // SAFETY: each struct states its own size, and the name's buffer is as long as is said.
    unsafe {
        // GetVersionEx would give the version that our manifest asks for.
        RtlGetVersion((&raw mut version).cast());
        GlobalMemoryStatusEx(&mut memory);
        Some(Machine {
            version: [version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber],
            is_server: version.wProductType != WORKSTATION,
            user: GetUserNameExW(NameSamCompatible, user.as_mut_ptr(), &mut length)
                .then(|| from_wide(user.as_ptr())),
            memory_total: memory.ullTotalPhys,
            memory_available: memory.ullAvailPhys,
            uptime_seconds: GetTickCount64() / 1000,
            processor_packages: count_of(RelationProcessorPackage),
            processor_cores: count_of(RelationProcessorCore),
            processor_threads: GetActiveProcessorCount(ALL_PROCESSOR_GROUPS),
            adapters: adapters(),
        })
    }
}

/// Asked of the system, since a service's environment need not say.
pub(super) fn program_data() -> Option<String> {
    let mut path = [0; MAX_PATH as usize];
    // SAFETY: the buffer is as long as the call requires, and on success holds a NUL-terminated
    // string.
    unsafe {
        let found = SHGetFolderPathW(
            null_mut(),
            CSIDL_COMMON_APPDATA as i32,
            null_mut(),
            0,
            path.as_mut_ptr(),
        );
        (found == 0).then(|| from_wide(path.as_ptr()))
    }
}

fn count_of(relation: LOGICAL_PROCESSOR_RELATIONSHIP) -> u32 {
    let mut size = 0;
    // SAFETY: the first call only asks for the size, and the buffer is then as long as is said.
    let records = unsafe {
        GetLogicalProcessorInformationEx(relation, null_mut(), &mut size);
        let mut records = buffer(size);
        if GetLogicalProcessorInformationEx(relation, records.as_mut_ptr().cast(), &mut size) == 0 {
            return 0;
        }
        records
    };
    // Each record starts with its kind and then its length, which is a multiple of eight.
    let length_at = |at: &usize| {
        records.get(at / 8).map(|head| (head >> 32) as usize).filter(|length| *length > 0)
    };
    std::iter::successors(Some(0), |at| Some(at + length_at(at)?))
        .take_while(|at| *at < size as usize)
        .count() as u32
}

/// # Safety
/// It is empty, or points to a socket address of the family that it states.
unsafe fn ip_address(raw: SOCKET_ADDRESS) -> Option<IpAddr> {
    // SAFETY: the caller's promise.
    unsafe {
        match raw.lpSockaddr.as_ref().filter(|_| raw.iSockaddrLength > 0)?.sa_family {
            AF_INET => Some(
                (*raw.lpSockaddr.cast::<SOCKADDR_IN>()).sin_addr.S_un.S_addr.to_ne_bytes().into(),
            ),
            AF_INET6 => Some((*raw.lpSockaddr.cast::<SOCKADDR_IN6>()).sin6_addr.u.Byte.into()),
            _ => None,
        }
    }
}

fn netmask(address: IpAddr, prefix: u8) -> IpAddr {
    let mask = !u128::MAX.checked_shr(prefix.into()).unwrap_or(0);
    if address.is_ipv4() {
        Ipv4Addr::from((mask >> 96) as u32).into()
    } else {
        Ipv6Addr::from(mask).into()
    }
}

fn adapters() -> Vec<Adapter> {
    let mut size = 16 << 10;
    loop {
        let mut room = buffer(size);
        let first = room.as_mut_ptr().cast::<IP_ADAPTER_ADDRESSES_LH>();
        // SAFETY: the buffer is as long as is said, and on success holds the list and all that it
        // points to.
        unsafe {
            match GetAdaptersAddresses(0, GAA_FLAG_INCLUDE_GATEWAYS, null(), first, &mut size) {
                0 => {}
                ERROR_BUFFER_OVERFLOW => continue,
                _ => return Vec::new(),
            }
            let adapter = |raw: &IP_ADAPTER_ADDRESSES_LH| Adapter {
                name: from_wide(raw.FriendlyName),
                mac: raw
                    .PhysicalAddress
                    .iter()
                    .take(raw.PhysicalAddressLength as usize)
                    .copied()
                    .collect(),
                mtu: raw.Mtu,
                dhcp_server: ip_address(raw.Dhcpv4Server),
                has_gateway: !raw.FirstGatewayAddress.is_null(),
                addresses: std::iter::successors(raw.FirstUnicastAddress.as_ref(), |entry| {
                    entry.Next.as_ref()
                })
                .filter_map(|entry| {
                    ip_address(entry.Address).map(|it| (it, netmask(it, entry.OnLinkPrefixLength)))
                })
                .collect(),
            };
            let all = std::iter::successors(first.as_ref(), |raw| raw.Next.as_ref());
            return all
                .filter(|raw| {
                    raw.OperStatus == IfOperStatusUp && raw.IfType != IF_TYPE_SOFTWARE_LOOPBACK
                })
                .map(adapter)
                .collect();
        }
    }
}
