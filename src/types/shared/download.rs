//! The sources of archive and concat: those of [`crate::sources`], and those that only a tool of
//! the host can fetch (`ftp:`, `s3:`, `gs:`, and the web with curl's options).
//!
//! No message shows a URL's credentials, not even where a tool quotes them.

use std::fmt;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::error::{Doing, Error, Result, error, fail};
use crate::base::secrets::REDACTED;
use crate::base::text::MIB;
use crate::process::{Command, which};
use crate::resource::Context;
use crate::sources::url::{credentials_in, without_credentials};
use crate::sources::{
    Checksum, FetchError, FileServer, Finding, Kind, Lookup, Source, Wanted, WebAccess, remembered,
};
use crate::state::Scratch;
use crate::sys::files;

/// For content that is held in memory.
const READ_LIMIT: u64 = 256 * MIB;
/// Its exit codes for a name that is not found, and a connection that fails, stalls or is cut.
const CURL_GOT_NO_ANSWER: &[i32] = &[5, 6, 7, 28, 35, 52, 55, 56, 60];

pub struct Download {
    /// As the manifest has it.
    location: String,
    route: Route,
    is_sensitive: bool,
}

enum Route {
    BuiltIn(Source),
    Ftp,
    /// A cloud store, with the start of the command that copies from it.
    Store(&'static [&'static str]),
}

/// How to get at a source.
#[derive(Default)]
pub struct Access {
    pub web: WebAccess,
    pub is_insecure: bool,
    /// Whether curl, if it is installed, fetches even what the built-in client could.
    pub prefers_curl: bool,
    /// For curl, aws or gsutil.
    pub options: Vec<String>,
    pub has_sensitive_options: bool,
    pub temp_dir: Option<String>,
}

impl fmt::Display for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_sensitive {
            return f.write_str(REDACTED);
        }
        f.write_str(&without_credentials(&self.location))
    }
}

impl Download {
    pub fn parse(text: &str, is_sensitive: bool) -> Result<Self> {
        let route = match (Source::parse_verbatim(text), text.split_once(':')) {
            (Some(source), _) => Route::BuiltIn(source),
            (None, Some(("ftp", _))) => Route::Ftp,
            (None, Some(("s3", _))) => Route::Store(&["aws", "s3", "cp"]),
            (None, Some(("gs", _))) => Route::Store(&["gsutil", "cp"]),
            _ => fail!(
                "'{}' is neither a full path nor a URL of a known kind",
                without_credentials(text)
            ),
        };
        Ok(Self { location: text.into(), route, is_sensitive })
    }

    /// The permissions of a local source.
    pub fn mode(&self) -> Option<u32> {
        let Route::BuiltIn(Source::Local(path)) = &self.route else { return None };
        let stat = files::look(path, true).ok()??;
        Some(stat.mode)
    }

    /// False only if it is certainly not there. The tools are not asked.
    pub fn may_exist(&self, cx: &Context) -> Result<bool> {
        let Route::BuiltIn(source) = &self.route else { return Ok(true) };
        source.may_exist(cx.host.files).doing(|| format!("Could not look for {self}"))
    }

    pub fn read(&self, cx: &Context, access: &Access) -> Result<Vec<u8>> {
        let mut content = Bounded(Vec::new());
        self.copy(cx, access, None, &mut content)?;
        Ok(content.0)
    }

    /// Passes on what `ask` learns from this source. In a run with no server, it is what was
    /// learned last time.
    pub fn remembered(
        &self,
        cx: &Context,
        question: &str,
        ask: &mut dyn FnMut() -> Result<String>,
    ) -> Result<String> {
        if self.is_local() {
            ask()
        } else {
            remembered(cx.host.files, &self.location, question, ask)
        }
    }

    /// With any secrets.
    pub fn location(&self) -> &str {
        &self.location
    }

    pub fn is_local(&self) -> bool {
        matches!(self.route, Route::BuiltIn(Source::Local(_)))
    }

    /// Keeps what earlier runs have stored of it.
    pub fn hold(&self, cx: &Context) {
        if let Some(store) = cx.host.files.store() {
            store.hold(&self.location);
        }
    }

