//! The `networking` fact, from the kernel's addresses and routes and the DHCP clients' leases.
//! Windows shares the parts that only arrange what was found.

use std::net::{IpAddr, Ipv6Addr};

use super::known;
use super::root::{Root, field};
use crate::sys::host::Names;
use crate::sys::interfaces::Binding;
use crate::value::Value;

/// From the lowest bit up. "noad" is Facter's spelling.
const FLAGS: [&str; 8] = [
    "temporary",
    "noad",
    "optimistic",
    "dadfailed",
    "homeaddress",
    "deprecated",
    "tentative",
    "permanent",
];
const LEASE_DIRECTORIES: [&str; 5] =
    ["/var/lib/dhclient", "/var/lib/dhcp", "/var/lib/dhcp3", "/var/lib/NetworkManager", "/var/db"];
const DHCPCD: &str = "/var/lib/dhcpcd";
const BONDS: &str = "/proc/net/bonding";
const NO_MAC: &str = "00:00:00:00:00:00";
/// What `networking` repeats from the primary interface.
pub const PRIMARY_KEYS: [&str; 10] =
    ["dhcp", "ip", "ip6", "mac", "mtu", "netmask", "netmask6", "network", "network6", "scope6"];

pub fn is_routable(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => !address.is_loopback() && !address.is_link_local(),
        IpAddr::V6(address) => {
            !address.is_loopback() && !address.is_unicast_link_local() && !address.is_unique_local()
        }
    }
}

fn scope(address: Ipv6Addr) -> &'static str {
    match address.segments()[0] & 0xffc0 {
        0xfe80 => "link",
        0xfec0 => "site",
        _ if address.is_loopback() => "host",
        _ => "global",
    }
}

fn binding(name: &str, (address, netmask): (IpAddr, IpAddr), inet6_table: &str) -> Value {
    let (network, scope6, flags): (IpAddr, Value, Value) = match (address, netmask) {
        (IpAddr::V6(address), IpAddr::V6(netmask)) => {
            let row = inet6_table.lines().find(|row| {
                row.starts_with(&crate::base::text::hex(&address.octets()))
                    && row.ends_with(&format!(" {name}"))
            });
            let bits =
                row.and_then(|row| u32::from_str_radix(row.split_whitespace().nth(4)?, 16).ok());
            let flags = bits.map(|bits| {
                Value::array(
                    (0..).zip(FLAGS).filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, flag)| flag),
                )
            });
            ((address & netmask).into(), scope(address).into(), flags.into())
        }
        (IpAddr::V4(address), IpAddr::V4(netmask)) => {
            ((address & netmask).into(), Value::Undef, Value::Undef)
        }
        _ => (address, Value::Undef, Value::Undef),
    };
    let [address, netmask, network] =
        [address, netmask, network].map(|address| Value::from(address.to_string()));
    known([
        ("address", address),
        ("netmask", netmask),
        ("network", network),
        ("scope6", scope6),
        ("flags", flags),
    ])
}

struct LeaseFile {
    name: String,
    text: String,
}

impl LeaseFile {
    fn all(root: &Root) -> Vec<Self> {
        let mut found = Vec::new();
        for directory in LEASE_DIRECTORIES {
            for name in root.list(directory) {
                if name.contains(".lease")
                    && let Some(text) = root.read(&format!("{directory}/{name}"))
                {
                    found.push(Self { name, text });
                }
            }
        }
        found
    }

    fn server(&self, interface: &str) -> Option<&str> {
        // NetworkManager's own client keeps a file for each interface.
        if self.name.starts_with("internal") {
            if !self.name.ends_with(&format!("-{interface}.lease")) {
                return None;
            }
            return field(&self.text, "SERVER_ADDRESS");
        }
        let (_, newest) = self.text.rsplit_once(&format!("interface \"{interface}\";"))?;
        let (_, rest) = newest.split_once("dhcp-server-identifier ")?;
        rest.split(';').next()
    }
}

