//! The core facts on Windows.

use super::{Facts, hardware, known, network, system};
use crate::sys::accounts;
use crate::sys::host::{Names, Uname};
use crate::sys::machine::{Adapter, Machine};
use crate::sys::registry::Key;
use crate::value::Value;

/// The first build of each, the newest first. Earlier versions cannot run this program.
const DESKTOPS: [(u32, &str); 2] = [(22_000, "11"), (0, "10")];
const SERVERS: [(u32, &str); 4] =
    [(26_100, "2025"), (20_348, "2022"), (17_623, "2019"), (0, "2016")];

pub fn facts(machine: &Machine, uname: &Uname, names: &Names) -> Facts {
    let [major, minor, build] = machine.version;
    let version = Value::from(format!("{major}.{minor}.{build}"));
    let memory = hardware::pool(Some(machine.memory_total), Some(machine.memory_available));
    let mut facts = vec![
        ("kernel", "windows".into()),
        ("kernelrelease", version.clone()),
        ("kernelversion", version),
        ("kernelmajversion", format!("{major}.{minor}").into()),
        (
            "identity",
            known([
                ("privileged", accounts::is_root().into()),
                ("user", machine.user.as_ref().into()),
            ]),
        ),
        ("memory", known([("system", memory.into())])),
        ("networking", networking(names, &machine.adapters)),
        ("os", os(machine, uname)),
        ("processors", processors(machine, uname)),
        ("system_uptime", system::uptime(machine.uptime_seconds)),
    ];
    facts.extend(system::surroundings());
    facts
}

fn registry_text(path: &str, name: &str) -> Option<String> {
    Key::of_machine(path).text(name).map(|text| text.trim().into())
}

fn architecture(uname: &Uname) -> &str {
    if uname.machine == "x86_64" { "x64" } else { &uname.machine }
}

fn os(machine: &Machine, uname: &Uname) -> Value {
    let [major, minor, build] = machine.version;
    let releases = if machine.is_server { &SERVERS[..] } else { &DESKTOPS };
    let release = releases.iter().find(|(first, _)| major == 10 && build >= *first);
    let release =
        Value::from(release.map_or_else(|| format!("{major}.{minor}"), |(_, name)| (*name).into()));
    let current = |name: &str| registry_text(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion", name);
    let windows = known([
        ("display_version", current("DisplayVersion").into()),
        ("edition_id", current("EditionID").into()),
        ("installation_type", current("InstallationType").into()),
        ("product_name", current("ProductName").into()),
        ("release_id", current("DisplayVersion").or_else(|| current("ReleaseId")).into()),
        ("system32", std::env::var("SystemRoot").ok().map(|root| root + r"\system32").into()),
    ]);
    known([
        ("architecture", architecture(uname).into()),
        ("family", "windows".into()),
        ("hardware", (&uname.machine).into()),
        ("name", "windows".into()),
        ("release", known([("full", release.clone()), ("major", release)])),
        ("windows", windows),
    ])
}

fn processors(machine: &Machine, uname: &Uname) -> Value {
    let Machine {
        processor_packages: packages,
        processor_cores: cores,
        processor_threads: threads,
        ..
    } = *machine;
    let model =
        registry_text(r"HARDWARE\DESCRIPTION\System\CentralProcessor\0", "ProcessorNameString");
    known([
        ("cores", cores.checked_div(packages).into()),
        ("count", threads.into()),
        ("isa", architecture(uname).into()),
        (
            "models",
            model.map(|model| Value::array(std::iter::repeat_n(model, packages as usize))).into(),
        ),
        ("physicalcount", packages.into()),
        ("threads", threads.checked_div(cores).into()),
    ])
}

fn networking(names: &Names, adapters: &[Adapter]) -> Value {
    let interface = |adapter: &Adapter| {
        let mac: Vec<_> = adapter.mac.iter().map(|byte| format!("{byte:02X}")).collect();
        let details = [
            ("dhcp", adapter.dhcp_server.map(|server| server.to_string()).into()),
            ("mac", (!mac.is_empty()).then(|| mac.join(":")).into()),
            ("mtu", adapter.mtu.into()),
        ];
        (adapter.name.clone(), network::interface(&adapter.name, &details, &adapter.addresses, ""))
    };
    let usable = || {
        adapters
            .iter()
            .filter(|it| it.addresses.iter().any(|(address, _)| network::is_routable(*address)))
    };
    let primary = usable().find(|adapter| adapter.has_gateway).or_else(|| usable().next());
    network::summary(
        names,
        primary.map(|adapter| adapter.name.as_str()),
        known(adapters.iter().map(interface)),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_server_is_named_by_its_build_and_reached_by_its_gateway() {
        let adapter = |name: &str, address: &str, has_gateway: bool| Adapter {
            name: name.into(),
            mac: vec![2, 0, 0, 0, 0, 0xab],
            has_gateway,
            addresses: vec![(address.parse().unwrap(), "255.255.255.0".parse().unwrap())],
            ..Adapter::default()
        };
        let machine = Machine {
            version: [10, 0, 20_348],
            is_server: true,
            adapters: vec![
                adapter("vEthernet", "198.51.100.1", false),
                adapter("Ethernet 2", "192.0.2.9", true),
            ],
            ..Machine::default()
        };
        let uname = Uname { machine: "x86_64".into(), ..crate::sys::host::uname() };
        let facts =
            Value::compact(facts(&machine, &uname, &Names { hostname: "a".into(), domain: None }));
        let paths = [
            "os.release.major",
            "os.architecture",
            "kernelversion",
            "networking.network",
            "networking.mac",
        ];
        let found = paths.map(|path| facts.dig(path).to_string());
        assert_eq!(found, ["2022", "x64", "10.0.20348", "192.0.2.0", "02:00:00:00:00:AB"]);
    }
}
