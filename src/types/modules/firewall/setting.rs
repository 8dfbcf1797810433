//! An attribute with its value, whether a manifest gives it or a live rule has it.

use std::net::ToSocketAddrs;
use std::path::Path;

use super::generation::Generation;
use super::options::{Kind, RuleOption};
use super::tools::Family;
use super::values::{self, is_among};
use crate::base::error::{Result, error};
use crate::base::text::MIB;
use crate::resource::Context;
use crate::sys;
use crate::types::shared::records::is_digits;
use crate::value::Value;

/// The targets that the current module takes in any case.
const COMMON_TARGETS: &str =
    "ACCEPT REJECT DROP QUEUE RETURN DNAT SNAT LOG NFLOG MASQUERADE REDIRECT MARK CT";

/// One use of an option.
#[derive(Clone)]
pub struct Term {
    pub is_negated: bool,
    pub text: String,
}

#[derive(Clone)]
pub struct Setting {
    pub option: &'static RuleOption,
    /// None for a switch that is off, and for an address that stands for all.
    pub terms: Vec<Term>,
    /// For ports: whether they are matched by multiport.
    pub is_multiport: bool,
}

impl Term {
    fn parse(option: &RuleOption, text: &str) -> Self {
        match text.strip_prefix('!').filter(|_| option.is_negatable) {
            Some(rest) => Self { is_negated: true, text: rest.trim_start_matches(' ').into() },
            None => Self { is_negated: false, text: text.into() },
        }
    }

    /// As a manifest has it.
    pub fn signed(&self, text: &str) -> String {
        format!("{}{text}", if self.is_negated { "! " } else { "" })
    }
}

/// A list is negated as a whole: by its first item, or by all.
fn join(items: Vec<Term>, generation: Generation) -> Option<Term> {
    let is_negated = items.first()?.is_negated;
    let negated = items.iter().filter(|it| it.is_negated).count();
    let by_the_first = generation == Generation::Current && is_negated && negated == 1;
    let texts: Vec<&str> = items.iter().map(|it| it.text.as_str()).collect();
    (negated == 0 || negated == items.len() || by_the_first)
        .then(|| Term { is_negated, text: texts.join(",") })
}

impl Setting {
    /// `None` if the value is not one that we know for this attribute.
    pub fn parse(
        option: &'static RuleOption,
        value: &Value,
        generation: Generation,
        family: Family,
    ) -> Option<Self> {
        let (kind, is_older) = (option.kind, generation == Generation::Older);
        let mut terms = Vec::new();
        for item in value.items() {
            if matches!(item, Value::Undef | Value::Array(_) | Value::Hash(_) | Value::Bytes(_)) {
                return None;
            }
            terms.push(Term::parse(option, &item.to_string()));
        }
        match kind {
            Kind::AddressTypes | Kind::Sets if !terms.is_empty() => {}
            Kind::Verbs(_) if option.name == "rpfilter" && !terms.is_empty() => {}
            Kind::Ports | Kind::States(_) => terms = vec![join(terms, generation)?],
            // The older module passes only the first of an array of days.
            Kind::List if !is_older => terms = vec![join(terms, generation)?],
            _ if terms.len() == 1 => {}
            _ => return None,
        }
        for term in &mut terms {
            term.text = values::spell(kind, &term.text, family)?;
            let in_capitals = term.text.to_uppercase();
            if kind == Kind::Jump && !is_older && is_among(&in_capitals, COMMON_TARGETS) {
                term.text = in_capitals;
            }
        }
        let first = terms.first()?;
        match kind {
            Kind::Switch if first.text == "false" => terms.clear(),
            Kind::Switch if first.text != "true" => return None,
            Kind::Text(_) | Kind::Needle if first.text.is_empty() => return None,
            // The module drops it even when it is negated, so that the rule matches everything.
            Kind::Address if first.text.ends_with("/0") && first.is_negated => return None,
            Kind::Address if first.text.ends_with("/0") => terms.clear(),
            _ => {}
        }
        let is_multiport = kind == Kind::Ports && (is_older || matches!(value, Value::Array(_)));
        Some(Self { option, terms, is_multiport })
    }

