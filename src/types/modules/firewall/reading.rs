//! A live rule's words as attributes. Each word must be accounted for, or there is no reading.

use std::iter::Peekable;
use std::slice::Iter;

use super::dump::LiveRule;
use super::generation::Generation;
use super::options::{Kind, OPTIONS, RuleOption, UNIT_OF_THE_RATE, WHOLE_ADDRESS};
use super::setting::{Setting, Term};
use super::tools::Family;
use super::values::{self, VERDICTS, is_among};
use crate::base::error::{Result, error};
use crate::value::Value;

/// The protocols that have a match for a single port or range.
const WITH_PORTS: &str = "tcp udp sctp dccp udplite";

type Words<'a> = Peekable<Iter<'a, String>>;

pub struct Reading {
    pub settings: Vec<Setting>,
    /// Its matches and its target.
    owners: Vec<String>,
    generation: Generation,
    family: Family,
}

/// What the next option belongs to.
#[derive(Clone, Copy)]
enum Owner<'a> {
    Match(&'a str),
    Target(&'a str),
}

impl Reading {
    pub fn of(rule: &LiveRule, generation: Generation, family: Family) -> Result<Self> {
        let mut reading = Self { settings: Vec::new(), owners: Vec::new(), generation, family };
        let mut words = rule.words.iter().peekable();
        let mut owner = Owner::Match("");
        while let Some(mut word) = words.next() {
            let is_negated = word == "!";
            if is_negated {
                word = words.next().unwrap_or(word);
            }
            let next = words.peek().map_or("", |it| it.as_str());
            let understood = if word == "-m" {
                owner = Owner::Match(next);
                words.next();
                reading.open_match(next, &mut words)
            } else {
                if word == "-j" {
                    owner = Owner::Target(next);
                    reading.owners.push(next.to_owned());
                }
                reading.take_option(owner, word, is_negated, &mut words)
            };
            let what = if word == "-m" { next } else { word };
            understood.ok_or_else(|| error!("poppet cannot read '{what}' in the live rule"))?;
        }
        Ok(reading)
    }

    fn open_match(&mut self, name: &str, words: &mut Words) -> Option<()> {
        let name = if name == "icmp6" { "icmp" } else { name };
        let is_repeated = self.owners.iter().any(|it| it == name);
        if is_repeated && !is_among(name, "multiport addrtype set frag") {
            return None;
        }
        self.owners.push(name.to_owned());
        match name {
            "comment" => words.nth(1).map(drop),
            "socket" => self.add(RuleOption::named(name)?, false, "true".into(), false),
            // These two match something even with no option, which no attribute can say.
            "rpfilter" | "frag" if !words.peek()?.starts_with("--") => None,
            _ => (is_among(name, WITH_PORTS) || OPTIONS.iter().any(|it| it.owner == name))
                .then_some(()),
        }
    }

    fn find(&self, owner: Owner, flag: &str, next: &str) -> Option<&'static RuleOption> {
        let is_verdict = self.generation == Generation::Older && is_among(next, VERDICTS);
        let name = match (owner, flag) {
            (_, "-j") if is_verdict => "action",
            (_, "-j") => "jump",
            (Owner::Match(name), "--sport") if is_among(name, WITH_PORTS) => "sport",
            (Owner::Match(name), "--dport") if is_among(name, WITH_PORTS) => "dport",
            (Owner::Match("icmp6"), "--icmpv6-type") => "icmp",
            _ => {
                let fits = |it: &&RuleOption| match (it.kind, owner) {
                    (Kind::Verbs(verbs), Owner::Match(name)) => {
                        it.owner == name && is_among(flag.trim_start_matches('-'), verbs)
                    }
                    _ if it.flag != flag => false,
                    _ if !flag.starts_with("--") => true,
                    (_, Owner::Match(name)) => it.owner == name,
                    (_, Owner::Target(name)) => it.owner == name || it.owner.is_empty(),
                };
                return OPTIONS.iter().find(fits).filter(|it| it.is_in(self.generation));
            }
        };
        RuleOption::named(name)
    }

    fn take_option(
        &mut self,
        owner: Owner,
        flag: &str,
        is_negated: bool,
        words: &mut Words,
    ) -> Option<()> {
        // These come with the options that we pass.
        match flag {
            "--connlimit-saddr" if !is_negated => return Some(()),
            "--fragid" if !is_negated => return words.next_if(|it| *it == "0").map(drop),
            _ => {}
        }
        let option = self.find(owner, flag, words.peek().map_or("", |it| it.as_str()))?;
        let mut text = match option.kind {
            Kind::Switch => "true".to_owned(),
            Kind::Verbs(_) => flag.trim_start_matches('-').to_owned(),
            _ => words.next()?.clone(),
        };
        let second = match option.kind {
            Kind::TcpFlags | Kind::Sets => words.next(),
            Kind::AddressTypes => words.next_if(|it| it.starts_with("--limit-iface-")),
            _ => None,
        };
        if let Some(second) = second {
            text = format!("{text} {second}");
        }
        self.add(option, is_negated, text, matches!(owner, Owner::Match("multiport")))
    }

    fn add(
        &mut self,
        option: &'static RuleOption,
        is_negated: bool,
        text: String,
        is_multiport: bool,
    ) -> Option<()> {
        let term = Term { is_negated, text };
        match self.settings.iter_mut().find(|it| it.option.name == option.name) {
            None => self.settings.push(Setting { option, terms: vec![term], is_multiport }),
            Some(known) => match option.kind {
                Kind::AddressTypes | Kind::Sets | Kind::Verbs(_) => known.terms.push(term),
                _ => return None,
            },
        }
        Some(())
    }

    fn named(&self, name: &str) -> Option<&Setting> {
        self.settings.iter().find(|it| it.option.name == name)
    }

    /// iptables prints some options as others.
    pub fn get(&self, option: &RuleOption) -> Option<&Setting> {
        self.named(option.name).or_else(|| match option.kind {
            Kind::Needle => self.named("string_hex"),
            Kind::HexNeedle => self.named("string"),
            Kind::DscpClass => self.named("set_dscp"),
            _ => None,
        })
    }

    /// What an option that was not printed stands at, if the rule has any use for it.
    fn unprinted(&self, option: &RuleOption) -> Option<String> {
        if !option.owner.is_empty() && !self.owners.iter().any(|it| it == option.owner) {
            return None;
        }
        match option.usual {
            "" | "true" => None,
            WHOLE_ADDRESS => Some(if self.family == Family::V4 { "32" } else { "128" }.into()),
            UNIT_OF_THE_RATE => {
                let rate = self.named("hashlimit_upto").or(self.named("hashlimit_above"))?;
                let Kind::Rate(scale) = rate.option.kind else { return None };
                Some((values::rate(rate.text(), scale)?.1 * 1000).to_string())
            }
            usual => Some(usual.into()),
        }
    }

    pub fn satisfies(&self, wanted: &Setting) -> bool {
        let (option, family) = (wanted.option, self.family);
        let is = match self.get(option) {
            Some(live) => live.essence(family),
            None if wanted.terms.is_empty() => return true,
            None => Vec::from_iter(
                self.unprinted(option).map(|it| values::essence(option.kind, &it, family)),
            ),
        };
        is == wanted.essence(family)
    }

    /// An attribute as this generation of the module shows it.
    pub fn show(&self, option: &RuleOption) -> Value {
        let (kind, is_older) = (option.kind, self.generation == Generation::Older);
        let live = self.get(option);
        if kind == Kind::Switch {
            let is_on = live.is_some_and(|it| !self::is_negated(it));
            return if is_older { is_on.to_string().into() } else { is_on.into() };
        }
        let Some(live) = live else {
            let is_implied = kind == Kind::Proto || is_older && is_among(option.name, IMPLIED);
            return self.unprinted(option).filter(|_| is_implied).into();
        };
        let mut items: Vec<String> = Vec::new();
        for term in &live.terms {
            let text = term.text.as_str();
            match kind {
                Kind::Ports | Kind::States(_) => {
                    for (place, item) in text.split(',').enumerate() {
                        let item = if is_older { item.replace(':', "-") } else { item.into() };
                        items.push(if is_older || place == 0 { term.signed(&item) } else { item });
                    }
                }
                Kind::List if !is_older && option.owner == "time" => {
                    items.extend(text.split(',').map(Into::into));
                }
                Kind::Proto => items.push(term.signed(values::protocol_name(text).unwrap_or(text))),
                Kind::DscpClass => items.extend(values::dscp_class(text).map(Into::into)),
                Kind::Action => items.push(text.to_lowercase()),
                Kind::Verbs(_) if is_older => items.push(term.signed(&format!("--{text}"))),
                _ if live.option.kind != kind => {}
                _ => items.push(term.signed(text)),
            }
        }
        if is_older && matches!(kind, Kind::States(_)) {
            items.sort();
        }
        let item = |text: &String| match text.parse() {
            Ok(number) if !is_older && matches!(kind, Kind::Integer | Kind::List) => {
                Value::Int(number)
            }
            _ => text.into(),
        };
        let is_always_a_list = match kind {
            Kind::Ports => is_older || live.is_multiport,
            Kind::States(_) | Kind::AddressTypes | Kind::Sets => is_older,
            _ => false,
        };
        match &items[..] {
            [] => Value::Undef,
            [only] if !is_always_a_list => item(only),
            _ => Value::Array(items.iter().map(item).collect()),
        }
    }
}