fn dhcp_server(root: &Root, interface: &str, leases: &[LeaseFile]) -> Option<String> {
    if let Some(index) = root.read(&format!("/sys/class/net/{interface}/ifindex"))
        && let Some(lease) = root.read(&format!("/run/systemd/netif/leases/{index}"))
        && let Some(server) = field(&lease, "SERVER_ADDRESS")
    {
        return Some(server.to_owned());
    }
    let by_text = leases.iter().find_map(|lease| lease.server(interface)).map(str::to_owned);
    by_text.or_else(|| offering_server(&root.bytes(&format!("{DHCPCD}/{interface}.lease"))?))
}

/// dhcpcd keeps the server's own message as its lease.
fn offering_server(message: &[u8]) -> Option<String> {
    const OPTIONS_START: usize = 240;
    const PADDING: u8 = 0;
    const SERVER_IDENTIFIER: u8 = 54;
    const END: u8 = 255;
    let mut options = message.get(OPTIONS_START..)?;
    loop {
        options = match *options {
            [SERVER_IDENTIFIER, 4, a, b, c, d, ..] => {
                return Some(IpAddr::from([a, b, c, d]).to_string());
            }
            [] | [_] | [END, ..] => return None,
            [PADDING, ..] => &options[1..],
            [_, length, ..] => options.get(2 + usize::from(length)..)?,
        };
    }
}

/// A member of a bond takes on the bond's address, so its own is in the bond's table.
fn mac(root: &Root, name: &str, bonds: &str) -> Option<String> {
    let file = |file: &str| root.read(&format!("/sys/class/net/{name}/{file}"));
    let member = bonds.split("Slave Interface: ").find(|it| it.lines().next() == Some(name));
    // Facter overlooks a member that is linked to another interface, such as a VLAN.
    let own = member
        .filter(|_| file("iflink") == file("ifindex"))
        .and_then(|member| field(member, "Permanent HW addr"));
    let address = own.map(str::to_owned).or_else(|| file("address"))?;
    // An IPv4 tunnel has its end's four bytes there.
    (address.len() >= NO_MAC.len() && address != NO_MAC).then_some(address)
}

/// An interface's details, with what follows from its addresses.
pub fn interface(
    name: &str,
    details: &[(&str, Value)],
    addresses: &[(IpAddr, IpAddr)],
    inet6_table: &str,
) -> Value {
    let mut details: Vec<_> =
        details.iter().map(|(key, value)| (key.to_string(), value.clone())).collect();
    for (suffix, is_v6) in [("", false), ("6", true)] {
        let own: Vec<_> =
            addresses.iter().filter(|(address, _)| address.is_ipv6() == is_v6).collect();
        let Some(main) = own.iter().find(|(address, _)| is_routable(*address)).or(own.first())
        else {
            continue;
        };
        let main = binding(name, **main, inet6_table);
        details.push((
            format!("bindings{suffix}"),
            Value::array(own.iter().map(|pair| binding(name, **pair, inet6_table))),
        ));
        let summary = [
            ("ip", "address"),
            ("netmask", "netmask"),
            ("network", "network"),
            ("scope", "scope6"),
        ];
        details.extend(
            summary.map(|(key, source)| (format!("{key}{suffix}"), main.get(source).clone())),
        );
    }
    Value::compact(details)
}

pub fn networking(root: &Root, names: &Names, bindings: &[Binding]) -> Value {
    let inet6_table = root.read("/proc/net/if_inet6").unwrap_or_default();
    let leases = LeaseFile::all(root);
    let mut bonds = String::new();
    for bond in root.list(BONDS) {
        bonds += &root.read(&format!("{BONDS}/{bond}")).unwrap_or_default();
        bonds.push('\n');
    }
    let mut addresses = std::collections::BTreeMap::<&str, Vec<_>>::new();
    for binding in bindings {
        addresses.entry(&binding.interface).or_default().extend(binding.address);
    }

    let describe = |name: &str, addresses: &[(IpAddr, IpAddr)]| {
        let file = |file: &str| format!("/sys/class/net/{name}/{file}");
        let is_physical = root.has(&file("device"));
        // Often -1, for a card that is not real.
        let speed = || root.read(&file("speed"))?.parse::<i64>().ok();
        let details = [
            ("dhcp", dhcp_server(root, name, &leases).into()),
            ("mac", mac(root, name, &bonds).into()),
            ("mtu", root.number(&file("mtu")).into()),
            ("operational_state", root.read(&file("operstate")).into()),
            ("physical", is_physical.into()),
            ("duplex", is_physical.then(|| root.read(&file("duplex"))).into()),
            ("speed", is_physical.then(speed).into()),
        ];
        interface(name, &details, addresses, &inet6_table)
    };
    let interfaces =
        known(addresses.iter().map(|(name, addresses)| (*name, describe(name, addresses))));

    let routes = root.read("/proc/net/route").unwrap_or_default();
    let by_route =
        routes.lines().find_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
            [name, "00000000", _, _, _, _, _, "00000000", ..] if name != "*" => Some(name),
            _ => None,
        });
    let is_up =
        |binding: &&Binding| binding.address.is_some_and(|(address, _)| is_routable(address));
    let primary =
        by_route.or_else(|| bindings.iter().find(is_up).map(|binding| binding.interface.as_str()));
    summary(names, primary, interfaces)
}

