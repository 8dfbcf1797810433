//! `archive`, from puppet-archive.
//!
//! A download is staged beside its path and takes its name only once it has passed its checks. An
//! extraction cannot be made atomic, so a marker in the state directory outlives one that failed
//! or was cut short, and the next run does it again.

mod bounds;
mod extract;
mod members;
mod parse;

use std::io::{self, Seek};
use std::path::Path;

use extract::Extraction;
use parse::{digest_in, parse};

use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, error, fail};
use crate::log::Level;
use crate::resource::{
    Aspect, Attribute, Catalog, Claim, Context, Property, Relation, Resource, Type,
};
use crate::sys::files;
use crate::sys::place::Place;
use crate::types::shared::download::{Access, Download};
use crate::types::shared::parameters::presence;
use crate::types::shared::paths::make_directories;
use crate::types::shared::releases;
use crate::types::shared::unfinished::Unfinished;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::ARCHIVE,
    doc: "Downloads a file, checks it, and extracts it with the host's tar, \
          unzip, gunzip or bunzip2. It comes after the file's directory and extract_path.\n\nA tar \
          or zip file is listed first, and refused whole if a member has .. in its name, goes \
          through a link that the archive makes, or goes through a link that leads out of \
          extract_path. Flags that move members elsewhere, and extract_command, are trusted. A \
          tar file whose listing passes 16 MiB needs extract_command.\n\nThe check and the \
          extraction are two steps. Between them, someone who can write in extract_path could put \
          a link in a directory's place, and someone who can write to the archive or its directory \
          could swap it; the tool would then write wherever it is led. In such places set user, \
          so that it has only that user's rights.",
    attributes: &[
        Attribute::property(
            "ensure",
            "present (the default) or absent. What was extracted is never removed.",
        ),
        Attribute::parameter("path", "Where the archive is kept; by default, the title."),
        Attribute::parameter("filename", "Has no effect, as it follows from path."),
        Attribute::parameter(
            "source",
            "A path, or a puppet, http, https, ftp, file, s3 or gs URL.",
        ),
        Attribute::parameter(
            "checksum",
            "The archive's digest in hexadecimal. It needs checksum_type.",
        ),
        Attribute::parameter("checksum_url", "Where to read the digest from instead."),
        Attribute::parameter(
            "checksum_type",
            "none (the default), md5, sha1, sha2, sha256, sha384 or sha512.",
        ),
        Attribute::parameter(
            "checksum_verify",
            "Whether a download with another digest is refused. Default: true.",
        ),
        Attribute::parameter("extract", "Whether to extract it. Default: false."),
        Attribute::parameter("extract_path", "The directory to extract in, which must exist."),
        Attribute::parameter(
            "extract_flags",
            "The tool's flags in place of the usual ones, or a hash of them by tool.",
        ),
        Attribute::parameter(
            "extract_command",
            "A command to extract with, in which %s is the archive.",
        ),
        Attribute::property(
            "creates",
            "If this path exists, the archive is not fetched or extracted again.",
        ),
        Attribute::parameter(
            "cleanup",
            "Whether to remove the archive after an extraction. Default: true. Without creates, \
             each run then fetches and extracts it again. If the site's module is older than \
             6.1.2, it is removed only once creates exists.",
        ),
        Attribute::parameter(
            "user",
            "The user to extract as. The archive is then made readable by all.",
        ),
        Attribute::parameter("group", "The group to extract as."),
        Attribute::parameter("username", "For the source."),
        Attribute::parameter("password", "For the source."),
        Attribute::parameter("cookie", "A Cookie header."),
        Attribute::parameter("headers", "More headers, each as Name: value."),
        Attribute::parameter("proxy_server", "A proxy for the source."),
        Attribute::parameter(
            "proxy_type",
            "Has no effect, as in Puppet. A proxy_server with no scheme is http.",
        ),
        Attribute::parameter("allow_insecure", "Whether to accept any certificate. It needs curl."),
        Attribute::parameter("download_options", "More arguments for curl, aws or gsutil."),
        Attribute::parameter(
            "temp_dir",
            "Where curl, aws and gsutil write. Other downloads go beside path.",
        ),
        Attribute::parameter("url", "Another name for source."),
        Attribute::parameter("target", "Another name for extract_path."),
        Attribute::parameter("digest_string", "Another name for checksum."),
        Attribute::parameter("digest_url", "Another name for checksum_url."),
        Attribute::parameter("digest_type", "Another name for checksum_type."),
    ],
    providers: &[
        (
            "curl",
            "The default. It runs curl, within http_connect_timeout and http_read_timeout, and is \
             as ruby if curl is not installed. s3 and gs run aws and gsutil.",
        ),
        (
            "ruby",
            "Downloads as file does, with the agent's proxy and CA settings, but runs curl for \
             ftp, allow_insecure and download_options. Unlike curl, it unpacks a reply that is \
             marked Content-Encoding: gzip, drops cookie at a redirect to another host or to \
             plain http, and takes only an http proxy, by default on port 80, and none for \
             loopback.",
        ),
        ("wget", "As ruby, but it takes no download_options."),
    ],
    differences: &[
        "An archive that would write outside extract_path is refused. Ruby leaves that to the \
         tool.",
        "An extraction that fails or is cut short is done again by the next run, even if it has \
         made creates. Ruby would report the resource as in sync from then on.",
        "absent looks only at the archive itself. Ruby reports a removal on every run while \
         creates exists.",
        "If a download fails or has the wrong checksum, an archive that was there is kept. Ruby \
         removes it.",
        "The agent fetches a puppet: source once even if creates exists, to keep it for runs with \
         no server. It gives up past source_cache_size.",
        "A checksum with no checksum_type is not checked, as in Ruby, but there is a warning.",
        "With checksum_type, no checksum and checksum_verify => false, any archive that is there \
         will do. Ruby downloads it again on every run.",
    ],
    identity: |declaration| Some(declaration.namevar("path")),
    ..Type::new("archive", parse)
};

