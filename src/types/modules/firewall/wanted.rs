//! A rule as a manifest has it, and the arguments that make it.

use super::generation::Generation::{self, Current, Older};
use super::options::{Kind, OPTIONS, RuleOption};
use super::setting::Setting;
use super::tools::Family;
use super::values::{self, VERDICTS, is_among, is_word};
use super::{TABLES, conflicts, names};
use crate::base::error::{Error, Result};
use crate::resource::Declaration;
use crate::types::shared::records::is_digits;
use crate::value::Value;

/// The kernel cuts a longer comment short, and the rule would never be found again.
const LONGEST_NAME: usize = 255;

#[derive(Clone)]
pub struct Wanted {
    pub generation: Generation,
    pub name: String,
    pub is_present: bool,
    pub place: Place,
    /// In the order of [`OPTIONS`].
    pub settings: Vec<Setting>,
    pub refuses_duplicates: bool,
}

#[derive(Clone, PartialEq)]
pub struct Place {
    pub family: Family,
    pub table: String,
    pub chain: String,
}

impl Place {
    /// It needs no valid declaration, since the guards ask where a failed rule belongs.
    pub fn of(declaration: &Declaration) -> Self {
        let text = |name, default: &str| {
            declaration.get(name).items().first().map_or(default.into(), Value::to_string)
        };
        let is_v6 = (text("protocol", "") + &text("provider", "")).contains('6');
        let family = if is_v6 { Family::V6 } else { Family::V4 };
        Self { family, table: text("table", "filter"), chain: text("chain", "INPUT") }
    }
}

/// A text attribute that must be one of some words.
pub fn one_of(declaration: &Declaration, name: &str, words: &str) -> Result<Option<String>> {
    match declaration.text(name)? {
        Some(text) if !is_among(&text, words) => Err(not_one_of(declaration, name, words)),
        text => Ok(text),
    }
}

fn not_one_of(declaration: &Declaration, name: &str, words: &str) -> Error {
    let (value, words) = (declaration.get(name).inspect(), words.replace(' ', ", "));
    declaration.invalid(name, format_args!("Invalid value {value}. Valid values are {words}"))
}

pub fn is_present(declaration: &Declaration) -> Result<bool> {
    Ok(one_of(declaration, "ensure", "present absent")?.is_none_or(|it| it == "present"))
}

fn of_the_other_generation(name: &str, generation: Generation) -> Error {
    Error::unsupported(format_args!("the attribute '{name}' of firewall with {generation}"))
}

impl Wanted {
    pub fn parse(declaration: &Declaration, generation: Generation) -> Result<Self> {
        let others = match generation {
            Older => "protocol",
            Current => "provider onduplicaterulebehaviour",
        };
        if let Some(name) = others.split(' ').find(|name| declaration.has(name)) {
            return Err(of_the_other_generation(name, generation));
        }
        let name = declaration.namevar("name");
        // A purge gives the line, and whatever name it found.
        if !declaration.has("line") {
            check_name(declaration, &name, generation)?;
        }
        one_of(declaration, "protocol", "IPv4 IPv6 iptables ip6tables")?;
        one_of(declaration, "table", TABLES)?;
        if declaration.text("chain")?.is_some_and(|it| !is_word(&it)) {
            return Err(declaration.unsupported("chain"));
        }
        let on_duplicate = one_of(declaration, "onduplicaterulebehaviour", "ignore warn error")?;
        let place = Place::of(declaration);
        let mut settings = Vec::new();
        for option in OPTIONS {
            if declaration.has(option.name) || option.kind == Kind::Proto {
                settings.push(setting(declaration, option, generation, place.family)?);
            }
        }
        let wanted = Self {
            generation,
            name,
            is_present: is_present(declaration)?,
            place,
            settings,
            refuses_duplicates: on_duplicate.is_some_and(|it| it == "error"),
        };
        if wanted.is_present && !declaration.has("line") {
            refuse_newlines(declaration, &wanted)?;
        }
        // The current module finds these only when it comes to make the rule.
        if generation == Older {
            conflicts::check(&wanted)?;
        }
        Ok(wanted)
    }

