//! `host`: an entry in /etc/hosts.
//!
//! A record of `shared::records`, known by its first name. This file has the table and the syntax
//! of a line.

use std::net::Ipv6Addr;
use std::rc::Rc;

use crate::base::error::Result;
use crate::resource::{Attribute, Context, Declaration, Property, Resource, Type};
use crate::types::shared::records::{
    Format, Kind, Managed, Others, Record, Store, Table, Targeted, Wishes, is_digits, is_space,
    is_word,
};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::HOST,
    doc: "An entry in /etc/hosts, known by its first name. Before a run first changes the file, \
          it is copied to the local filebucket, as are the files of mailalias, mount, \
          ssh_authorized_key, sshkey and yumrepo.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The host's name; by default, the title."),
        Attribute::property("ip", "An IPv4 or IPv6 address."),
        Attribute::property(
            "host_aliases",
            "Its other names, in order. An empty array removes them.",
        ),
        Attribute::property("comment", "A comment at the end of the line."),
        Attribute::property(
            "target",
            "The file. Default: /etc/hosts. An entry that is missing there is moved from \
             /etc/hosts or another target.",
        ),
    ],
    providers: &[("parsed", "Edits the file. Other lines stay as they are.")],
    differences: &[
        "Here and in cron, mailalias, mount, ssh_authorized_key, sshkey and yumrepo, only the \
         managed entry is rewritten, and no header is added. Ruby reformats the whole file.",
        "In the same types, a value that would start another entry or not read back, such as one \
         with a line break, fails its resource. Ruby writes it.",
        "Of several lines with one name, such as localhost's, the one that has the wanted address \
         is managed. Ruby always overwrites the last.",
        "Here and in cron, mailalias, mount and sshkey, absent removes every entry with the name. \
         Ruby removes one in each run.",
    ],
    instances: Some(|cx| HOSTS.instances(cx)),
    inseparable: &["host"],
    ..Type::new("host", parse)
};

static HOSTS: Targeted = Targeted {
    format: Format::new("host", |line, _| (1, read(line)), write),
    usual: "/etc/hosts",
    new_mode: 0o600,
};

struct Host {
    ip: Option<Value>,
}

fn read(line: &str) -> Option<Record> {
    let (entry, comment) = line.split_once('#').unwrap_or((line, ""));
    let mut words = entry.split_ascii_whitespace();
    let ip =
        words.next().filter(|ip| ip.starts_with(|it: char| it.is_ascii_hexdigit() || it == ':'))?;
    let record = Record::new(words.next().filter(|name| !name.starts_with('+'))?).with("ip", ip);
    let aliases = Some(Value::array(words)).filter(|aliases| !aliases.items().is_empty());
    Some(record.with("host_aliases", aliases).with("comment", comment.trim_ascii()))
}

fn write(record: &Record, _: &[&str]) -> Result<Vec<String>> {
    let mut columns = vec![record.required("ip")?, record.name.clone()];
    columns.extend(record.get("host_aliases").map(joined));
    columns.extend(
        record.text("comment").filter(|it| !it.is_empty()).map(|comment| format!("# {comment}")),
    );
    Ok(vec![columns.join("\t")])
}

fn joined(aliases: &Value) -> String {
    aliases
        .items()
        .iter()
        .filter(|it| !it.is_absent())
        .map(Value::to_string)
        .collect::<Vec<_>>()
        .join(" ")
}

fn is_address(text: &str) -> bool {
    let is_octet = |part: &str| is_digits(part) && part.len() <= 3 && part.parse::<u8>().is_ok();
    let (address, zone) = text.split_once('%').unwrap_or((text, "none"));
    (text.split('.').count() == 4 && text.split('.').all(is_octet))
        || (address.parse::<Ipv6Addr>().is_ok() && !zone.is_empty() && !zone.contains(is_space))
}

