//! One value of an option: how to pass it to iptables, and how to tell whether iptables, which
//! prints its own spelling, has that value.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::options::Kind;
use super::tools::Family;
use crate::base::text::hex;
use crate::types::shared::records::is_digits;

// Each of these tables has words of the form NAME=VALUE.
const PROTOCOLS: &str = "all=0 ip=0 icmp=1 igmp=2 ipencap=4 ipv4=4 tcp=6 cbt=7 udp=17 ipv6=41 \
    gre=47 esp=50 ah=51 ipv6-icmp=58 icmpv6=58 ospf=89 pim=103 vrrp=112 carp=112 sctp=132 \
    udplite=136";
const ICMP_TYPES: &str = "echo-reply=0 destination-unreachable=3 source-quench=4 redirect=5 \
    echo-request=8 router-advertisement=9 router-solicitation=10 time-exceeded=11 \
    parameter-problem=12 timestamp-request=13 timestamp-reply=14 address-mask-request=17 \
    address-mask-reply=18";
const ICMP6_TYPES: &str = "destination-unreachable=1 too-big=2 time-exceeded=3 \
    parameter-problem=4 echo-request=128 echo-reply=129 router-solicitation=133 \
    router-advertisement=134 neighbour-solicitation=135 neighbour-advertisement=136 redirect=137";
const LOG_LEVELS: &str =
    "panic=0 alert=1 crit=2 err=3 error=3 warn=4 warning=4 not=5 notice=5 info=6 debug=7";
const DSCP_CLASSES: &str = "af11=10 af12=12 af13=14 af21=18 af22=20 af23=22 af31=26 af32=28 \
    af33=30 af41=34 af42=36 af43=38 cs1=8 cs2=16 cs3=24 cs4=32 cs5=40 cs6=48 cs7=56 ef=46";

const ADDRESS_TYPES: &str = "UNSPEC UNICAST LOCAL BROADCAST ANYCAST MULTICAST BLACKHOLE \
    UNREACHABLE PROHIBIT THROW NAT XRESOLVE";
pub const VERDICTS: &str = "ACCEPT REJECT DROP";
const TCP_FLAGS: [&str; 6] = ["FIN", "SYN", "RST", "PSH", "ACK", "URG"];
/// With their seconds, longest first.
const UNITS: [(&str, u64); 4] = [("day", 86_400), ("hour", 3_600), ("minute", 60), ("second", 1)];

pub fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

fn pairs(table: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    table.split(' ').filter_map(|pair| pair.split_once('='))
}

fn value_of(name: &str, table: &'static str) -> Option<&'static str> {
    pairs(table).find(|pair| pair.0 == name).map(|pair| pair.1)
}

fn name_of(value: &str, table: &'static str) -> Option<&'static str> {
    pairs(table).find(|pair| pair.1 == value).map(|pair| pair.0)
}

pub fn protocol_name(number: &str) -> Option<&'static str> {
    name_of(number, PROTOCOLS)
}

pub fn dscp_class(value: &str) -> Option<&'static str> {
    name_of(&number(value)?.to_string(), DSCP_CLASSES)
}

/// It cannot be taken for an option, and iptables-save prints it as one word.
pub fn is_word(text: &str) -> bool {
    !text.is_empty()
        && !text.starts_with(['-', '!'])
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || "\"'\\".contains(c))
}

/// As C reads it, and so iptables.
fn number(text: &str) -> Option<u32> {
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (text.get(2..)?, 16),
        [b'0', _, ..] => (text, 8),
        _ => (text, 10),
    };
    u32::from_str_radix(digits, radix).ok()
}

pub fn span(text: &str) -> Option<String> {
    let (low, high) = text.split_once([':', '-']).unwrap_or((text, text));
    let (low, high) = (number(low)?, number(high)?);
    Some(if low == high { low.to_string() } else { format!("{low}:{high}") })
}

/// Such as `10.0.0.0/8`, from an address with any prefix length or netmask, or none.
pub fn network(text: &str) -> Option<String> {
    let left_aligned = |address| match address {
        IpAddr::V4(address) => u128::from(address.to_bits()) << 96,
        IpAddr::V6(address) => address.to_bits(),
    };
    let (address, mask) = text.split_once('/').unwrap_or((text, "whole"));
    let address: IpAddr = address.parse().ok()?;
    let width = if address.is_ipv4() { 32 } else { 128 };
    let length = match mask.parse().map(left_aligned) {
        Ok(mask) if mask.leading_ones() == mask.count_ones() => mask.count_ones(),
        _ if !text.contains('/') => width,
        _ => mask.parse().ok()?,
    };
    let bits = left_aligned(address) & !u128::MAX.checked_shr(length).unwrap_or(0);
    let address = match address {
        IpAddr::V4(_) => IpAddr::V4(Ipv4Addr::from_bits((bits >> 96) as u32)),
        IpAddr::V6(_) => IpAddr::V6(Ipv6Addr::from_bits(bits)),
    };
    (length <= width).then(|| format!("{address}/{length}"))
}