    /// Unless it is a switch that is off.
    pub fn get(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|it| it.option.name == name && !it.terms.is_empty())
    }

    /// Whether it turns away all traffic, or all of a protocol's.
    pub fn shuts_the_door(&self) -> bool {
        let verdict = self.get("action").or(self.get("jump")).map_or("", Setting::text);
        let narrows = |it: &Setting| {
            !it.terms.is_empty()
                && !is_among(it.option.name, "proto action jump reject iniface state ctstate")
        };
        self.is_present && is_among(verdict, "DROP REJECT") && !self.settings.iter().any(narrows)
    }

    /// What follows the chain and the position in a command.
    pub fn arguments(&self) -> Vec<String> {
        let mut settings: Vec<&Setting> = self.settings.iter().collect();
        if self.generation == Older && self.place.family == Family::V6 {
            for pair in [["hop_limit", "icmp"], ["match_mark", "mss"]] {
                let place = |name| settings.iter().position(|it| it.option.name == name);
                if let [Some(one), Some(other)] = pair.map(place) {
                    settings.swap(one, other);
                }
            }
        }
        let mut words: Vec<&str> = Vec::new();
        let mut loaded = Vec::new();
        for setting in settings {
            let option = setting.option;
            let (owner, flag) = self.spelling(setting);
            for (place, term) in setting.terms.iter().enumerate() {
                let shares_its_match = match owner {
                    "addrtype" => self.generation == Older && place == 0,
                    _ => !is_among(owner, "multiport set frag"),
                };
                if option.is_of_a_match() && !(shares_its_match && loaded.contains(&owner)) {
                    words.extend(["-m", owner]);
                    loaded.push(owner);
                }
                if owner == "frag" {
                    words.extend(["--fragid", "0"]);
                }
                words.extend(term.is_negated.then_some("!"));
                words.extend(Some(flag).filter(|it| !it.is_empty()));
                match option.kind {
                    Kind::Switch => {}
                    Kind::Verbs(_) => words.extend(verb(&term.text)),
                    Kind::TcpFlags | Kind::Sets | Kind::AddressTypes => {
                        words.extend(term.text.split(' '));
                    }
                    // As it is printed, or `iptables -D` with the printed words would miss it.
                    Kind::Address if option.is_of_a_match() && !term.text.contains(':') => {
                        words.push(term.text.trim_end_matches("/32"));
                    }
                    _ => words.push(&term.text),
                }
            }
        }
        words.extend(["-m", "comment", "--comment", &self.name]);
        words.into_iter().map(Into::into).collect()
    }

    /// The match and the flag, which for some depend on the rest of the rule.
    fn spelling(&self, setting: &Setting) -> (&str, &'static str) {
        let option = setting.option;
        match option.kind {
            Kind::Icmp if self.place.family == Family::V6 => ("icmp6", "--icmpv6-type"),
            Kind::Ports if !setting.is_multiport => {
                (self.get("proto").map_or("", Setting::text), option.flag.trim_end_matches('s'))
            }
            _ => (option.owner, option.flag),
        }
    }

    /// An attribute as this generation of the module shows it, after its munging.
    pub fn show(&self, setting: &Setting, declared: &Value) -> Value {
        let kind = setting.option.kind;
        let declared = match declared {
            Value::Undef => return "tcp".into(),
            Value::Bool(flag) => return Value::symbol(if *flag { "true" } else { "false" }),
            _ if self.generation == Current => return declared.clone(),
            _ => declared,
        };
        let Some(term) = setting.terms.first() else {
            return if kind == Kind::Address { Value::Undef } else { declared.clone() };
        };
        let text = term.text.as_str();
        match kind {
            Kind::Ports | Kind::States(_) => {
                let mut items: Vec<String> =
                    text.split(',').map(|it| term.signed(&it.replace(':', "-"))).collect();
                if kind != Kind::Ports {
                    items.sort();
                }
                Value::array(items)
            }
            Kind::AddressTypes | Kind::Sets => Value::Array(declared.items().to_vec()),
            Kind::Address if setting.option.is_of_a_match() => declared.clone(),
            Kind::Mark if setting.option.is_of_a_match() => {
                term.signed(text.trim_end_matches("/0xffffffff")).into()
            }
            Kind::Address | Kind::Mark | Kind::Time | Kind::DscpClass => term.signed(text).into(),
            Kind::Icmp | Kind::LogLevel if declared.as_str().is_some() => term.signed(text).into(),
            Kind::Verbs(_) => format!("--{text}").into(),
            _ => declared.items().first().cloned().unwrap_or_default(),
        }
    }
}

fn verb(name: &str) -> Option<&'static str> {
    const VERBS: &str =
        "--set --update --rcheck --remove --loose --validmark --accept-local --invert";
    VERBS.split(' ').find(|it| it.strip_prefix("--") == Some(name))
}