pub fn summary(names: &Names, primary: Option<&str>, interfaces: Value) -> Value {
    let repeated =
        PRIMARY_KEYS.map(|key| (key, interfaces.get(primary.unwrap_or_default()).get(key).clone()));
    let own = [
        ("domain", names.domain.as_ref().into()),
        ("fqdn", names.fqdn().into()),
        ("hostname", (&names.hostname).into()),
        ("primary", primary.into()),
        ("interfaces", interfaces),
    ];
    known(own.into_iter().chain(repeated))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::testing::Sample;

    #[test]
    fn the_default_route_names_the_primary_interface() {
        let bind = |interface: &str, address: &str, netmask: &str| Binding {
            interface: interface.into(),
            address: address.parse().ok().zip(netmask.parse().ok()),
        };
        let bindings = [
            bind("br0", "198.51.100.1", "255.255.255.0"),
            bind("eth0", "192.0.2.9", "255.255.255.248"),
            bind("eth0", "fe80::1", "ffff:ffff:ffff:ffff::"),
            bind("eth0", "2001:db8::9", "ffff:ffff::"),
        ];
        let facts = networking(
            &Root::fixture("server"),
            &Names { hostname: "a".into(), domain: Some("test".into()) },
            &bindings,
        );
        let found =
            ["fqdn", "primary", "ip", "network", "ip6", "network6", "scope6", "mac", "dhcp"]
                .map(|key| facts.get(key).to_string());
        assert_eq!(
            found.join(" "),
            "a.test eth0 192.0.2.9 192.0.2.8 2001:db8::9 2001:db8:: global 02:00:00:00:00:01 \
             192.0.2.14"
        );
    }

    #[test]
    fn a_member_of_a_bond_has_its_own_address() {
        let sample = Sample::new(
            "/proc/net/bonding/bond0|Currently Active Slave: eth1
             /proc/net/bonding/bond0|Slave Interface: eth10
             /proc/net/bonding/bond0|Permanent HW addr: 02:00:00:00:00:10
             /proc/net/bonding/bond0|Slave Interface: eth1
             /proc/net/bonding/bond0|Permanent HW addr: 02:00:00:00:00:01
             /sys/class/net/bond0/address|02:00:00:00:00:10
             /sys/class/net/eth1/address|02:00:00:00:00:10
             /sys/class/net/eth1/device|
             /sys/class/net/eth1/speed|-1
             /sys/class/net/gre1/address|c0:00:02:01",
        );
        let bindings =
            ["bond0", "eth1", "gre1"].map(|name| Binding { interface: name.into(), address: None });
        let names = Names { hostname: "a".into(), domain: None };
        let facts = networking(&sample.root, &names, &bindings);
        let found = ["bond0.mac", "eth1.mac", "eth1.speed", "gre1.mac"]
            .map(|path| facts.get("interfaces").dig(path).to_string());
        assert_eq!(found, ["02:00:00:00:00:10", "02:00:00:00:00:01", "-1", ""]);
    }

    #[test]
    fn the_server_is_found_in_a_lease_of_dhcpcd_however_it_is_cut() {
        let mut message = vec![0; 240];
        message.extend([53, 1, 5, 0, 3, 4, 54, 4, 0, 1, 54, 4, 192, 0, 2, 7]);
        assert_eq!(offering_server(&message).as_deref(), Some("192.0.2.7"));
        for length in 0..message.len() {
            assert_eq!(offering_server(&message[..length]), None);
        }
    }
}
