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
            format!("{:.2} GHz", f64::from(speed) / 1000.0)
        }
    });
    // This is `uname -p`, which only some distributions patch to say anything.
    let has_isa = matches!(os.get("family").as_str(), Some("RedHat" | "Suse"))
        || os.get("name").as_str() == Some("Ubuntu");
    known([
        (
            "cores",
            siblings("core")
                .zip(threads)
                .and_then(|(all, threads)| all.checked_div(threads))
                .into(),
        ),
        ("count", fields(&info, "processor").count().into()),
        ("isa", if has_isa { os.get("hardware").clone() } else { "unknown".into() }),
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

    #[test]
    fn hardware_is_read_from_proc_and_sys() {
        let root = Root::fixture("server");
        assert_eq!(
            processors(&root, &Value::Undef).to_string(),
            "{'cores' => 1, 'count' => 2, 'isa' => 'unknown', 'models' => ['Test CPU', 'Test \
             CPU'], 'physicalcount' => 1, 'speed' => '2.40 GHz', 'threads' => 2}"
        );
        let memory = memory(&root);
        assert_eq!(
            ["system.total", "system.capacity", "swap.used_bytes"]
                .map(|path| memory.dig(path).to_string()),
            ["2.00 GiB", "75.00%", "1024"]
        );
        assert_eq!(dmi(&root).dig("chassis.type").to_string(), "Rack Mount Chassis");
    }
}