const MODE: u32 = 0o644;
const EXTRACTING: &str = "extracting";

struct Archive {
    path: String,
    is_wanted: bool,
    provider: &'static str,
    source: Option<Download>,
    access: Access,
    algorithm: Option<Algorithm>,
    checksum: Option<String>,
    checksum_source: Option<Download>,
    verifies: bool,
    extracts: bool,
    extraction: Extraction,
    creates: Option<String>,
    cleans_up: bool,
    /// The digest of the archive that was there.
    found: Option<String>,
    /// An earlier run ended in the middle of the extraction.
    was_cut_short: bool,
}

fn exists(path: &str) -> Result<bool> {
    let found = files::look(Path::new(path), true)
        .doing(|| format!("Could not tell whether {path} exists"))?;
    Ok(found.is_some())
}

impl Archive {
    fn is_extracted(&self) -> Result<bool> {
        match &self.creates {
            Some(path) if !self.was_cut_short => exists(path),
            _ => Ok(false),
        }
    }

    fn download_and_extract(&mut self, cx: &Context) -> Result<()> {
        self.download(cx)?;
        if !self.extracts {
            return Ok(());
        }
        let extracted = self.extract(cx);
        self.was_cut_short = false;
        let is_done_with = match extracted {
            Ok(()) if self.is_extracted()? => self.cleans_up,
            // A download that cannot be extracted may be damaged, so the next run fetches another.
            Err(_) if self.creates.is_none() => true,
            _ => self.cleans_up && releases::ARCHIVE_ALWAYS_CLEANS_UP.is_made(cx) == Some(true),
        };
        if is_done_with && extracted.is_ok() && !self.is_extracted()? {
            let words = "Each run will fetch and extract this again; set creates to a path that \
                         the archive makes, or set cleanup => false";
            cx.log(Level::Warning, words);
        }
        let removed = if is_done_with { self.remove() } else { Ok(()) };
        extracted.and(removed)
    }

