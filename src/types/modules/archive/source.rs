//! Where content comes from: the Puppet server, the web, a cloud store or this host.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::base::error::{Doing, Error, Result, fail};
use crate::base::text::{MIB, percent_decode, percent_encode};
use crate::process::{Command, which};
use crate::resource::Context;
use crate::sources::url::{credentials_in, without_credentials};
use crate::sources::{SourceQuery, WebRequest};
use crate::state::Scratch;
use crate::sys::{files, place::Place};

/// For content that is held in memory.
const READ_LIMIT: u64 = 256 * MIB;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scheme {
    Puppet,
    Web,
    Ftp,
    S3,
    GoogleStorage,
    Local,
}

pub struct Source {
    scheme: Scheme,
    location: String,
}

/// How to get at a source.
#[derive(Default)]
pub struct Access {
    pub username: Option<String>,
    pub password: Option<String>,
    pub cookie: Option<String>,
    pub headers: Vec<(String, String)>,
    pub proxy: Option<String>,
    pub is_insecure: bool,
    /// Whether curl, if it is installed, fetches even what the built-in client could.
    pub prefers_curl: bool,
    /// For curl, aws or gsutil.
    pub options: Vec<String>,
    pub temp_dir: Option<String>,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&without_credentials(&self.location))
    }
}

impl Source {
    pub fn parse(text: &str) -> Result<Self> {
        let scheme = match text.split_once(':').map_or("", |(scheme, _)| scheme) {
            "puppet" => Scheme::Puppet,
            "http" | "https" => Scheme::Web,
            "ftp" => Scheme::Ftp,
            "s3" => Scheme::S3,
            "gs" => Scheme::GoogleStorage,
            "file" => Scheme::Local,
            _ if Path::new(text).is_absolute() => Scheme::Local,
            _ => fail!(
                "'{}' is neither a full path nor a URL of a known kind",
                without_credentials(text)
            ),
        };
        Ok(Self { scheme, location: text.into() })
    }

    fn path(&self) -> PathBuf {
        let Some(rest) = self.location.strip_prefix("file:") else {
            return self.location.as_str().into();
        };
        files::path_from(percent_decode(files::path_in_url(rest).unwrap_or_default()))
    }

    /// The permissions of a local source.
    pub fn mode(&self) -> Option<u32> {
        (self.scheme == Scheme::Local)
            .then(|| files::look(&self.path(), true).ok()?.map(|stat| stat.mode))?
    }

    pub fn exists(&self, cx: &Context) -> Result<bool> {
        let source = self.location.as_str();
        match self.scheme {
            Scheme::Local => std::fs::exists(self.path()).map_err(Error::from),
            Scheme::Puppet => {
                let query = SourceQuery {
                    source,
                    follow_links: true,
                    checksum_type: "none",
                    source_permissions: "ignore",
                };
                cx.host.files.metadata(query).map(|found| found.is_some())
            }
            Scheme::Web => {
                let reply =
                    cx.host.files.web(WebRequest { url: source, ..WebRequest::default() }, None);
                reply.map(|reply| !matches!(reply.status, 404 | 410))
            }
            _ => Ok(true),
        }
        .doing(|| format!("Could not look for {self}"))
    }

    pub fn read(&self, cx: &Context, access: &Access) -> Result<Vec<u8>> {
        let mut content = Bounded(Vec::new());
        self.copy(cx, access, &mut content).map(|()| content.0)
    }

    pub fn copy(&self, cx: &Context, access: &Access, into: &mut dyn Write) -> Result<()> {
        // To curl, a cookie with no value is the name of a file of cookies.
        let has_cookie_file = access.cookie.as_ref().is_some_and(|cookie| !cookie.contains('='));
        let needs_curl = access.is_insecure && self.location.starts_with("https")
            || !access.options.is_empty()
            || has_cookie_file;
        let uses_curl = || needs_curl || (access.prefers_curl && which("curl").is_some());
        let store = |words: &[&str], into| {
            let command = |file: &Path| {
                Command::default().args(words).arg(&self.location).arg(file).args(&access.options)
            };
            through_file(access, &command, into)
        };
        match self.scheme {
            Scheme::Puppet => cx.host.files.download(&self.location, None, into),
            Scheme::Web if !uses_curl() => self.get(cx, access, into),
            Scheme::Web | Scheme::Ftp => {
                through_file(access, &|file| self.curl(cx, access, file), into)
            }
            Scheme::S3 => store(&["aws", "s3", "cp"], into),
            Scheme::GoogleStorage => store(&["gsutil", "cp"], into),
            Scheme::Local => copy_local(&self.path(), into),
        }
        .map_err(|cause| cause.reworded(|said| self.redacted(access, said)))
        .doing(|| format!("Could not fetch {self}"))
    }