/// The attributes whose usual value the older module shows.
const IMPLIED: &str = "burst log_level";

fn is_negated(setting: &Setting) -> bool {
    setting.terms.iter().any(|it| it.is_negated)
}

#[cfg(test)]
mod tests {
    use super::super::dump::Dump;
    use super::super::dump::tests::SAMPLE;
    use super::*;
    use crate::base::chance::fuzz_text;

    fn read(words: &str) -> Result<Reading> {
        let rule = LiveRule::new("filter", "A", "", words.split(' ').map(Into::into).collect());
        Reading::of(&rule, Generation::Current, Family::V4)
    }

    #[test]
    fn a_word_that_no_attribute_accounts_for_leaves_no_reading() {
        for words in [
            "-m quota --quota 5",
            "-m socket --transparent",
            "-m rpfilter -j DROP",
            "-m policy --dir in --pol ipsec --mode tunnel",
            "-m mark --mark 1 -m mark ! --mark 2",
            "-m tcp --dport 1 -m multiport --dports 2",
            "-m comment --comment a -m comment --comment b",
            "-j LOG --log-macdecode",
            "-s",
        ] {
            assert!(read(words).is_err(), "{words}");
        }
    }

    #[test]
    fn text_is_not_taken_for_an_option() {
        let reading = read("-m comment --comment -j -j LOG --log-prefix -s").unwrap();
        let names: Vec<_> = reading.settings.iter().map(|it| it.option.name).collect();
        assert_eq!(names, ["jump", "log_prefix"]);
    }

    #[test]
    fn any_output_is_read_or_refused() {
        fuzz_text(&[SAMPLE], |text| {
            for rule in Dump::parse(text, &Dump::default()).iter().flat_map(|dump| &dump.rules) {
                assert!(text.contains(&rule.line));
                for generation in [Generation::Older, Generation::Current] {
                    let Ok(reading) = Reading::of(rule, generation, Family::V4) else { continue };
                    for setting in &reading.settings {
                        assert!(reading.satisfies(setting));
                        reading.show(setting.option);
                    }
                }
            }
        });
    }

    #[test]
    fn any_value_is_spelled_or_refused() {
        let samples = ["10.0.0.1/8", "::1/64", "5/min", "0x1/0xf", "ALL SYN", "|41 00|", "1:2,3"];
        fuzz_text(&samples, |text| {
            for option in OPTIONS {
                values::essence(option.kind, text, Family::V6);
            }
        });
    }
}