fn check_name(declaration: &Declaration, name: &str, generation: Generation) -> Result<()> {
    // The module's pattern fits any one line. Release 8.5 lets an underscore follow the number.
    if !name.lines().any(|line| names::is_well_formed(&line.replacen('_', "-", 1), generation)) {
        let why = "Invalid value. It must match a number and then words, such as '100 ssh'";
        return Err(declaration.invalid("name", why));
    }
    if name.len() > LONGEST_NAME || name.contains('\0') {
        return Err(declaration.harmful("name", "a comment holds only 255 bytes, and no NUL"));
    }
    Ok(())
}

/// iptables-save prints them as they are.
fn refuse_newlines(declaration: &Declaration, wanted: &Wanted) -> Result<()> {
    let texts = wanted.settings.iter().filter(|it| matches!(it.option.kind, Kind::Text(_)));
    for (name, text) in texts.map(|it| (it.option.name, it.text())).chain([("name", &*wanted.name)])
    {
        if text.contains('\n') {
            let why = "with a newline in it, iptables-restore would load none of the saved rules";
            return Err(declaration.harmful(name, why));
        }
    }
    Ok(())
}

fn setting(
    declaration: &Declaration,
    option: &'static RuleOption,
    generation: Generation,
    family: Family,
) -> Result<Setting> {
    let name = option.name;
    if !option.is_in(generation) {
        return Err(of_the_other_generation(name, generation));
    }
    let default = Value::symbol("tcp");
    let value = if declaration.has(name) { declaration.get(name) } else { &default };
    let Some(setting) = Setting::parse(option, value, generation, family) else {
        return Err(match option.kind {
            _ if value.items().len() != 1 => declaration.unsupported(name),
            Kind::Choice(words) | Kind::Verbs(words) | Kind::States(words) => {
                not_one_of(declaration, name, words)
            }
            Kind::Action => not_one_of(declaration, name, "accept reject drop"),
            // The current module takes any that begins so, such as ipv6-frag.
            Kind::Proto if !value.to_string().trim_start_matches("! ").starts_with("ip") => {
                declaration.invalid(name, "Invalid value. It expects a name, such as tcp or all")
            }
            Kind::Switch => not_one_of(declaration, name, "true false"),
            _ => declaration.unsupported(name),
        });
    };
    if option.only_for.is_some_and(|only| only != family) && !setting.terms.is_empty() {
        return Err(Error::unsupported(format_args!("the attribute '{name}' for {family}")));
    }
    let text = setting.text();
    let is_port = |it: &str| values::span(it).is_some() || generation == Older && !is_digits(it);
    match option.kind {
        Kind::Ports if !text.split(',').all(is_port) => {
            Err(declaration.invalid(name, "it expects numbers and ranges"))
        }
        Kind::Jump if generation == Older && is_among(&text.to_uppercase(), VERDICTS) => {
            let why = "ACCEPT, REJECT or DROP is no destination. Use the action property instead";
            Err(declaration.invalid(name, why))
        }
        _ => Ok(setting),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::error::ErrorKind;

    fn rule() -> Declaration {
        Declaration::new("firewall", "1 a'b")
    }

    fn arguments(declaration: &Declaration, generation: Generation) -> String {
        Wanted::parse(declaration, generation).unwrap().arguments().join(" ")
    }

    #[test]
    fn each_generation_matches_a_port_in_its_own_way() {
        let rule = rule().with("dport", "! 1-2");
        let name = "-m comment --comment 1 a'b";
        assert_eq!(arguments(&rule, Older), format!("-p tcp -m multiport ! --dports 1:2 {name}"));
        assert_eq!(arguments(&rule, Current), format!("-p tcp -m tcp ! --dport 1:2 {name}"));
    }

    #[test]
    fn a_value_that_we_do_not_know_is_never_dropped() {
        for (name, value) in [
            ("icmp", "ping".into()),
            ("source", "! 0.0.0.0/0".into()),
            ("source", Value::array(["10.0.0.1", "10.0.0.2"])),
            ("dport", Value::Array(Vec::new())),
            ("jump", "LOG --log-uid".into()),
            ("iniface", "-j".into()),
            ("hop_limit", "3".into()),
            ("proto", "! ipv6-frag".into()),
            ("action", "accept".into()),
        ] {
            let refusal = Wanted::parse(&rule().with(name, value), Current).err().unwrap();
            assert_eq!(refusal.kind(), ErrorKind::Unsupported, "{name}");
        }
    }
}