    fn expected(&mut self, cx: &Context) -> Result<Option<&str>> {
        if let (None, Some(source)) = (&self.checksum, &self.checksum_source) {
            self.checksum = Some(source.remembered(cx, "digest", &mut || {
                let text = source.read(cx, &self.access)?;
                digest_in(&String::from_utf8_lossy(&text), 32)
                    .ok_or_else(|| error!("There is no checksum in {source}"))
            })?);
        }
        if self.checksum.is_none() && self.verifies {
            fail!("checksum_type needs checksum or checksum_url, or else checksum_verify => false");
        }
        Ok(self.checksum.as_deref())
    }

    fn is_there(&mut self, cx: &Context) -> Result<bool> {
        if !exists(&self.path)? || (self.was_cut_short && self.creates.is_none()) {
            return Ok(self.is_wanted && self.is_extracted()?);
        }
        let Some(algorithm) = self.algorithm else { return Ok(true) };
        let read = || algorithm.of_stream(Place::behind_links(Path::new(&self.path))?.open()?);
        let found = read().doing(|| format!("Could not read {}", self.path))?;
        self.found = Some(found.clone());
        Ok(!self.is_wanted || self.expected(cx)?.is_none_or(|expected| expected == found))
    }

    /// So that a run with no server can put it back.
    fn keep_sources(&self, cx: &Context) {
        if let Some(source) = &self.source {
            let is_checked = self.found.is_some() && self.found == self.checksum;
            source.keep(cx, Path::new(&self.path), is_checked);
        }
        if let Some(source) = &self.checksum_source {
            source.hold(cx);
        }
    }

    fn download(&mut self, cx: &Context) -> Result<()> {
        if self.algorithm.is_some() && self.verifies {
            self.expected(cx)?;
        } else if self.verifies && (self.checksum.is_some() || self.checksum_source.is_some()) {
            cx.log(Level::Warning, "The checksum is not checked, because checksum_type is not set");
        }
        let Some(source) = &self.source else {
            fail!("There is no source to fetch {} from", self.path);
        };
        let (path, writing) = (Path::new(&self.path), || format!("Could not write {}", self.path));
        if let Some(directory) = path.parent() {
            make_directories(directory).doing(writing)?;
        }
        let place = Place::of(path).doing(writing)?;
        let mut staged = place.stage().doing(writing)?;
        let stays = !self.extracts || !self.cleans_up;
        source.copy(cx, &self.access, stays.then_some(path), &mut staged.file)?;
        if self.verifies
            && let (Some(algorithm), Some(expected)) = (self.algorithm, &self.checksum)
        {
            staged.file.rewind().doing(writing)?;
            let actual = algorithm.of_stream(&staged.file).doing(writing)?;
            if actual != *expected {
                fail!("The checksum of {source} is {actual}, and should be {expected}");
            }
        }
        staged.set_mode(source.mode().map_or(MODE, |mode| mode & 0o755)).doing(writing)?;
        // From now on the archive would pass for extracted.
        if self.extracts {
            Unfinished::of(cx, EXTRACTING, &self.path).begin("")?;
        }
        staged.commit().doing(writing)
    }

    fn extract(&self, cx: &Context) -> Result<()> {
        let work = Unfinished::of(cx, EXTRACTING, &self.path);
        if work.left()?.is_none() {
            work.begin("")?;
        }
        if self.extraction.changes_user() {
            let place = Place::behind_links(Path::new(&self.path));
            place
                .and_then(|place| place.hold()?.set_mode(MODE))
                .doing(|| format!("Could not make {} readable", self.path))?;
        }
        let extracted = self.extraction.run(cx, &self.path);
        // While creates is missing no marker is needed, and whoever makes it has done the work.
        let is_plainly_undone =
            || self.creates.as_ref().is_some_and(|it| exists(it).is_ok_and(|is| !is));
        if extracted.is_ok() || is_plainly_undone() {
            work.finish();
        }
        extracted
    }