    /// Keeps the content for runs with no server, though this run has no need of it. `copy` may
    /// have it, and `is_checked` says that it is known to.
    pub fn keep(&self, cx: &Context, copy: &Path, is_checked: bool) {
        let server = cx.host.files;
        let Some(store) = server.store().filter(|_| !self.is_local()) else { return };
        store.hold(&self.location);
        let checksum = Checksum::Whole(cx.host.settings.digest_algorithm);
        match &self.route {
            Route::BuiltIn(source @ Source::Puppet(url)) => {
                if !store.is_settled(url, checksum)
                    && let Ok(Finding::Found(found)) =
                        Lookup::for_content(server, checksum).describe(source, None)
                    && let (Kind::File | Kind::BehindLink, Ok(sum)) = (found.kind, found.sum())
                {
                    found.keep(server, &sum, copy);
                }
            }
            _ if is_checked => {
                store.keep(Wanted { source: &self.location, sum: None, copy: Some(copy) }, None);
            }
            _ => {}
        }
    }

    /// After an error, what was written must be thrown away. `copy` is the file that it is for, if
    /// that is to stay.
    pub fn copy(
        &self,
        cx: &Context,
        access: &Access,
        copy: Option<&Path>,
        into: &mut dyn Write,
    ) -> Result<()> {
        let copied = match (&self.route, cx.host.files.store()) {
            // The Puppet server gives a sum, by which its content is kept.
            (Route::BuiltIn(Source::Local(_) | Source::Puppet(_)), _) | (_, None) => {
                self.download(cx, access, copy, into)
            }
            (_, Some(store)) => {
                let wanted = Wanted { source: &self.location, sum: None, copy };
                let download = &mut |_: &dyn FileServer, into: &mut dyn Write| {
                    Ok(self.download(cx, access, None, into)?)
                };
                store.fetch(wanted, into, download).map_err(explain)
            }
        };
        copied
            .map_err(|cause| cause.reworded(|said| self.redacted(access, said)))
            .doing(|| format!("Could not fetch {self}"))
    }

    fn download(
        &self,
        cx: &Context,
        access: &Access,
        copy: Option<&Path>,
        into: &mut dyn Write,
    ) -> Result<()> {
        let curl = |file: &Path| self.curl(cx, access, file);
        match &self.route {
            Route::BuiltIn(Source::Web(_)) if self.uses_curl(access) => {
                through_file(access, &curl, CURL_GOT_NO_ANSWER, into)
            }
            Route::BuiltIn(source) => {
                let algorithm = cx.host.settings.digest_algorithm;
                source.download(cx.host.files, algorithm, &access.web, copy, into).map_err(explain)
            }
            Route::Ftp => through_file(access, &curl, CURL_GOT_NO_ANSWER, into),
            Route::Store(words) => {
                let start = || {
                    Command::default().args(*words).arg(&self.location).sensitive(self.is_sensitive)
                };
                through_file(access, &|file| start().arg(file).args(&access.options), &[], into)
            }
        }
    }

    fn uses_curl(&self, access: &Access) -> bool {
        // To curl, a cookie with no value is the name of a file of cookies.
        let has_cookie_file = access.web.cookie.as_ref().is_some_and(|it| !it.contains('='));
        let skips_verifying =
            access.is_insecure && self.location.to_ascii_lowercase().starts_with("https");
        let needs_curl = has_cookie_file || skips_verifying || !access.options.is_empty();
        needs_curl || (access.prefers_curl && which("curl").is_some())
    }

    /// A tool may quote a URL that it cannot use.
    fn redacted(&self, access: &Access, mut said: String) -> String {
        for url in access.web.proxy.iter().chain([&self.location]) {
            if let Some(secret) = credentials_in(url) {
                said = said.replace(&format!("{secret}@"), "[redacted]@");
            }
        }
        said
    }

