//! `sshkey`: a host's key in ssh_known_hosts.
//!
//! A record of `shared::records`, known by the host and the type of key together. This file has the
//! table and the syntax of a line.

use std::rc::Rc;

use crate::base::error::{Error, Result};
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
use crate::types::shared::records::{
    Format, Kind, Managed, Others, Record, Store, Targeted, Wishes, is_blank_or_comment, is_space,
};
use crate::types::shared::releases;
use crate::types::shared::ssh_keys::key_type;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::SSHKEYS,
    doc: "A host's public key in ssh_known_hosts, known by the host's name and the key's type. \
          The title may give both, as NAME@TYPE.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The host's name; by default, from the title."),
        Attribute::parameter(
            "type",
            "Such as ssh-ed25519, or one of rsa, dsa, ed25519, ecdsa-sk and ed25519-sk.",
        ),
        Attribute::property("key", "The key, in Base64."),
        Attribute::property("host_aliases", "The host's other names and addresses."),
        Attribute::property(
            "target",
            "The file. Default: /etc/ssh/ssh_known_hosts. A key that is missing there is moved \
             from that file or another target.",
        ),
    ],
    providers: &[("parsed", "Edits the file. Other lines stay as they are.")],
    differences: &[
        "Lines marked @cert-authority or @revoked are no resources, and a purge leaves them.",
        "Spaces and line breaks around key are dropped. Ruby refuses the catalog.",
    ],
    identity: |declaration| Some(Identity::of(declaration).to_string()),
    titled_by_identity: true,
    instances: Some(|cx| KNOWN_HOSTS.instances(cx)),
    inseparable: &["sshkey"],
    ..Type::new("sshkey", parse)
};

static KNOWN_HOSTS: Targeted = Targeted {
    format: Format::new("sshkey", |line, _| (1, read(line)), write),
    usual: "/etc/ssh/ssh_known_hosts",
    new_mode: 0o644,
};

struct HostKey;

struct Identity {
    host: String,
    key_type: Option<String>,
}

impl Identity {
    fn of(declaration: &Declaration) -> Self {
        let title = declaration.title();
        let (host, titled_type) =
            title.split_once('@').map_or((title, None), |(host, kind)| (host, Some(kind)));
        let given = |name: &str| declaration.get(name).items().first().map(Value::to_string);
        let kind = given("type").or(titled_type.map(Into::into));
        Self {
            host: given("name").unwrap_or_else(|| host.to_owned()),
            key_type: kind.map(|kind| key_type(&kind).unwrap_or(&kind).to_owned()),
        }
    }
}

impl std::fmt::Display for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}@{}", self.host, self.key_type.as_deref().unwrap_or_default())
    }
}

fn read(line: &str) -> Option<Record> {
    let mut words = line.split_ascii_whitespace();
    let mut names = words
        .next()
        .filter(|names| !is_blank_or_comment(names) && !names.starts_with('@'))?
        .split(',');
    let (host, key_type) = (names.next()?, words.next()?);
    // As in Puppet, a comment counts as part of the key.
    let key = Some(words.collect::<Vec<_>>().join(" ")).filter(|key| !key.is_empty())?;
    let record =
        Record::new(&format!("{host}@{key_type}")).with("name", host).with("type", key_type);
    Some(record.with("key", key).with("host_aliases", Value::array(names)))
}

fn write(record: &Record, _: &[&str]) -> Result<Vec<String>> {
    let names = [vec![record.required("name")?], record.list("host_aliases")].concat().join(",");
    Ok(vec![format!("{names} {} {}", record.required("type")?, record.required("key")?)])
}

fn one_name(text: &str) -> Result<Value, &'static str> {
    if text.contains(|it| is_space(it) || it == ',') {
        return Err(
            "a name cannot hold spaces or commas; give other names as an array in host_aliases",
        );
    }
    Ok(text.into())
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let identity = Identity::of(declaration);
    let mut wishes = Wishes::of(declaration);
    wishes.set("name", one_name(&identity.host).map_err(|why| declaration.invalid("name", why))?);
    if let Some(given) = &identity.key_type {
        // A key of any type can be shown and removed.
        let is_removal = declaration.get("ensure").as_str() == Some("absent");
        if key_type(given).is_none() && !is_removal && !wishes.are_listed() {
            return Err(Error::unsupported(format_args!("SSH keys of the type '{given}'")));
        }
        wishes.set("type", given);
    }
    wishes.single("key", &|text| Ok(text.trim_ascii().into()))?;
    wishes.list("host_aliases", &one_name)?;
    Managed::parse(&TYPE, Box::new(HostKey), identity.to_string(), wishes)
}

impl Kind for HostKey {
    fn format(&self) -> &'static Format {
        &KNOWN_HOSTS.format
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(KNOWN_HOSTS.home(cx))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        KNOWN_HOSTS.others(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::types::shared::records::testing;

    #[test]
    fn keys_round_trip() {
        let entries = [
            "a,b,10.0.0.1 ssh-rsa AAAA\n",
            " a\tssh-ed25519  BBBB note\n",
            "|1|c2FsdA==|aGFzaA== ssh-rsa CCCC\n",
        ];
        testing::round_trips(&KNOWN_HOSTS.format, &entries);
        testing::survives_damage(&KNOWN_HOSTS.format, &entries);
    }

    #[test]
    fn marked_lines_are_no_keys() {
        assert_eq!(
            testing::records(
                &KNOWN_HOSTS.format,
                "@revoked * ssh-rsa AAAA\n #a ssh-rsa AAAA\na ssh-rsa\n"
            ),
            []
        );
    }

    #[test]
    fn the_title_may_give_the_type() {
        let identity = |title, kind: Option<&str>| {
            Identity::of(&Declaration::new("sshkey", title).with("type", kind))
        };
        assert_eq!(
            identity("a@sk-ssh-ed25519@openssh.com", None).to_string(),
            "a@sk-ssh-ed25519@openssh.com"
        );
        assert_eq!(identity("a@dsa", Some("rsa")).to_string(), "a@ssh-rsa");
    }
}