    fn remove(&self) -> Result<()> {
        match Place::of(Path::new(&self.path)).and_then(|place| place.remove()) {
            // gunzip removes what it has unpacked.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
        .doing(|| format!("Could not remove {}", self.path))
    }

    fn directory(&self) -> &str {
        self.extraction.directory.as_deref().unwrap_or_default()
    }

    /// As in `(sha256)…`.
    fn shown_digest(&self, cx: &Context, digest: Option<&str>) -> String {
        let given = |name| cx.declaration.get(name).as_str();
        format!(
            "({}){}",
            given("digest_type").or(given("checksum_type")).unwrap_or_default(),
            digest.unwrap_or_default()
        )
    }
}

impl Resource for Archive {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        let mut claims = vec![Claim::on_content(&self.path)];
        if let Some(creates) = &self.creates {
            claims.push(Claim { aspect: Aspect::Attributes, ..Claim::on_content(creates) });
        }
        claims
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let mut paths = Vec::new();
        paths.extend(Path::new(&self.path).parent().and_then(Path::to_str));
        paths.extend(self.extraction.directory.as_deref());
        paths.extend(["/root/.aws/config", "/root/.aws/credentials"]);
        let files = paths.into_iter().map(|path| Relation::require("file", path));
        let tools = ["install_aws_cli", "install_gsutil"].map(|it| Relation::require("exec", it));
        files.chain(tools).collect()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some(self.provider))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.was_cut_short = self.extracts
            && self.is_wanted
            && Unfinished::of(cx, EXTRACTING, &self.path).left()?.is_some();
        let creates = Value::from(self.creates.as_ref());
        let made = if self.extracts && !self.is_extracted()? {
            "archive not extracted".into()
        } else {
            creates.clone()
        };
        let is_there = self.is_there(cx)?;
        if is_there && self.is_wanted {
            self.keep_sources(cx);
        }
        let ensure = Property::new("ensure", presence(is_there), presence(self.is_wanted));
        Ok(vec![ensure, Property::new("creates", made, creates)])
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        if property.name == "ensure" && !self.is_wanted {
            return self.remove();
        }
        if property.name == "ensure" {
            self.download_and_extract(cx)
        } else if self.extracts {
            self.extract(cx)
        } else {
            Ok(())
        }
    }

    fn show_is(&self, cx: &Context, property: &Property) -> String {
        match &self.found {
            Some(found) if property.name == "ensure" => self.shown_digest(cx, Some(found)),
            _ => property.is.inspect(),
        }
    }

    fn show_should(&self, cx: &Context, property: &Property) -> String {
        match property.name {
            "creates" => {
                format!("extracting in {} to create {}", self.directory(), property.should)
            }
            _ if self.found.is_some() => self.shown_digest(cx, self.checksum.as_deref()),
            _ => property.should.inspect(),
        }
    }

    fn describe_change(&self, cx: &Context, property: &Property) -> Option<String> {
        let path = &self.path;
        Some(match property.name {
            "creates" => return None,
            _ if !self.is_wanted => format!("remove archive: {path} "),
            _ if self.found.is_some() => {
                format!(
                    "replace archive: {path} from {} to {}",
                    self.show_is(cx, property),
                    self.show_should(cx, property)
                )
            }
            _ => {
                let extracted = if self.extracts {
                    format!("and extracted in {}", self.directory())
                } else {
                    String::new()
                };
                let (source, cleanup) =
                    (self.source.as_ref()?, if self.cleans_up { "with" } else { "without" });
                format!("download archive from {source} to {path} {extracted} {cleanup} cleanup")
            }
        })
    }
}
