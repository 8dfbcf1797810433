//! Processors, memory and DMI, from /proc and /sys.

use std::collections::BTreeSet;

use super::root::{Root, field, fields};
use super::{known, units};
use crate::value::Value;

/// SMBIOS's chassis types, from 1.
const CHASSIS: [&str; 32] = [
    "Other",
    "",
    "Desktop",
    "Low Profile Desktop",
    "Pizza Box",
    "Mini Tower",
    "Tower",
    "Portable",
    "Laptop",
    "Notebook",
    "Hand Held",
    "Docking Station",
    "All in One",
    "Sub Notebook",
    "Space-Saving",
    "Lunch Box",
    "Main System Chassis",
    "Expansion Chassis",
    "SubChassis",
    "Bus Expansion Chassis",
    "Peripheral Chassis",
    "Storage Chassis",
    "Rack Mount Chassis",
    "Sealed-Case PC",
    "Multi-system",
    "CompactPCI",
    "AdvancedTCA",
    "Blade",
    "Blade Enclosure",
    "Tablet",
    "Convertible",
    "Detachable",
];
const CPUS: &str = "/sys/devices/system/cpu";

/// The flags that each level of x86_64 adds.
const LEVELS: [(&str, &str); 4] = [
    ("x86_64-v1", "cmov cx8 fpu fxsr lm mmx syscall sse2"),
    ("x86_64-v2", "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3"),
    ("x86_64-v3", "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave"),
    ("x86_64-v4", "avx512f avx512bw avx512cd avx512dq avx512vl"),
];

/// What `uname -p` says, which is "unknown" unless the distribution has patched it.
fn isa(root: &Root, os: &Value, cpuinfo: &str) -> String {
    let major = os.dig("release.major").as_int().unwrap_or_default();
    let is_patched = match os.get("family").as_str().unwrap_or_default() {
        "Gentoo" => return field(cpuinfo, "model name").unwrap_or("unknown").to_owned(),
        // Fedora dropped the patch in 38, and so Enterprise Linux in 10.
        "RedHat" => match os.get("name").as_str() {
            Some("Fedora") => major < 38,
            Some("Amazon" | "AzureLinux") => true,
            _ => major < 10,
        },
        "Redhat" | "Suse" => true,
        // Ubuntu's went with GNU's coreutils, in 25.10.
        "Debian" => {
            let is_ubuntu = os.get("name").as_str() == Some("Ubuntu")
                || root.read("/etc/os-release").is_some_and(|it| it.contains("UBUNTU_CODENAME"));
            is_ubuntu && !root.has("/usr/lib/cargo/bin/coreutils/uname")
        }
        _ => false,
    };
    if is_patched { os.get("hardware").to_string() } else { "unknown".to_owned() }
}

/// Facter goes by `isa`, and so finds no levels where that is unknown.
fn extensions(isa: &str, cpuinfo: &str) -> Value {
    let flags = field(cpuinfo, "flags").filter(|_| isa == "x86_64").unwrap_or_default();
    let has = |wanted: &str| flags.split(' ').any(|flag| flag == wanted);
    let levels = LEVELS.iter().filter(|(_, needed)| needed.split(' ').all(has));
    Value::array([isa].into_iter().chain(levels.map(|(level, _)| *level)))
}

pub fn processors(root: &Root, os: &Value) -> Value {
    let Some(info) = root.read("/proc/cpuinfo") else { return Value::Undef };
    let mut packages: BTreeSet<String> = fields(&info, "physical id").map(str::to_owned).collect();
    if packages.is_empty() {
        packages = root
            .list(CPUS)
            .iter()
            .filter_map(|cpu| root.read(&format!("{CPUS}/{cpu}/topology/physical_package_id")))
            .collect();
    }
    let siblings = |kind: &str| {
        let mask = root.read(&format!("{CPUS}/cpu0/topology/{kind}_siblings"))?;
        Some(mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum::<u32>())
    };
    let threads = siblings("thread");
    let megahertz = fields(&info, "cpu MHz")
        .chain(fields(&info, "clock"))
        .last()
        .and_then(|text| text.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u32>().ok());
    let speed = megahertz.filter(|speed| *speed > 0).map(|speed| {
        if speed < 1000 {
            format!("{speed}.00 MHz")
        } else {
            let hundredths = speed.saturating_add(5) / 10;
            format!("{}.{:02} GHz", hundredths / 100, hundredths % 100)
        }
    });
    let isa = isa(root, os, &info);
    known([
        (
            "cores",
            siblings("core")
                .zip(threads)
                .and_then(|(all, threads)| all.checked_div(threads))
                .into(),
        ),
        ("count", fields(&info, "processor").count().into()),
        ("extensions", extensions(&isa, &info)),
        ("isa", isa.into()),
        ("models", Value::array(fields(&info, "model name").chain(fields(&info, "cpu")))),
        ("physicalcount", packages.len().into()),
        ("speed", speed.into()),
        ("threads", threads.into()),
    ])
}

