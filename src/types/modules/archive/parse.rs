//! From a declaration to an [`Archive`], without a look at the host.

use super::Archive;
use super::extract::Extraction;
use crate::base::digest::Algorithm;
use crate::base::error::{Error, Result};
use crate::resource::{Declaration, Resource};
use crate::sources::WebAccess;
use crate::types::shared::download::{Access, Download};
use crate::types::shared::parameters::{absolute, wants_present};

const DIGESTS: [(&str, Option<Algorithm>); 7] = [
    ("none", None),
    ("md5", Some(Algorithm::Md5)),
    ("sha1", Some(Algorithm::Sha1)),
    ("sha2", Some(Algorithm::Sha256)),
    ("sha256", Some(Algorithm::Sha256)),
    ("sha384", Some(Algorithm::Sha384)),
    ("sha512", Some(Algorithm::Sha512)),
];

/// The first word that is all hexadecimal and long enough.
pub fn digest_in(text: &str, shortest: usize) -> Option<String> {
    let is_digest = |word: &&str| {
        (shortest..=128).contains(&word.len()) && word.bytes().all(|it| it.is_ascii_hexdigit())
    };
    text.split(|c: char| !c.is_alphanumeric() && c != '_').find(is_digest).map(str::to_lowercase)
}

fn parse_headers(declaration: &Declaration) -> Result<Vec<(String, String)>> {
    let mut headers = Vec::new();
    for line in declaration.list("headers")? {
        match line.split_once(':') {
            Some((name, value)) if !line.contains(['\r', '\n']) => {
                headers.push((name.trim().to_owned(), value.trim().to_owned()));
            }
            _ => {
                let why = "each must be one line, as in 'Name: value'";
                return Err(declaration.harmful("headers", why));
            }
        }
    }
    Ok(headers)
}

fn parse_directory(declaration: &Declaration, name: &str) -> Result<Option<String>> {
    let Some(path) = declaration.text(name)? else { return Ok(None) };
    Ok(Some(absolute(declaration, name, path)?))
}

fn parse_source(declaration: &Declaration, name: &str) -> Result<Option<Download>> {
    let Some(text) = declaration.text(name)? else { return Ok(None) };
    let source = Download::parse(&text, declaration.is_sensitive(name));
    // The module takes any text with one of its schemes in it, such as `sftp://host`.
    let passes = ["http", "ftp", "file", "s3", "gs", "puppet"];
    match source {
        Err(_) if passes.iter().any(|it| text.contains(it)) => Err(declaration.unsupported(name)),
        source => source.map(Some).map_err(|why| declaration.invalid(name, why)),
    }
}

fn parse_access(declaration: &Declaration) -> Result<Access> {
    declaration.choice("proxy_type", &["none", "ftp", "http", "https"].map(|word| (word, ())))?;
    let web = WebAccess {
        username: declaration.text("username")?,
        password: declaration.text("password")?,
        cookie: declaration.text("cookie")?.filter(|cookie| !cookie.is_empty()),
        headers: parse_headers(declaration)?,
        proxy: match declaration.text("proxy_server")?.as_deref() {
            None | Some("") => None,
            Some(url) if url.contains("://") => Some(url.into()),
            Some(host) => Some(format!("http://{host}")),
        },
    };
    Ok(Access {
        web,
        is_insecure: declaration.flag("allow_insecure")?.unwrap_or(false),
        prefers_curl: !matches!(declaration.get("provider").as_str(), Some("ruby" | "wget")),
        options: declaration.list("download_options")?,
        has_sensitive_options: declaration.is_sensitive("download_options"),
        temp_dir: parse_directory(declaration, "temp_dir")?,
    })
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&[
        "checksum_url",
        "cookie",
        "creates",
        "digest_url",
        "extract_command",
        "group",
        "password",
        "proxy_server",
        "user",
        "username",
    ]);
    let either =
        |name: &'static str, alias: &'static str| if declaration.has(alias) { alias } else { name };
    let mut verifies = declaration.flag("checksum_verify")?.unwrap_or(true);
    let name = either("checksum", "digest_string");
    let checksum = match declaration.text(name)?.as_deref() {
        None | Some("" | "undef" | "true") => None,
        Some("false") => {
            verifies = false;
            None
        }
        Some(text) => match digest_in(text, 5) {
            None => return Err(declaration.invalid(name, "it must be hexadecimal")),
            digest => digest,
        },
    };
    let directory = parse_directory(declaration, either("extract_path", "target"))?;
    let provider = match declaration.get("provider").as_str() {
        Some("ruby") => "ruby",
        Some("wget") => "wget",
        _ => "curl",
    };
    let archive = Archive {
        path: absolute(declaration, "path", declaration.namevar("path"))?,
        is_wanted: wants_present(declaration)?,
        provider,
        source: parse_source(declaration, either("source", "url"))?,
        access: parse_access(declaration)?,
        algorithm: declaration
            .leniently(either("checksum_type", "digest_type"), |it, name| {
                it.choice(name, &DIGESTS)
            })?
            .flatten(),
        checksum,
        checksum_source: declaration
            .leniently(either("checksum_url", "digest_url"), parse_source)?,
        verifies,
        extracts: declaration.flag("extract")?.unwrap_or(false),
        extraction: Extraction::parse(declaration, directory)?,
        creates: declaration.list("creates")?.into_iter().next(),
        cleans_up: declaration.flag("cleanup")?.unwrap_or(true),
        found: None,
        was_cut_short: false,
    };
    if archive.provider == "wget" && !archive.access.options.is_empty() {
        return Err(Error::unsupported("download_options for wget"));
    }
    Ok(Box::new(archive))
}
