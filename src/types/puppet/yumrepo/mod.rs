//! `yumrepo`: a repository for yum or dnf.
//!
//! A record of `shared::records`, which may be in any of yum's files. The properties in the table
//! are also the settings that `section` reads and writes.

mod files;
mod section;

use std::rc::Rc;

use self::files::{Layout, MAIN};
use self::section::FORMAT;
use crate::base::error::Result;
use crate::base::text::capitalize;
use crate::resource::{Attribute, Context, Declaration, Resource, Type};
use crate::types::shared::records::{
    self, Format, Kind, Managed, Others, Store, Stray, Wishes, is_digits,
};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::YUMREPO,
    doc: "A repository for yum or dnf: a section in yum.conf, or in a .repo file in one of its \
          reposdir directories. Any setting may be absent, which removes it. A yes-or-no setting \
          takes 1, 0, true, false, yes or no. A file is removed with its last section.",
    attributes: &[
        Attribute::property("ensure", "present or absent."),
        Attribute::parameter("name", "The repository's id; by default, the title."),
        Attribute::parameter(
            "target",
            "The file that it must be in. By default it stays where it is, or gets NAME.repo.",
        ),
        Attribute::property("descr", "The description, which yum calls name."),
        Attribute::property("mirrorlist", "The URL of a list of mirrors."),
        Attribute::property(
            "baseurl",
            "The repository's URLs, with spaces or line breaks between.",
        ),
        Attribute::property("enabled", "Whether it is used."),
        Attribute::property("gpgcheck", "Whether packages' signatures are checked."),
        Attribute::property(
            "payload_gpgcheck",
            "Whether the signatures of packages' contents are checked.",
        ),
        Attribute::property("repo_gpgcheck", "Whether the metadata's signature is checked."),
        Attribute::property("gpgkey", "The URLs of the signing keys."),
        Attribute::property("mirrorlist_expire", "Seconds to keep the list of mirrors."),
        Attribute::property("include", "The URL of more settings."),
        Attribute::property("exclude", "Patterns of packages to leave out."),
        Attribute::property("gpgcakey", "The URL of the key that signs the keys."),
        Attribute::property("includepkgs", "Patterns of the only packages to use."),
        Attribute::property("enablegroups", "Whether package groups are used."),
        Attribute::property("module_hotfixes", "Whether its packages escape module filtering."),
        Attribute::property("failovermethod", "roundrobin or priority."),
        Attribute::property("keepalive", "Whether connections are reused."),
        Attribute::property("retries", "How many times to try a download; 0 for ever."),
        Attribute::property("http_caching", "packages, all or none."),
        Attribute::property("timeout", "Seconds to wait for a connection."),
        Attribute::property(
            "metadata_expire",
            "How long metadata is kept: seconds, a number with d, h or m, or never.",
        ),
        Attribute::property("protect", "For the protectbase plugin."),
        Attribute::property("priority", "An integer; the lowest wins."),
        Attribute::property("minrate", "Bytes per second below which a download is given up."),
        Attribute::property(
            "throttle",
            "The most bytes per second, with k, M or G, or a share of bandwidth with %.",
        ),
        Attribute::property("bandwidth", "The line's bytes per second, with k, M or G."),
        Attribute::property("cost", "Its cost beside other repositories."),
        Attribute::property("proxy", "A proxy's URL, or _none_."),
        Attribute::property("proxy_username", "The user for the proxy."),
        Attribute::property("proxy_password", "The password for the proxy. It is never shown."),
        Attribute::property("s3_enabled", "For the S3 plugin."),
        Attribute::property("sslcacert", "The path of the CA certificates."),
        Attribute::property("sslverify", "Whether the server's certificate is checked."),
        Attribute::property("sslclientcert", "The path of the client's certificate."),
        Attribute::property("sslclientkey", "The path of the client's key."),
        Attribute::property("metalink", "The URL of a metalink."),
        Attribute::property(
            "skip_if_unavailable",
            "Whether yum goes on when it cannot be reached.",
        ),
        Attribute::property("assumeyes", "Whether yum's questions are answered with yes."),
        Attribute::property(
            "deltarpm_percentage",
            "The largest delta to use, in percent of the package.",
        ),
        Attribute::property(
            "deltarpm_metadata_percentage",
            "The largest delta metadata to fetch, in percent of the packages.",
        ),
        Attribute::property("username", "The user for the repository."),
        Attribute::property("password", "The password for the repository. It is never shown."),
    ],
    providers: &[("inifile", "Edits the files. Other lines stay as they are.")],
    differences: &[
        "A file keeps its mode. Ruby sets every repository file to 0644, even one that holds a \
         password.",
        "Later lines of a value are indented if they are not already. Ruby writes them as \
         settings of their own.",
    ],
    instances: Some(instances),
    inseparable: &["yumrepo"],
    ..Type::new("yumrepo", parse)
};

const NO_PROXY: &str = "_none_";
const SECRETS: [&str; 2] = ["password", "proxy_password"];

struct Repository {
    name: String,
    target: Option<String>,
}

fn is_url(text: &str) -> bool {
    let scheme = text.split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("file" | "http" | "https" | "ftp"))
}

fn is_flag(field: &str) -> bool {
    matches!(
        field,
        "enabled"
            | "gpgcheck"
            | "payload_gpgcheck"
            | "repo_gpgcheck"
            | "enablegroups"
            | "module_hotfixes"
            | "keepalive"
            | "protect"
            | "s3_enabled"
            | "sslverify"
            | "skip_if_unavailable"
            | "assumeyes"
    )
}