    /// A tool may quote a URL that it cannot use.
    fn redacted(&self, access: &Access, said: String) -> String {
        let secrets =
            access.proxy.iter().chain([&self.location]).filter_map(|url| credentials_in(url));
        secrets.fold(said, |said, secret| said.replace(&format!("{secret}@"), "[redacted]@"))
    }

    fn get(&self, cx: &Context, access: &Access, into: &mut dyn Write) -> Result<()> {
        let mut url = self.location.clone();
        if let Some(username) = &access.username {
            let password = percent_encode(access.password.as_deref().unwrap_or_default(), "");
            let old = credentials_in(&url).map_or_else(|| "//".into(), |it| format!("//{it}@"));
            url = url.replacen(&old, &format!("//{}:{password}@", percent_encode(username, "")), 1);
        }
        let headers = access.headers.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let headers: Vec<_> =
            headers.chain(access.cookie.as_deref().map(|cookie| ("Cookie", cookie))).collect();
        let request = WebRequest { url: &url, headers: &headers, proxy: access.proxy.as_deref() };
        match cx.host.files.web(request, Some(into))?.status {
            200..300 => Ok(()),
            status => fail!("the server answered with status {status}"),
        }
    }

    /// The URL and the credentials go in through curl's input, where other users cannot see them.
    fn curl(&self, cx: &Context, access: &Access, file: &Path) -> Command {
        let password = access.password.as_deref().unwrap_or_default();
        let settings = [
            ("url", Some(self.location.clone())),
            ("user", access.username.as_ref().map(|username| format!("{username}:{password}"))),
            ("cookie", access.cookie.clone()),
            ("proxy", access.proxy.clone()),
        ];
        let headers =
            access.headers.iter().map(|(name, value)| ("header", Some(format!("{name}: {value}"))));
        let line = |(name, value): (&str, Option<String>)| {
            let value = value?
                .replace('\\', r"\\")
                .replace('"', "\\\"")
                .replace('\n', r"\n")
                .replace('\r', r"\r");
            Some(format!("{name} = \"{value}\"\n"))
        };
        // Left to itself, curl waits for ever on a server that has gone silent.
        let limits = [
            ("--connect-timeout", cx.host.settings.http_connect_timeout.nonzero()),
            ("--speed-time", cx.host.settings.http_read_timeout.nonzero()),
        ];
        let limit = |(flag, limit): (&str, Option<Duration>)| {
            Some([flag.into(), limit?.as_secs().to_string()])
        };
        Command::new("curl")
            .args(["-fsSLg", "--max-redirs", "5", "--config", "-", "-o"])
            .arg(file)
            .args(limits.into_iter().filter_map(limit).flatten())
            .args(access.is_insecure.then_some("--insecure"))
            .args(&access.options)
            .input(settings.into_iter().chain(headers).filter_map(line).collect::<String>())
    }
}

fn copy_local(path: &Path, into: &mut dyn Write) -> Result<()> {
    let mut file = Place::behind_links(path)?.open()?;
    if !file.metadata()?.is_file() {
        fail!("it is not a regular file");
    }
    io::copy(&mut file, into)?;
    Ok(())
}

/// For a tool that can only write to a path: it gets one in a private directory.
fn through_file(
    access: &Access,
    command: &dyn Fn(&Path) -> Command,
    into: &mut dyn Write,
) -> Result<()> {
    let parent = access.temp_dir.as_ref().map_or_else(std::env::temp_dir, PathBuf::from);
    if !parent.is_dir() {
        fail!("the temporary folder {} does not exist", parent.display());
    }
    let scratch = Scratch::within(&parent)?;
    let file = scratch.path.join("download");
    // The options may hold a key, so the error leaves the command line out.
    let output = command(&file).sensitive(!access.options.is_empty()).combined().run()?;
    if !output.succeeded() {
        fail!("the download tool {}: {}", output.outcome(), output.text().trim());
    }
    io::copy(&mut File::open(&file)?, into)?;
    Ok(())
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > READ_LIMIT {
            return Err(io::Error::other(format!(
                "it is larger than the limit of {} MiB",
                READ_LIMIT / MIB
            )));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_urls_name_paths() {
        for url in ["/a b", "file:/a%20b", "file:///a%20b", "file://localhost/a b"] {
            assert_eq!(Source::parse(url).unwrap().path(), Path::new("/a b"));
        }
    }
}