fn is_host_name(name: &str) -> bool {
    let is_label = |it: &str| {
        it.starts_with(is_word)
            && it.ends_with(is_word)
            && it.chars().all(|c| is_word(c) || c == '-')
    };
    name.trim_end_matches('.').split('.').all(is_label)
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let name = declaration.namevar("name");
    let mut wishes = Wishes::of(declaration);
    // A line with a bad name can still be shown and removed.
    let is_written = !wishes.are_listed() && declaration.get("ensure").as_str() != Some("absent");
    if is_written && name.trim_matches('.').is_empty() {
        return Err(declaration.harmful("name", "it names no host"));
    } else if is_written && !is_host_name(&name) {
        return Err(declaration.invalid("name", "Invalid host name"));
    }
    let has_spaced_zone = |ip: &String| {
        ip.trim_ascii().split_once('%').is_some_and(|(_, zone)| zone.contains([' ', '\t']))
    };
    if declaration.list("ip")?.iter().any(has_spaced_zone) {
        return Err(declaration.harmful("ip", "what follows the space would be a host's name"));
    }
    wishes.single("ip", &|text| {
        Some(text.trim_matches([' ', '\t', '\x0b', '\x0c']))
            .filter(|ip| is_address(ip))
            .map(Into::into)
            .ok_or("Invalid IP address")
    })?;
    wishes.list("host_aliases", &|text| match text {
        "" => Err("an alias cannot be empty; use an empty array to remove them all"),
        _ if text.contains(is_space) => {
            Err("an alias cannot hold spaces; give several as an array")
        }
        _ => Ok(text.into()),
    })?;
    wishes.single("comment", &|text| {
        if text.contains(['\n', '\r']) {
            Err("a comment cannot hold a line break")
        } else {
            Ok(text.trim_ascii().into())
        }
    })?;
    Managed::parse(&TYPE, Box::new(Host { ip: wishes.get("ip").cloned() }), name, wishes)
}

impl Kind for Host {
    fn format(&self) -> &'static Format {
        &HOSTS.format
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(HOSTS.home(cx))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        HOSTS.others(cx)
    }

    fn find(&self, _: &str, table: &Table, name: &str) -> Option<usize> {
        let has_address = |at: &usize| {
            table.record(*at).is_some_and(|record| record.get("ip") == self.ip.as_ref())
        };
        table.named(name).iter().copied().rfind(has_address).or_else(|| table.find(name))
    }

    fn matches(&self, field: &str, is: &Value, wanted: &Value) -> bool {
        if field == "host_aliases" { joined(is) == joined(wanted) } else { is.resembles(wanted) }
    }

    fn show_is(&self, property: &Property) -> Option<String> {
        match property.name {
            "host_aliases" if !property.is.is_absent() => Some(joined(&property.is)),
            _ => None,
        }
    }

    fn show_should(&self, property: &Property) -> Option<String> {
        match property.name {
            "host_aliases" => Some(Value::from(joined(&property.should)).inspect()),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    #[test]
    fn entries_round_trip() {
        let entries = [
            "10.0.0.1 a\n",
            " fe80::1%eth0\tb.test  b c#note # more \n",
            "::1 localhost ip6-localhost\n",
        ];
        testing::round_trips(&HOSTS.format, &entries);
        testing::survives_damage(&HOSTS.format, &entries);
    }

    #[test]
    fn addresses_and_names_are_checked() {
        assert!(
            ["010.0.0.255", "::", "::ffff:1.2.3.4", "fe80::1%eth0"].into_iter().all(is_address)
        );
        assert!(
            !["1.2.3", "1.2.3.256", "1.2.3.+4", ":::", "::1%", "::1%a\nb", ""]
                .into_iter()
                .any(is_address)
        );
        assert!(["a", "a-b.c_d.", "1"].into_iter().all(is_host_name));
        assert!(!["", "-a", "a-.b", "a..b", "a b", "a\n"].into_iter().any(is_host_name));
    }
}
