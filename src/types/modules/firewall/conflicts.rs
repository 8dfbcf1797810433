//! The attributes that need or exclude each other.

use super::generation::Generation;
use super::wanted::Wanted;
use crate::base::error::{Result, fail};

/// Each is a condition and what it needs. `a` says that an attribute is given, `a=x|y` that it has
/// one of those values, and `a~x|y` that one is part of its value. Of needs with spaces between
/// them, any will do.
type Needs = &'static [(&'static str, &'static str)];

const OF_BOTH: Needs = &[
    ("burst", "limit"),
    ("jump=DNAT|SNAT", "table=nat"),
    ("jump=DNAT", "todest"),
    ("jump=SNAT", "tosource"),
    ("jump=TEE", "gateway"),
    ("jump=TCPMSS", "set_mss clamp_mss_to_pmtu"),
    ("jump=DSCP", "set_dscp set_dscp_class"),
    ("jump=CT", "table=raw"),
    ("stat_every", "stat_mode=nth"),
    ("stat_packet", "stat_mode=nth"),
    ("stat_probability", "stat_mode=random"),
    ("checksum_fill", "table=mangle"),
    ("connlimit_mask", "connlimit_above connlimit_upto"),
    ("hashlimit_name", "hashlimit_upto hashlimit_above"),
    ("mask", "recent"),
];

const OF_THE_OLDER: Needs = &[
    ("uid", "chain~OUTPUT|POSTROUTING"),
    ("gid", "chain~OUTPUT|POSTROUTING"),
    ("set_mark", "table=mangle"),
    ("dport", "proto~tcp|udp|sctp"),
    ("jump=MASQUERADE", "table=nat"),
    ("chain=PREROUTING|POSTROUTING", "table=nat|mangle|raw|rawpost"),
];

const OF_THE_CURRENT: Needs = &[
    ("isfragment", "proto=tcp"),
    ("rseconds", "recent=update|rcheck"),
    ("rhitcount", "recent=update|rcheck"),
    ("reap", "rseconds"),
    ("string", "string_algo"),
    ("string_hex", "string_algo"),
    ("ctmask", "restore_mark"),
    ("nfmask", "restore_mark"),
];

const EXCLUSIVE: [[&str; 2]; 3] =
    [["action", "jump"], ["rsource", "rdest"], ["hashlimit_upto", "hashlimit_above"]];

fn holds(wanted: &Wanted, condition: &str) -> bool {
    let (name, values) = condition.split_once(['=', '~']).unwrap_or((condition, ""));
    let text = match name {
        "table" => Some(wanted.place.table.as_str()),
        "chain" => Some(wanted.place.chain.as_str()),
        _ => wanted.get(name).map(|it| it.text()),
    };
    let Some(text) = text else { return false };
    values.split('|').any(|it| if condition.contains('=') { text == it } else { text.contains(it) })
}

fn in_words(condition: &str) -> String {
    condition.replace([' ', '|'], " or ").replace(['=', '~'], " => ")
}

pub fn check(wanted: &Wanted) -> Result<()> {
    let own = if wanted.generation == Generation::Older { OF_THE_OLDER } else { OF_THE_CURRENT };
    for (condition, needs) in OF_BOTH.iter().chain(own) {
        if holds(wanted, condition) && !needs.split(' ').any(|need| holds(wanted, need)) {
            fail!("Parameter {} requires {}", in_words(condition), in_words(needs));
        }
    }
    for [one, other] in EXCLUSIVE {
        if holds(wanted, one) && holds(wanted, other) {
            fail!("Only one of the parameters '{one}' and '{other}' can be set");
        }
    }
    // iptables would take some for the options of a match that begin alike.
    let target = wanted.get("action").or(wanted.get("jump")).map_or("", |it| it.text());
    for option in wanted.settings.iter().filter(|it| !it.terms.is_empty()).map(|it| it.option) {
        if !option.is_of_a_match() && !option.owner.is_empty() && option.owner != target {
            fail!("Parameter {} requires jump => {}", option.name, option.owner);
        }
    }
    Ok(())
}