pub fn pool(total: Option<u64>, available: Option<u64>) -> Option<Value> {
    let (total, available) = total.filter(|total| *total > 0).zip(available)?;
    let used = total.saturating_sub(available);
    let sizes = [("available", available), ("total", total), ("used", used)]
        .into_iter()
        .flat_map(|(name, bytes)| units::both(name, bytes));
    Some(Value::hash(sizes.chain([("capacity".to_owned(), units::percent(used, total).into())])))
}

pub fn memory(root: &Root) -> Value {
    let info = root.read("/proc/meminfo").unwrap_or_default();
    let bytes = |key: &str| {
        field(&info, key)?.trim_end_matches(" kB").parse::<u64>().ok()?.checked_mul(1024)
    };
    let available = bytes("MemAvailable")
        .or_else(|| ["MemFree", "Buffers", "Cached"].into_iter().map(bytes).sum());
    known([
        ("swap", pool(bytes("SwapTotal"), bytes("SwapFree")).into()),
        ("system", pool(bytes("MemTotal"), available).into()),
    ])
}

pub fn dmi(root: &Root) -> Value {
    let read = |name: &str| Value::from(root.read(&format!("/sys/class/dmi/id/{name}")));
    let group =
        |files: &[(&str, &str)]| known(files.iter().map(|(name, file)| (*name, read(file))));
    let chassis = read("chassis_type")
        .as_int()
        .and_then(|number| CHASSIS.get(usize::try_from(number).ok()?.checked_sub(1)?).copied());
    known([
        (
            "bios",
            group(&[
                ("release_date", "bios_date"),
                ("vendor", "bios_vendor"),
                ("version", "bios_version"),
            ]),
        ),
        (
            "board",
            group(&[
                ("asset_tag", "board_asset_tag"),
                ("manufacturer", "board_vendor"),
                ("product", "board_name"),
                ("serial_number", "board_serial"),
            ]),
        ),
        (
            "chassis",
            known([
                ("asset_tag", read("chassis_asset_tag")),
                ("type", chassis.filter(|name| !name.is_empty()).into()),
            ]),
        ),
        ("manufacturer", read("sys_vendor")),
        (
            "product",
            group(&[
                ("name", "product_name"),
                ("serial_number", "product_serial"),
                ("uuid", "product_uuid"),
                ("version", "product_version"),
            ]),
        ),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::testing::Sample;

    #[test]
    fn hardware_is_read_from_proc_and_sys() {
        let root = Root::fixture("server");
        assert_eq!(
            processors(&root, &Value::Undef).to_string(),
            "{'cores' => 1, 'count' => 2, 'extensions' => ['unknown'], 'isa' => 'unknown', \
             'models' => ['Test CPU', 'Test CPU'], 'physicalcount' => 1, 'speed' => '2.40 GHz', \
             'threads' => 2}"
        );
        let memory = memory(&root);
        assert_eq!(
            ["system.total", "system.capacity", "swap.used_bytes"]
                .map(|path| memory.dig(path).to_string()),
            ["2.00 GiB", "75.00%", "1024"]
        );
        assert_eq!(dmi(&root).dig("chassis.type").to_string(), "Rack Mount Chassis");
    }

    #[test]
    fn the_levels_of_x86_64_show_only_where_uname_names_the_processor() {
        let sample = Sample::new(
            "/proc/cpuinfo|cpu MHz : 2195.000
             /proc/cpuinfo|flags : fpu cx8 cmov mmx fxsr sse2 syscall lm ssse3 cx16 sse4_1 \
             sse4_2 popcnt lahf_lm avx avx2",
        );
        let levels = "['x86_64', 'x86_64-v1', 'x86_64-v2']";
        for (family, name, major, expected) in [
            ("RedHat", "Rocky", "9", levels),
            ("RedHat", "Rocky", "10", "['unknown']"),
            ("RedHat", "Fedora", "37", levels),
            ("RedHat", "Fedora", "38", "['unknown']"),
            ("RedHat", "Amazon", "2023", levels),
            ("Debian", "Ubuntu", "24.04", levels),
            ("Debian", "Debian", "13", "['unknown']"),
        ] {
            let os = Value::hash([
                ("family", family.into()),
                ("name", name.into()),
                ("hardware", "x86_64".into()),
                ("release", Value::hash([("major", major.into())])),
            ]);
            let found = processors(&sample.root, &os);
            assert_eq!(found.get("extensions").to_string(), expected, "{name} {major}");
            assert_eq!(found.get("speed").to_string(), "2.20 GHz");
        }
    }
}