fn address_range(text: &str) -> Option<String> {
    let (first, last) = text.split_once('-')?;
    Some(format!("{}-{}", first.parse::<IpAddr>().ok()?, last.parse::<IpAddr>().ok()?))
}

/// The count and the seconds of its unit, as iptables prints a rate once the kernel has rounded it.
pub fn rate(text: &str, scale: u32) -> Option<(u64, u64)> {
    let (count, unit) = text.split_once('/').unwrap_or((text, "s"));
    let unit = unit.to_ascii_lowercase();
    let (_, seconds) = UNITS.iter().find(|it| !unit.is_empty() && it.0.starts_with(&unit))?;
    let period = (u64::from(scale) * seconds).checked_div(count.parse().ok()?)?;
    let mut printed = None;
    for (_, seconds) in UNITS {
        let whole = u64::from(scale) * seconds;
        let count = whole.checked_div(period)?;
        if printed.is_some() && (period > whole || count < whole % period) {
            break;
        }
        printed = Some((count, seconds));
    }
    printed
}

fn tcp_flags(text: &str) -> Option<String> {
    let given: Vec<&str> = text.split(',').collect();
    if !given.iter().all(|flag| TCP_FLAGS.contains(flag) || matches!(*flag, "ALL" | "NONE")) {
        return None;
    }
    let mut flags = TCP_FLAGS.to_vec();
    flags.retain(|flag| given.contains(flag) || given.contains(&"ALL"));
    Some(if flags.is_empty() { "NONE".to_owned() } else { flags.join(",") })
}

fn time(text: &str) -> Option<String> {
    let parts: Option<Vec<u8>> = text.split(':').map(|part| part.parse().ok()).collect();
    let (hour, minute, second) = match parts?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    Some(format!("{hour:02}:{minute:02}:{second:02}"))
}

/// It may end after any of its fields.
fn date(text: &str) -> Option<String> {
    let (start, rest) = "1970-01-01T00:00:00".split_at_checked(text.len())?;
    let is_alike = |(a, b): (u8, u8)| a == b || a.is_ascii_digit() && b.is_ascii_digit();
    let is_whole = !rest.starts_with(|c: char| c.is_ascii_digit());
    (is_whole && text.bytes().zip(start.bytes()).all(is_alike)).then(|| format!("{text}{rest}"))
}

/// The digits of `|41 00|`.
fn hex_needle(text: &str) -> Option<String> {
    let digits = text.strip_prefix('|')?.strip_suffix('|')?.replace(' ', "");
    digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| digits.to_ascii_lowercase())
}

/// What to pass to iptables, or `None` if the text is not of this kind. Names of hosts, services,
/// users and groups stay as they are.
pub fn spell(kind: Kind, text: &str, family: Family) -> Option<String> {
    let if_so = |is_valid: bool| is_valid.then(|| text.to_owned());
    match kind {
        Kind::Word | Kind::List | Kind::User | Kind::Group | Kind::Reject | Kind::Jump => {
            if_so(is_word(text))
        }
        Kind::Switch | Kind::Text(_) | Kind::Needle => if_so(!text.contains('\0')),
        Kind::Integer | Kind::Number => if_so(number(text).is_some()),
        Kind::Choice(words) | Kind::Verbs(words) => if_so(is_among(text, words)),
        Kind::States(words) => if_so(text.split(',').all(|it| is_among(it, words))),
        Kind::Action => if_so(is_among(text, "accept reject drop")).map(|it| it.to_uppercase()),
        Kind::Ports => {
            let port = |it: &str| span(it).or_else(|| is_word(it).then(|| it.to_owned()));
            Some(text.split(',').map(port).collect::<Option<Vec<_>>>()?.join(","))
        }
        Kind::Span => span(text),
        Kind::Address => network(text).or_else(|| if_so(is_host_name(text))),
        Kind::AddressRange => address_range(text),
        Kind::AddressTypes => {
            let (name, limit) = text.split_once(" --limit-iface-").unwrap_or((text, "in"));
            if_so(is_among(name, ADDRESS_TYPES) && is_among(limit, "in out"))
        }
        Kind::Sets => if_so(text.split(' ').count() == 2 && text.split(' ').all(is_word)),
        Kind::Proto => if_so(value_of(text, PROTOCOLS).is_some()),
        Kind::Icmp => {
            let names = if family == Family::V4 { ICMP_TYPES } else { ICMP6_TYPES };
            value_of(text, names).map(Into::into).or(if_so(text.split('/').all(is_digits)))
        }
        Kind::LogLevel => value_of(text, LOG_LEVELS).map(Into::into).or(if_so(is_digits(text))),
        Kind::Rate(scale) => if_so(rate(text, scale).is_some()),
        Kind::Mark => {
            let (mark, mask) = text.split_once('/').unwrap_or((text, "0xffffffff"));
            Some(format!("{:#x}/{:#x}", number(mark)?, number(mask)?))
        }
        Kind::TcpFlags => {
            let (mask, set) = text.split_once(' ')?;
            Some(format!("{} {}", tcp_flags(mask)?, tcp_flags(set)?))
        }
        Kind::Mac => if_so(is_word(text) && text.len() == 17).map(|it| it.to_ascii_lowercase()),
        Kind::Time => time(text),
        Kind::Date => date(text),
        Kind::Probability => if_so(text.parse().is_ok_and(|it: f64| (0.0..=1.0).contains(&it))),
        Kind::HexNeedle => Some(format!("|{}|", hex_needle(text)?)),
        Kind::DscpClass => {
            Some(text.to_ascii_lowercase()).filter(|it| value_of(it, DSCP_CLASSES).is_some())
        }
    }
}

