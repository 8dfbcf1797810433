//! `firewall` and `firewallchain`: the rules and chains of iptables and ip6tables.
//!
//! | Job | Files |
//! |---|---|
//! | a manifest's wish | `options`, `values`, `setting`, `wanted`, `conflicts`, `chain_spec` |
//! | what is on the host | `tools`, `dump`, `reading`, `tables`, `names`, `listing` |
//! | before the run | `generation`, `survey` |
//! | at a resource's turn | `rule`, `copies`, `chain`, `guard`, `wording`, `saving`, `notes` |

mod chain;
mod chain_spec;
mod conflicts;
mod copies;
mod dump;
mod generation;
mod guard;
mod listing;
mod names;
mod notes;
mod options;
mod reading;
mod rule;
mod saving;
mod setting;
mod survey;
mod tables;
mod tools;
mod values;
mod wanted;
mod wording;

use options::OPTIONS;

use crate::resource::{Attribute, Type};
use crate::types::shared::releases;

const TYPES: &[&str] = &["firewall", "firewallchain"];
const TABLES: &str = "filter nat mangle raw rawpost broute security";
/// What the older generation's resources require by themselves.
const PACKAGES: [&str; 3] = ["iptables", "iptables-persistent", "iptables-services"];

pub static RULE: Type = Type {
    doc: "A rule of iptables or ip6tables. Its name is its comment, and a new rule is placed among \
          those of its chain by name. Changes are saved where Debian, Red Hat, Arch and SUSE load \
          them from.\n\n\
          The site's release of the module decides what applies. Before 7.0 a rule has action, \
          port and provider, and requires its chains and the packages and services of iptables. \
          From 7.0 on it has protocol, and jump takes the verdicts.\n\n\
          Most attributes are listed with the option that they stand for. Where iptables can \
          negate it, a value may start with '! '. proto defaults to tcp. As in Puppet, only the \
          attributes that are given are compared.",
    module: releases::FIREWALL,
    attributes: &RULE_ATTRIBUTES,
    providers: &[("iptables", "IPv4, before 7.0."), ("ip6tables", "IPv6, before 7.0.")],
    differences: &[
        "A purge and a new policy of drop wait for the rules that follow them. They let resources \
         of other types by only while a rule is missing or unreadable and no purged rule can \
         block traffic, and never hold back what depends on them.",
        "They are skipped if by then a rule is known to fail, or was skipped and is not on the \
         host; so is a new rule that drops or rejects everything after such a rule.",
        "A live rule with an option that no attribute stands for fails its resource, and is left \
         alone. Ruby ignores the option, or adds a second rule.",
        "A rule is replaced where it stands, and moved when its table, or from 7.0 on its chain or \
         protocol, changes. Ruby overwrites whichever rule has the number that it expects.",
        "Live rules that share a name are a warning, and are removed or replaced together.",
        "Values are compared as the kernel keeps them, so a limit of 60/min is in sync with 1/sec, \
         and a state of ['NEW'] with NEW.",
        "The rules are saved once after a series of changes, or by the next run if that fails.",
        "A host or service name that cannot be resolved fails only its rule.",
        "A rule with a newline in its name or a prefix fails, since iptables-restore would \
         refuse all the saved rules.",
        "icmp => redirect is type 5 for IPv4. Ruby passes 6.",
    ],
    instances: Some(listing::rules),
    inseparable: TYPES,
    survey: survey::survey,
    ..Type::new("firewall", rule::parse)
};

const GENERAL: [Attribute; 7] = [
    Attribute::parameter("name", "A number below 9000 and then words; by default, the title."),
    Attribute::property("ensure", "present, the default, or absent."),
    Attribute::property("protocol", "IPv4, the default, or IPv6; or iptables or ip6tables."),
    Attribute::property("table", "Default: filter."),
    Attribute::property("chain", "Default: INPUT."),
    Attribute::parameter("line", "What iptables-save printed, for a rule that is purged."),
    Attribute::parameter(
        "onduplicaterulebehaviour",
        "error fails a rule whose name is not unique.",
    ),
];

static RULE_ATTRIBUTES: [Attribute; GENERAL.len() + OPTIONS.len()] = {
    let mut all = [const { Attribute::property("", "") }; GENERAL.len() + OPTIONS.len()];
    let mut place = 0;
    while place < all.len() {
        all[place] = match place.checked_sub(GENERAL.len()) {
            Some(index) => Attribute::property(OPTIONS[index].name, OPTIONS[index].spelling),
            None => Attribute { ..GENERAL[place] },
        };
        place += 1;
    }
    all
};

pub static CHAIN: Type = Type {
    doc: "A chain of iptables or ip6tables.",
    module: releases::FIREWALL,
    attributes: &[
        Attribute::parameter(
            "name",
            "CHAIN:TABLE:IPv4 or CHAIN:TABLE:IPv6; by default, the title.",
        ),
        Attribute::property(
            "ensure",
            "present, the default, or absent. From release 7.0 on a chain is flushed first, and a \
             built-in one is only flushed and set to accept.",
        ),
        Attribute::property("policy", "accept or drop, for a built-in chain."),
        Attribute::parameter("purge", "Removes the chain's unmanaged rules. Default: false."),
        Attribute::parameter(
            "ignore",
            "Spares rules whose line in iptables-save matches a pattern.",
        ),
        Attribute::parameter("ignore_foreign", "Spares rules that are not named as Puppet's are."),
    ],
    providers: &[("iptables_chain", "Before 7.0.")],
    differences: &[
        "A purge of chains leaves the built-in ones alone. From 7.0 on, Ruby flushes them.",
        "A chain that a rule leads to, or that is purged and holds a managed rule, fails before \
         it is flushed.",
        "A built-in chain that is empty and accepts counts as absent. Ruby resets it in each run.",
    ],
    needs_early: |_, _| true,
    sweeps: |declaration| declaration.is_switched_on("purge").then(|| "firewall".to_owned()),
    instances: Some(listing::chains),
    inseparable: TYPES,
    ..Type::new("firewallchain", chain::parse)
};