    fn curl(&self, cx: &Context, access: &Access, file: &Path) -> Command {
        let mut command = Command::new("curl")
            .args(["-fsSLg", "--max-redirs", "5", "--config", "-", "-o"])
            .arg(file);
        // Left to itself, curl waits for ever on a server that has gone silent.
        if let Some(limit) = cx.host.settings.http_connect_timeout.nonzero() {
            command = command.arg("--connect-timeout").arg(limit.as_secs().to_string());
        }
        if let Some(limit) = cx.host.settings.http_read_timeout.nonzero() {
            command = command.arg("--speed-time").arg(limit.as_secs().to_string());
        }
        if access.is_insecure {
            command = command.arg("--insecure");
        }
        let config = curl_config(&self.location, &access.web);
        if access.has_sensitive_options {
            return command.input(config + &as_curl_config(&access.options));
        }
        command.args(&access.options).input(config)
    }
}

fn explain(cause: FetchError) -> Error {
    match cause {
        FetchError::Failed(cause) => cause,
        FetchError::Refused(status) => error!("the server answered with status {status}"),
        FetchError::NotAFile => error!("it is not a regular file"),
        // The sums are left out, since a fragment's may give away a secret.
        FetchError::Mismatch { .. } => error!(
            "what arrived does not match the server's checksum, and is discarded; the file has \
             just changed there, or a proxy has answered in its place"
        ),
    }
}

/// The URL and the credentials go in through curl's input, where other users cannot see them.
fn curl_config(url: &str, access: &WebAccess) -> String {
    let mut config = String::new();
    let mut set = |name: &str, value: &str| config += &format!("{name} = {}\n", for_curl(value));
    set("url", url);
    if let Some(username) = &access.username {
        set("user", &format!("{username}:{}", access.password.as_deref().unwrap_or_default()));
    }
    if let Some(cookie) = &access.cookie {
        set("cookie", cookie);
    }
    if let Some(proxy) = &access.proxy {
        set("proxy", proxy);
    }
    for (name, value) in &access.headers {
        set("header", &format!("{name}: {value}"));
    }
    config
}

/// Each option starts a line, and a word that is no option is its value.
fn as_curl_config(words: &[String]) -> String {
    let mut config = String::new();
    for word in words {
        if !word.starts_with('-') {
            config += &format!(" {}", for_curl(word));
        } else if !word.starts_with("--")
            && let Some((option, joined)) = word.split_at_checked(2)
            && !joined.chars().all(|c| c.is_ascii_alphabetic())
        {
            config += &format!("\n{option} {}", for_curl(joined));
        } else {
            config += &format!("\n{}", word.escape_debug());
        }
    }
    config + "\n"
}

fn for_curl(value: &str) -> String {
    let escaped =
        value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").replace('\r', r"\r");
    format!("\"{escaped}\"")
}

/// For a tool that can only write to a path: it gets one in a private directory.
fn through_file(
    access: &Access,
    command: &dyn Fn(&Path) -> Command,
    codes_for_no_answer: &[i32],
    into: &mut dyn Write,
) -> Result<()> {
    let parent = match &access.temp_dir {
        Some(directory) => PathBuf::from(directory),
        None => std::env::temp_dir(),
    };
    if !parent.is_dir() {
        fail!("the temporary folder {} does not exist", parent.display());
    }
    let scratch = Scratch::within(&parent)?;
    let file = scratch.path.join("download");
    // The options may hold a key, so the error leaves the command line out.
    let mut command = command(&file);
    if !access.options.is_empty() {
        command = command.sensitive(true);
    }
    let output = command.combined().run()?;
    if !output.succeeded() {
        let words = format!("the download tool {}: {}", output.outcome(), output.text().trim());
        let is_unanswered = output.code().is_some_and(|code| codes_for_no_answer.contains(&code));
        return Err(if is_unanswered { Error::unanswered(words) } else { Error::new(words) });
    }
    io::copy(&mut File::open(&file)?, into)?;
    Ok(())
}

/// Takes up to [`READ_LIMIT`] bytes, and then refuses.
#[derive(Default)]
pub struct Bounded(pub Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if (self.0.len() + bytes.len()) as u64 > READ_LIMIT {
            let words = format!("it is larger than the limit of {} MiB", READ_LIMIT / MIB);
            return Err(io::Error::other(words));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