/// Not `10.1` or `010.0.0.1`, which a resolver would take for addresses that nobody meant.
fn is_host_name(text: &str) -> bool {
    let last_label = text.trim_end_matches('.').rsplit('.').next().unwrap_or_default();
    is_word(text)
        && !text.contains([':', '/', ','])
        && !last_label.bytes().all(|byte| byte.is_ascii_digit())
        && number(last_label).is_none()
}

/// The same for any two spellings of one value, ours or iptables'.
pub fn essence(kind: Kind, text: &str, family: Family) -> String {
    let text = spell(kind, text, family).unwrap_or_else(|| text.to_owned());
    let plainer = match kind {
        Kind::Text(kept) => {
            let bytes = text.as_bytes();
            Some(String::from_utf8_lossy(bytes.get(..kept.into()).unwrap_or(bytes)).into())
        }
        Kind::Integer | Kind::Number => number(&text).map(|it| it.to_string()),
        Kind::States(_) | Kind::List | Kind::Ports => {
            let mut words: Vec<String> = text.split(',').map(Into::into).collect();
            words.sort();
            words.dedup();
            Some(words.join(","))
        }
        Kind::Proto => value_of(&text, PROTOCOLS).map(Into::into),
        Kind::Rate(scale) => rate(&text, scale).map(|(count, unit)| format!("{count}/{unit}")),
        Kind::Probability => {
            let in_the_kernel = |it: f64| (it * f64::from(1u32 << 31)).round() as u64;
            text.parse().ok().map(|it| in_the_kernel(it).to_string())
        }
        Kind::Needle => Some(hex(text.as_bytes())),
        Kind::HexNeedle => hex_needle(&text),
        Kind::DscpClass => value_of(&text, DSCP_CLASSES).map(Into::into),
        // Each has a long name, as `icmp6-addr-unreachable`, and a short one, as `addr-unreach`.
        Kind::Reject => {
            let name = text.trim_start_matches("icmp-").trim_start_matches("icmp6-");
            Some(name.trim_end_matches("able").trim_end_matches("ibited").to_owned())
        }
        _ => None,
    };
    plainer.unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second of each pair is what iptables 1.8.11 printed for the first.
    #[test]
    fn what_iptables_prints_is_the_value_that_it_was_given() {
        for (kind, given, printed) in [
            (Kind::Address, "10.1.2.3/255.0.0.0", "10.0.0.0/8"),
            (Kind::Address, "1.1.1.1/32", "1.1.1.1"),
            (Kind::Address, "2001:DB8:0::1/32", "2001:db8::/32"),
            (Kind::Rate(10_000), "60/minute", "1/sec"),
            (Kind::Rate(1_000_000), "5", "5/sec"),
            (Kind::Span, "5-5", "5"),
            (Kind::Ports, "7,1-5", "1:5,7"),
            (Kind::Mark, "1", "0x1/0xffffffff"),
            (Kind::TcpFlags, "ALL NONE", "FIN,SYN,RST,PSH,ACK,URG NONE"),
            (Kind::Probability, "0.3", "0.29999999981"),
            (Kind::Proto, "vrrp", "112"),
            (Kind::Number, "0x100001", "1048577"),
            (Kind::Time, "6:00", "06:00:00"),
            (Kind::Reject, "addr-unreach", "icmp6-addr-unreachable"),
        ] {
            assert_eq!(essence(kind, given, Family::V4), essence(kind, printed, Family::V4));
        }
    }

    #[test]
    fn values_that_differ_are_told_apart() {
        for (kind, one, other) in [
            (Kind::Address, "10.0.0.0/8", "10.0.0.0/9"),
            (Kind::Rate(10_000), "61/min", "1/sec"),
            (Kind::Mark, "1", "1/1"),
            (Kind::Reject, "icmp-net-prohibited", "icmp-net-unreachable"),
        ] {
            assert_ne!(essence(kind, one, Family::V4), essence(kind, other, Family::V4));
        }
    }

    #[test]
    fn only_whole_fields_of_a_date_are_filled_in() {
        assert_eq!(date("2020-03").unwrap(), "2020-03-01T00:00:00");
        assert_eq!(["2020-03-1", "2020-3-1T1", ""].map(date), [None, None, None]);
    }

    #[test]
    fn a_doubtful_address_is_neither_an_address_nor_a_name() {
        for text in ["10.1", "010.0.0.1", "0x7f", "1.1.1.1/33", "1.1.1.1/", "1.0.0.0/255.0.255.0"] {
            assert_eq!(spell(Kind::Address, text, Family::V4), None, "{text}");
        }
        assert_eq!(network("1.2.3.4/0").unwrap(), "0.0.0.0/0");
    }
}