    pub fn text(&self) -> &str {
        self.terms.first().map_or("", |it| &it.text)
    }

    /// Equal for two settings that mean the same.
    pub fn essence(&self, family: Family) -> Vec<String> {
        let essence = |it: &Term| it.signed(&values::essence(self.option.kind, &it.text, family));
        let mut all: Vec<String> = self.terms.iter().map(essence).collect();
        all.sort();
        all
    }

    /// Puts numbers in place of names. Of a host's addresses, that in `live` is preferred, so that
    /// a rule does not follow a rotating answer.
    pub fn resolve(&mut self, cx: &Context, family: Family, live: Option<&Self>) -> Result<()> {
        for term in &mut self.terms {
            let text = term.text.as_str();
            term.text = match self.option.kind {
                Kind::Address if values::network(text).is_none() => {
                    host(text, family, live.and_then(|it| values::network(it.text())))?
                }
                Kind::Ports => text.split(',').map(port).collect::<Result<Vec<_>>>()?.join(","),
                Kind::User | Kind::Group if text.split('-').all(is_digits) => continue,
                // One that does not exist is for iptables to refuse: noop may not have made it.
                Kind::User => cx.user(text)?.map_or(text.into(), |it| it.uid.to_string()),
                Kind::Group => cx.group(text)?.map_or(text.into(), |it| it.gid.to_string()),
                _ => continue,
            };
        }
        Ok(())
    }
}

fn host(name: &str, family: Family, preferred: Option<String>) -> Result<String> {
    let mut networks = Vec::new();
    for found in (name, 0).to_socket_addrs().into_iter().flatten() {
        if found.is_ipv4() == (family == Family::V4) {
            networks.extend(values::network(&found.ip().to_string()));
        }
    }
    let chosen = preferred.filter(|it| networks.contains(it)).or(networks.into_iter().next());
    chosen.ok_or_else(|| error!("Failed to resolve hostname {name} to an {family} address"))
}

fn port(text: &str) -> Result<String> {
    if let Some(span) = values::span(text) {
        return Ok(span);
    }
    let services = sys::read_optional(Path::new("/etc/services"), 4 * MIB)?.unwrap_or_default();
    let number = service(&String::from_utf8_lossy(&services), text);
    number.ok_or_else(|| error!("no such service {text} in /etc/services; give its port"))
}

/// The module asks for TCP's port whatever the rule's protocol, so that one is preferred.
fn service(services: &str, name: &str) -> Option<String> {
    let mut found = None;
    for line in services.lines() {
        let words: Vec<&str> = line.split('#').next()?.split_whitespace().collect();
        if words.contains(&name)
            && let Some((number, protocol)) = words.get(1).and_then(|it| it.split_once('/'))
        {
            if protocol == "tcp" {
                return values::span(number);
            }
            found = found.or(values::span(number));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ports(items: [&str; 2], generation: Generation) -> Option<Vec<String>> {
        let option = RuleOption::named("dport").unwrap();
        let setting = Setting::parse(option, &Value::array(items), generation, Family::V4)?;
        Some(setting.essence(Family::V4))
    }

    #[test]
    fn a_list_is_negated_whole_or_not_at_all() {
        assert_eq!(ports(["! 2", "! 1"], Generation::Older).unwrap(), ["! 1,2"]);
        assert_eq!(ports(["! 2", "1"], Generation::Current).unwrap(), ["! 1,2"]);
        assert_eq!(ports(["! 2", "1"], Generation::Older), None);
        assert_eq!(ports(["2", "! 1"], Generation::Current), None);
    }

    #[test]
    fn a_service_is_found_by_any_of_its_names() {
        let services = "# www 1/tcp\r\nx 7/udp\r\nx\t8/tcp\r\nhttp 80/tcp www # web\r\nntp 123/udp";
        let found = ["www", "x", "ntp", "web"].map(|name| service(services, name));
        assert_eq!(found, [Some("80".into()), Some("8".into()), Some("123".into()), None]);
    }
}
