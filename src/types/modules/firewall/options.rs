//! The attributes of a rule, each with the option of iptables that it stands for.

use super::generation::Generation::{self, Current, Older};
use super::tools::Family::{self, V4, V6};
use Kind::*;

/// The form of a value.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// True or false, for an option that takes no value.
    Switch,
    /// Passed on as it is, with no space in it.
    Word,
    /// Any text. The kernel keeps this many bytes.
    Text(u16),
    /// The current module shows it as a number.
    Integer,
    /// The current module shows it as text.
    Number,
    /// One of these words.
    Choice(&'static str),
    /// Some of these words, each of which is an option.
    Verbs(&'static str),
    /// Some of these words, with commas between them.
    States(&'static str),
    /// Words with commas between them, in any order.
    List,
    Ports,
    /// A number, or two with a colon.
    Span,
    Address,
    AddressRange,
    /// Each is a match of its own.
    AddressTypes,
    /// Each is a match of its own.
    Sets,
    Proto,
    Icmp,
    LogLevel,
    /// The kernel keeps the time between packets, in these parts of a second.
    Rate(u32),
    Mark,
    TcpFlags,
    User,
    Group,
    Mac,
    Time,
    Date,
    Probability,
    /// What a packet is searched for, as text.
    Needle,
    HexNeedle,
    DscpClass,
    Reject,
    Action,
    Jump,
}

pub struct RuleOption {
    pub name: &'static str,
    /// In full, as the manual shows it.
    pub spelling: &'static str,
    /// The match or the target that it belongs to. Empty for iptables' own options, and for those
    /// that several targets have.
    pub owner: &'static str,
    pub flag: &'static str,
    pub kind: Kind,
    pub is_negatable: bool,
    pub only_in: Option<Generation>,
    pub only_for: Option<Family>,
    /// What iptables takes if the option is not given, and then may or may not print.
    pub usual: &'static str,
}

/// `spelling` is `-m MATCH FLAG`, `-j TARGET FLAG`, or just the flag.
const fn plain(name: &'static str, spelling: &'static str, kind: Kind) -> RuleOption {
    let (mut owner, mut flag) = ("", spelling);
    if let [b'-', b'm' | b'j', b' ', ..] = spelling.as_bytes() {
        let rest = spelling.split_at(3).1;
        let mut end = 0;
        while end < rest.len() && rest.as_bytes()[end] != b' ' {
            end += 1;
        }
        (owner, flag) = rest.split_at(end);
    }
    let (flag, only_in, only_for) = (flag.trim_ascii_start(), None, None);
    RuleOption {
        name,
        spelling,
        owner,
        flag,
        kind,
        is_negatable: false,
        only_in,
        only_for,
        usual: "",
    }
}

const fn negatable(name: &'static str, spelling: &'static str, kind: Kind) -> RuleOption {
    RuleOption { is_negatable: true, ..plain(name, spelling, kind) }
}

impl RuleOption {
    const fn only_in(self, generation: Generation) -> Self {
        Self { only_in: Some(generation), ..self }
    }

    const fn only_for(self, family: Family) -> Self {
        Self { only_for: Some(family), ..self }
    }

    const fn usually(self, usual: &'static str) -> Self {
        Self { usual, ..self }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        OPTIONS.iter().find(|it| it.name == name)
    }

    pub fn is_in(&self, generation: Generation) -> bool {
        self.only_in.is_none_or(|only| only == generation)
    }

    /// The name of a match is in lower case, and that of a target in capitals.
    pub fn is_of_a_match(&self) -> bool {
        self.owner.starts_with(|c: char| c.is_ascii_lowercase())
    }
}

const STATES: &str = "INVALID ESTABLISHED NEW RELATED UNTRACKED";
const CT_STATES: &str = "INVALID ESTABLISHED NEW RELATED UNTRACKED SNAT DNAT";
const CT_STATUSES: &str = "NONE EXPECTED SEEN_REPLY ASSURED CONFIRMED";

/// In the order in which the module passes them, since a rule's matches are tried in turn.
#[rustfmt::skip]
pub static OPTIONS: &[RuleOption] = &[
    negatable("source", "-s", Address),
    negatable("destination", "-d", Address),
    negatable("iniface", "-i", Word),
    negatable("outiface", "-o", Word),
    negatable("physdev_in", "-m physdev --physdev-in", Word),
    negatable("physdev_out", "-m physdev --physdev-out", Word),
    plain("physdev_is_bridged", "-m physdev --physdev-is-bridged", Switch),
    plain("physdev_is_in", "-m physdev --physdev-is-in", Switch),
    plain("physdev_is_out", "-m physdev --physdev-is-out", Switch),
    negatable("proto", "-p", Proto).usually("all"),
    plain("isfragment", "-f", Switch).only_for(V4),
    plain("ishasmorefrags", "-m frag --fragmore", Switch).only_for(V6),
    plain("islastfrag", "-m frag --fraglast", Switch).only_for(V6),
    plain("isfirstfrag", "-m frag --fragfirst", Switch).only_for(V6),
    plain("stat_mode", "-m statistic --mode", Choice("nth random")),
    plain("stat_every", "-m statistic --every", Integer),
    plain("stat_packet", "-m statistic --packet", Integer).usually("0"),
    plain("stat_probability", "-m statistic --probability", Probability),
    negatable("src_range", "-m iprange --src-range", AddressRange),
    negatable("dst_range", "-m iprange --dst-range", AddressRange),
    negatable("tcp_option", "-m tcp --tcp-option", Number),
    negatable("tcp_flags", "-m tcp --tcp-flags", TcpFlags),
    negatable("uid", "-m owner --uid-owner", User),
    negatable("gid", "-m owner --gid-owner", Group),
    negatable("mac_source", "-m mac --mac-source", Mac),
    negatable("sport", "-m multiport --sports", Ports),
    negatable("dport", "-m multiport --dports", Ports),
    negatable("port", "-m multiport --ports", Ports).only_in(Older),
    negatable("src_type", "-m addrtype --src-type", AddressTypes),
    negatable("dst_type", "-m addrtype --dst-type", AddressTypes),
    plain("socket", "-m socket", Switch),
    plain("pkttype", "-m pkttype --pkt-type", Choice("unicast broadcast multicast")),
    plain("ipsec_dir", "-m policy --dir", Choice("in out")),
    plain("ipsec_policy", "-m policy --pol", Choice("none ipsec")).usually("ipsec"),
    negatable("state", "-m state --state", States(STATES)),
    negatable("ctstate", "-m conntrack --ctstate", States(CT_STATES)),
    negatable("ctproto", "-m conntrack --ctproto", Number),
    negatable("ctorigsrc", "-m conntrack --ctorigsrc", Address),
    negatable("ctorigdst", "-m conntrack --ctorigdst", Address),
    negatable("ctreplsrc", "-m conntrack --ctreplsrc", Address),
    negatable("ctrepldst", "-m conntrack --ctrepldst", Address),
    negatable("ctorigsrcport", "-m conntrack --ctorigsrcport", Span),
    negatable("ctorigdstport", "-m conntrack --ctorigdstport", Span),
    negatable("ctreplsrcport", "-m conntrack --ctreplsrcport", Span),
    negatable("ctrepldstport", "-m conntrack --ctrepldstport", Span),
    negatable("ctstatus", "-m conntrack --ctstatus", States(CT_STATUSES)),
    negatable("ctexpire", "-m conntrack --ctexpire", Span),
    plain("ctdir", "-m conntrack --ctdir", Choice("REPLY ORIGINAL")),
    negatable("hop_limit", "-m hl --hl-eq", Number).only_for(V6),
    negatable("icmp", "-m icmp --icmp-type", Icmp),
    plain("limit", "-m limit --limit", Rate(10_000)),
    plain("burst", "-m limit --limit-burst", Integer).usually("5"),
    plain("length", "-m length --length", Span),
    negatable("recent", "-m recent", Verbs("set update rcheck remove")),
    plain("rseconds", "-m recent --seconds", Integer),
    plain("reap", "-m recent --reap", Switch),
    plain("rhitcount", "-m recent --hitcount", Integer),
    plain("rttl", "-m recent --rttl", Switch),
    plain("rname", "-m recent --name", Word).usually("DEFAULT"),
    plain("mask", "-m recent --mask", Word).usually("255.255.255.255"),
    plain("rsource", "-m recent --rsource", Switch).usually("true"),
    plain("rdest", "-m recent --rdest", Switch),
    negatable("ipset", "-m set --match-set", Sets),
    negatable("string", "-m string --string", Needle),
    negatable("string_hex", "-m string --hex-string", HexNeedle),
    plain("string_algo", "-m string --algo", Choice("bm kmp")),
    plain("string_from", "-m string --from", Integer).usually("0"),
    plain("string_to", "-m string --to", Integer).usually("65535"),
    plain("action", "-j", Action).only_in(Older),
    plain("jump", "-j", Jump),
    plain("goto", "-g", Word),
    plain("queue_num", "-j NFQUEUE --queue-num", Number).usually("0"),
    plain("queue_bypass", "-j NFQUEUE --queue-bypass", Switch),
    plain("nflog_group", "-j NFLOG --nflog-group", Integer).usually("0"),
    plain("nflog_prefix", "-j NFLOG --nflog-prefix", Text(63)),
    plain("nflog_size", "-j NFLOG --nflog-size", Integer),
    plain("nflog_threshold", "-j NFLOG --nflog-threshold", Integer).usually("0"),
    plain("gateway", "-j TEE --gateway", Word),
    plain("clamp_mss_to_pmtu", "-j TCPMSS --clamp-mss-to-pmtu", Switch),
    plain("set_mss", "-j TCPMSS --set-mss", Integer),
    plain("set_dscp", "-j DSCP --set-dscp", Number),
    plain("set_dscp_class", "-j DSCP --set-dscp-class", DscpClass),
    plain("todest", "-j DNAT --to-destination", Word),
    plain("tosource", "-j SNAT --to-source", Word),
    plain("toports", "--to-ports", Word),
    plain("to", "-j NETMAP --to", Word),
    plain("checksum_fill", "-j CHECKSUM --checksum-fill", Switch),
    plain("random_fully", "--random-fully", Switch),
    plain("random", "--random", Switch),
    plain("log_prefix", "-j LOG --log-prefix", Text(29)),
    plain("log_level", "-j LOG --log-level", LogLevel).usually("4"),
    plain("log_uid", "-j LOG --log-uid", Switch),
    plain("log_tcp_sequence", "-j LOG --log-tcp-sequence", Switch),
    plain("log_tcp_options", "-j LOG --log-tcp-options", Switch),
    plain("log_ip_options", "-j LOG --log-ip-options", Switch),
    plain("reject", "-j REJECT --reject-with", Reject).usually("port-unreach"),
    plain("restore_mark", "-j CONNMARK --restore-mark", Switch).only_in(Current),
    plain("nfmask", "-j CONNMARK --nfmask", Number).only_in(Current).usually("0xffffffff"),
    plain("ctmask", "-j CONNMARK --ctmask", Number).only_in(Current).usually("0xffffffff"),
    plain("set_mark", "--set-xmark", Mark),
    negatable("match_mark", "-m mark --mark", Mark),
    negatable("mss", "-m tcpmss --mss", Span),
    plain("connlimit_upto", "-m connlimit --connlimit-upto", Integer).only_in(Current),
    plain("connlimit_above", "-m connlimit --connlimit-above", Integer),
    plain("connlimit_mask", "-m connlimit --connlimit-mask", Integer).usually(WHOLE_ADDRESS),
    negatable("connmark", "-m connmark --mark", Mark),
    plain("time_start", "-m time --timestart", Time).usually("00:00:00"),
    plain("time_stop", "-m time --timestop", Time).usually("23:59:59"),
    plain("month_days", "-m time --monthdays", List),
    plain("week_days", "-m time --weekdays", List).usually("Mon,Tue,Wed,Thu,Fri,Sat,Sun"),
    plain("date_start", "-m time --datestart", Date).usually("1970"),
    plain("date_stop", "-m time --datestop", Date).usually("2038-01-19T03:14:07"),
    plain("time_contiguous", "-m time --contiguous", Switch),
    plain("kernel_timezone", "-m time --kerneltz", Switch),
    plain("u32", "-m u32 --u32", Text(u16::MAX)).only_in(Current),
    plain("hashlimit_upto", "-m hashlimit --hashlimit-upto", Rate(1_000_000)),
    plain("hashlimit_above", "-m hashlimit --hashlimit-above", Rate(1_000_000)),
    plain("hashlimit_name", "-m hashlimit --hashlimit-name", Word),
    plain("hashlimit_burst", "-m hashlimit --hashlimit-burst", Integer).usually("5"),
    plain("hashlimit_mode", "-m hashlimit --hashlimit-mode", List),
    plain("hashlimit_srcmask", "-m hashlimit --hashlimit-srcmask", Integer).usually(WHOLE_ADDRESS),
    plain("hashlimit_dstmask", "-m hashlimit --hashlimit-dstmask", Integer).usually(WHOLE_ADDRESS),
    plain("hashlimit_htable_size", "-m hashlimit --hashlimit-htable-size", Integer).usually("0"),
    plain("hashlimit_htable_max", "-m hashlimit --hashlimit-htable-max", Integer).usually("0"),
    plain("hashlimit_htable_expire", "-m hashlimit --hashlimit-htable-expire", Integer)
        .usually(UNIT_OF_THE_RATE),
    plain("hashlimit_htable_gcinterval", "-m hashlimit --hashlimit-htable-gcinterval", Integer)
        .usually("1000"),
    plain("bytecode", "-m bpf --bytecode", Text(u16::MAX)),
    plain("helper", "-j CT --helper", Word),
    plain("zone", "-j CT --zone", Integer).usually("0"),
    negatable("cgroup", "-m cgroup --cgroup", Number),
    plain("rpfilter", "-m rpfilter", Verbs("loose validmark accept-local invert")),
    plain("notrack", "-j CT --notrack", Switch),
];

/// A usual value: the bits in an address of the rule's family.
pub const WHOLE_ADDRESS: &str = "whole address";
/// A usual value: the milliseconds in the unit of the rule's hashlimit rate.
pub const UNIT_OF_THE_RATE: &str = "unit of the rate";

/// The order in which the older module tells of changes. Those that are not here come last.
pub const OLDER_ORDER: &str = "action source src_range destination dst_range sport dport port \
    dst_type src_type proto mss tcp_flags chain table jump goto iniface outiface tosource todest \
    toports to random_fully random reject log_level log_prefix log_uid log_tcp_sequence \
    log_tcp_options log_ip_options nflog_group nflog_prefix nflog_threshold icmp state ctstate \
    ctstatus connmark connlimit_above connlimit_mask hop_limit limit burst uid gid match_mark \
    set_mark clamp_mss_to_pmtu set_mss pkttype isfragment recent rdest rsource rname";