fn setting(field: &str, text: &str) -> Result<Value, &'static str> {
    let is_amount =
        |units: &str| is_digits(text.strip_suffix(|it| units.contains(it)).unwrap_or(text));
    let (is_valid, expected) = match field {
        _ if text == "absent" => return Ok(Value::ABSENT),
        _ if is_flag(field) => {
            let is_valid = matches!(
                text.to_ascii_lowercase().as_str(),
                "0" | "1" | "true" | "false" | "yes" | "no"
            );
            if !is_valid {
                return Err("expected 1, 0, true, false, yes, no or absent");
            }
            return Ok(capitalize(text).into());
        }
        "mirrorlist" | "baseurl" | "gpgkey" | "include" | "gpgcakey" | "metalink" => {
            (text.split_ascii_whitespace().all(is_url), "expected a file, http, https or ftp URL")
        }
        "mirrorlist_expire"
        | "retries"
        | "timeout"
        | "minrate"
        | "cost"
        | "deltarpm_percentage"
        | "deltarpm_metadata_percentage" => (is_digits(text), "expected a whole number"),
        "proxy" => {
            (text.is_empty() || text == NO_PROXY || is_url(text), "expected a URL or _none_")
        }
        "failovermethod" => {
            (matches!(text, "roundrobin" | "priority"), "expected roundrobin or priority")
        }
        "http_caching" => {
            (matches!(text, "packages" | "all" | "none"), "expected packages, all or none")
        }
        "metadata_expire" => (
            text == "never" || is_amount("dhm"),
            "expected never, or a number with d, h, m or no unit",
        ),
        "priority" => (is_digits(text.strip_prefix('-').unwrap_or(text)), "expected an integer"),
        "throttle" => (is_amount("kMG%"), "expected a number with k, M, G, % or no unit"),
        "bandwidth" => (is_amount("kMG"), "expected a number with k, M, G or no unit"),
        _ => (true, ""),
    };
    if is_valid { Ok(section::tidy(text.split(['\n', '\r'])).into()) } else { Err(expected) }
}

/// Whether Puppet accepts a bad value: its patterns are content with one good line, or less.
fn slips_past_puppet(field: &str, text: &str) -> bool {
    text.lines().any(|line| {
        setting(field, line).is_ok()
            || (field == "failovermethod"
                && (line.starts_with("roundrobin") || line.ends_with("priority")))
    })
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let name = declaration.namevar("name");
    let mut wishes = Wishes::of(declaration);
    if (name == MAIN || name.contains('/')) && !wishes.are_listed() {
        return Err(declaration.harmful("name", "an id cannot be main or hold a slash"));
    }
    for field in section::fields() {
        for text in declaration.list(field)?.iter().filter(|_| !wishes.are_listed()) {
            if let Err(why) = setting(field, text)
                && slips_past_puppet(field, text)
            {
                return Err(declaration.harmful(field, why));
            }
        }
        // Messages show a number without quotes.
        let number = Some(declaration.get(field))
            .filter(|given| matches!(given, Value::Int(_)) && !is_flag(field));
        wishes.single(field, &|text| {
            setting(field, text).map(|value| number.cloned().unwrap_or(value))
        })?;
    }
    let target = declaration.text("target")?.filter(|target| target != "absent");
    Managed::parse(&TYPE, Box::new(Repository { name: name.clone(), target }), name, wishes)
}

fn instances(cx: &Context) -> Result<Vec<Declaration>> {
    let mut all = Vec::new();
    for path in Layout::of(cx)?.files()? {
        let opened = records::open(cx, &FORMAT, files::store(path))?;
        let table = opened.table.borrow();
        // With no target, it is found wherever it is.
        for (_, record) in table.records().filter(|(_, record)| record.name != MAIN) {
            let mut declaration = record.declare(TYPE.name, &record.name);
            declaration
                .sensitive
                .extend(SECRETS.into_iter().filter(|field| record.get(field).is_some()));
            all.push(declaration);
        }
    }
    Ok(all)
}

impl Kind for Repository {
    fn format(&self) -> &'static Format {
        &FORMAT
    }

    fn home(&self, cx: &Context) -> Result<Box<dyn Store>> {
        Ok(files::store(Layout::of(cx)?.path(&self.name, self.target.as_deref())))
    }

    fn others(&self, cx: &Context) -> Result<Rc<Others>> {
        let stores = || Ok(Layout::of(cx)?.files()?.into_iter().map(files::store).collect());
        Others::shared(cx, &FORMAT, &stores)
    }

    fn stray(&self) -> Stray {
        if self.target.is_some() { Stray::Recreated } else { Stray::Left }
    }

    /// dnf, from release 8 of the Red Hat family on, spells "no proxy" as nothing.
    fn adapt(&self, cx: &Context, field: &str, should: &mut Value) {
        let has_dnf =
            || cx.fact("os.distro.release.major").as_int().is_some_and(|major| major >= 8);
        if field == "proxy" && should.as_str() == Some(NO_PROXY) && has_dnf() {
            *should = "".into();
        }
    }

    fn is_secret(&self, field: &str) -> bool {
        SECRETS.contains(&field)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_checked() {
        assert_eq!(setting("enabled", "true"), Ok("True".into()));
        assert_eq!(setting("enabled", "False"), Ok("False".into()));
        assert_eq!(setting("cost", "absent"), Ok(Value::ABSENT));
        assert_eq!(
            setting("gpgkey", "file:///a\nhttps://b/$basearch"),
            Ok("file:///a\n  https://b/$basearch".into())
        );
        for (field, text) in [
            ("enabled", "2"),
            ("baseurl", "/srv"),
            ("throttle", "1kk"),
            ("priority", "-"),
            ("cost", ""),
        ] {
            assert!(setting(field, text).is_err(), "{field} {text}");
        }
    }
}
