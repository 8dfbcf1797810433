//! `redis_server_version`, from puppet-redis.

use super::host::{ask, capture};
use crate::process;

/// The servers whose banner a release can read.
#[derive(Clone, Copy, PartialEq)]
pub enum Knows {
    /// Also the oldest, which say `version` where later ones say `v=`.
    AnyRedis,
    ModernRedis,
    ModernRedisAndValkey,
}

pub fn version(knows: Knows) -> Option<String> {
    let is_valkey =
        knows == Knows::ModernRedisAndValkey && process::which("redis-server").is_none();
    let (program, name) =
        if is_valkey { ("valkey-server", "Valkey") } else { ("redis-server", "Redis") };
    parse(&ask(program, &["-v"])?, name, knows).map(str::to_owned)
}

fn parse<'a>(said: &'a str, name: &str, knows: Knows) -> Option<&'a str> {
    let marker = if knows == Knows::AnyRedis && !said.contains("v=") { "version " } else { "v=" };
    capture(&format!(r"{name} server {marker}([\w.]+)."), said)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_older_releases_read_the_oldest_banner() {
        let old = "Redis server version 2.4.10 (00000000:0)";
        let new = "Redis server v=7.0.15 sha=00000000:0 malloc=jemalloc-5.3.0 bits=64";
        assert_eq!(parse(old, "Redis", Knows::AnyRedis), Some("2.4.10"));
        assert_eq!(parse(old, "Redis", Knows::ModernRedis), None);
        assert_eq!(parse(new, "Redis", Knows::AnyRedis), Some("7.0.15"));
        assert_eq!(parse(new, "Redis", Knows::ModernRedis), Some("7.0.15"));
    }

    #[test]
    fn valkey_counts_only_under_its_own_name() {
        let said = "Valkey server v=8.1.1 sha=00000000:0 malloc=jemalloc-5.3.0 bits=64";
        assert_eq!(parse(said, "Valkey", Knows::ModernRedisAndValkey), Some("8.1.1"));
        assert_eq!(parse(said, "Redis", Knows::ModernRedisAndValkey), None);
    }
}
