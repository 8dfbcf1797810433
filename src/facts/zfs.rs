//! OpenFact's facts about the versions and features that ZFS supports, where it is installed.

use super::Facts;
use super::root::Root;

/// The numbers in the table of versions.
fn versions(listing: &str) -> Vec<&str> {
    let indented = listing.lines().filter(|line| line.starts_with([' ', '\t']));
    let words = indented.filter_map(|line| line.split_whitespace().next());
    words.filter(|word| word.parse::<u32>().is_ok()).collect()
}

fn feature(line: &str) -> Option<&str> {
    let name = line.trim_end_matches("(read-only compatible)").trim_end();
    let is_plain = |byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_');
    (!name.is_empty() && name.bytes().all(is_plain)).then_some(name)
}

pub fn facts(root: &Root) -> Facts {
    let mut facts = Facts::new();
    // Without its driver, the tools would try to load it.
    if !root.has("/sys/module/zfs") {
        return facts;
    }
    let listing = |program| root.ask(program, &["upgrade", "-v"]).unwrap_or_default();
    let (of_file_systems, of_pools) = (listing("zfs"), listing("zpool"));
    let numbers = versions(&of_file_systems);
    if let Some(newest) = numbers.last() {
        facts.push(("zfs_featurenumbers", numbers.join(",").into()));
        facts.push(("zfs_version", (*newest).into()));
    }
    let numbers = versions(&of_pools);
    if let Some(newest) = numbers.last() {
        let features: Vec<_> = of_pools.lines().filter_map(feature).collect();
        facts.push(("zpool_featureflags", features.join(",").into()));
        facts.push(("zpool_featurenumbers", numbers.join(",").into()));
        // The number of any pool that has feature flags.
        facts.push(("zpool_version", if features.is_empty() { *newest } else { "5000" }.into()));
    }
    facts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::testing::Sample;
    use crate::value::Value;

    const TOOLS: &str = "/usr/sbin/zfs|VER  DESCRIPTION
        /usr/sbin/zfs| 1   Initial ZFS filesystem version
        /usr/sbin/zfs| 2   Enhanced directory entries
        /usr/sbin/zpool|FEAT DESCRIPTION
        /usr/sbin/zpool|async_destroy                         (read-only compatible)
        /usr/sbin/zpool|     Destroy filesystems asynchronously.
        /usr/sbin/zpool|lz4_compress
        /usr/sbin/zpool| 1   Initial ZFS version
        /usr/sbin/zpool| 28  Multiple vdev replacements
        ";

    #[test]
    fn the_tools_are_asked_only_once_the_driver_is_loaded() {
        assert!(facts(&Sample::new(TOOLS).root).is_empty());
        let loaded = Sample::new(&format!("{TOOLS}/sys/module/zfs/version|2.2.2"));
        assert_eq!(
            Value::hash(facts(&loaded.root)).to_string(),
            "{'zfs_featurenumbers' => '1,2', 'zfs_version' => '2', 'zpool_featureflags' => \
             'async_destroy,lz4_compress', 'zpool_featurenumbers' => '1,28', 'zpool_version' => \
             '5000'}"
        );
    }
}
