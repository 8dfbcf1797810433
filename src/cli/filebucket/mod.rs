//! `poppet filebucket`: putting files in a bucket, and finding and getting back what is there.

mod dates;
mod store;

use std::io::{Read, Seek};
use std::path::Path;

use store::{Store, Sum, open};

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, fail};
use crate::base::text::{self, suggestion};
use crate::process::{self, Command};
use crate::settings::Settings;
use crate::sys::{self, local_time, staged, wait};
use crate::types::bucket::{self, Backup};
use crate::{log, types};

pub const COMMAND: Subcommand = Subcommand {
    name: "filebucket",
    summary: "Store files in a filebucket, and get them back",
    help: "\
Usage: poppet filebucket ACTION [OPTIONS]

  backup FILE...        Store each file, and print its sum
  list                  Print each sum, date and path in a local bucket
  get SUM               Print the content that has this sum
  restore FILE SUM      Put it in FILE, whose old content is kept in the
                        local bucket
  diff A B              Compare two sums or files

  -r, --remote          Use the server's bucket, which is the default
  -l, --local           Use the bucket in clientbucketdir
  -b, --bucket DIR      Use the bucket in this directory
  -s, --server HOST     The server; settings come from [user] and [main]
  -f, --fromdate DATE   List from this time on: YYYY-MM-DD [HH:MM[:SS]]
  -t, --todate DATE     List up to this time

Example: poppet filebucket --local list --fromdate 2026-01-31
",
    run,
};

pub const ACTIONS: [&str; 5] = ["backup", "list", "get", "restore", "diff"];

fn run(mut arguments: Arguments) -> Result<u8> {
    let (is_local, directory) = (arguments.has("--local"), arguments.value("--bucket"));
    // As in Puppet, either of those outweighs it.
    arguments.has("--remote");
    let (from, to) = (arguments.value("--fromdate"), arguments.value("--todate"));
    let words = arguments.rest()?;
    let settings = &arguments.configure("user", Voice::Answer)?;
    let top = match &directory {
        Some(directory) if directory.is_empty() => fail!("--bucket needs a directory"),
        Some(directory) => Some(Path::new(directory)),
        None => is_local.then_some(settings.clientbucketdir.as_path()),
    };
    super::take_over_signals()?;
    let mut store = Store::new(settings, top);
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["backup"] => fail!("You must specify a file to back up"),
        ["backup", ref files @ ..] => return back_up(&mut store, files),
        ["list"] => list(top, from.as_deref(), to.as_deref())?,
        ["get", sum] => get(&store.find(&Sum::parse(sum)?)?)?,
        ["restore", file, sum] => restore(&mut store, Path::new(file), &Sum::parse(sum)?)?,
        ["diff", old, new] => {
            let (old, new) = (store.file_or_sum(old)?, store.file_or_sum(new)?);
            diff(settings, &old, &new)?
        }
        [action, ..] if ACTIONS.contains(&action) => {
            fail!("Wrong number of arguments for '{action}'; see 'poppet filebucket --help'")
        }
        _ => {
            let hint = suggestion(words.first().map_or("", String::as_str), ACTIONS);
            fail!("Expected one of {}{hint}", ACTIONS.join(", "))
        }
    }
    Ok(0)
}

/// A file that cannot be read does not hold up the rest. As in Puppet, a missing one is no failure.
fn back_up(store: &mut Store, names: &[&str]) -> Result<u8> {
    let mut has_failed = false;
    for name in names {
        wait::check_stop()?;
        let (path, doing) = (Path::new(name), || format!("Could not back up {name}"));
        if matches!(path.try_exists(), Ok(false)) {
            log::warning(format_args!("{name}: no such file"));
            continue;
        }
        match open(path).doing(doing) {
            Ok(file) => {
                let backup = Backup::of(store.settings, path, &file).doing(doing)?;
                store.keep(&backup).doing(doing)?;
                log::print(format_args!("{name}: {}\n", backup.digest));
            }
            Err(cause) => {
                log::err(cause);
                has_failed = true;
            }
        }
    }
    Ok(has_failed.into())
}

fn list(top: Option<&Path>, from: Option<&str>, to: Option<&str>) -> Result<()> {
    let Some(top) = top else {
        fail!("Listing remote file buckets is not allowed; give --local, or --bucket on the server")
    };
    let from = from.map(dates::parse).transpose().doing(|| "Error while parsing 'fromdate'")?;
    let to = to.map(dates::parse).transpose().doing(|| "Error while parsing 'todate'")?;
    let wanted = from.unwrap_or(i64::MIN)..=to.unwrap_or(i64::MAX);
    let mut lines = Vec::new();
    for entry in bucket::entries(top)?.iter().filter(|it| wanted.contains(&it.time.seconds)) {
        lines.extend(format!("{} {} ", entry.digest, local_time::civil(entry.time)).as_bytes());
        lines.extend(&entry.path);
        lines.push(b'\n');
    }
    log::print_bytes(&lines);
    Ok(())
}

fn get(content: &Path) -> Result<()> {
    let (mut file, mut buffer) = (open(content)?, vec![0; 64 << 10]);
    loop {
        wait::check_stop()?;
        match file.read(&mut buffer).doing(|| format!("Could not read {}", content.display()))? {
            0 => return Ok(()),
            count => log::print_bytes(&buffer[..count]),
        }
    }
}

fn restore(store: &mut Store, path: &Path, sum: &Sum) -> Result<()> {
    let settings = store.settings;
    let doing = || format!("Could not restore {}", path.display());
    if path.exists() && sum.fits(&open(path).doing(doing)?).doing(doing)? {
        return Ok(());
    }
    let mut content = open(&store.find(sum)?)?;
    staged::rewrite_with(path, 0o666 & !sys::umask(), |copy| {
        std::io::copy(&mut content, copy)?;
        copy.rewind()?;
        if !sum.fits(copy)? {
            return Err(std::io::Error::other("the copy does not match its sum"));
        }
        wait::check_stop()?;
        Ok(keep_old(settings, path).doing(|| "Could not keep its old content")?)
    })
}

/// Always in the node's own bucket: nobody asked for it to leave the host, and `--bucket` may name
/// the server's, which must not get directories that belong to root.
fn keep_old(settings: &Settings, path: &Path) -> Result<()> {
    if !path.exists() {
        return Ok(());
    }
    let file = open(path)?;
    let backup = Backup::of(settings, path, &file)?;
    backup.keep_in(settings, &settings.clientbucketdir)?;
    let (path, digest) = (path.display(), backup.digest);
    log::notice(format_args!("Kept the old {path} in the local bucket with sum {digest}"));
    Ok(())
}

/// With the program in the setting `diff`. A host that lacks the usual one gets our own.
fn diff(settings: &Settings, old: &Path, new: &Path) -> Result<()> {
    let program = &settings.diff;
    if program.is_empty() || (program == "diff" && process::which("diff").is_none()) {
        let read = |path: &Path| text::read_limited(open(path)?, staged::EDIT_LIMIT);
        log::print(types::diff::unified(old, &open(old)?, &read(old)?, &read(new)?));
        return Ok(());
    }
    // A name must not pass for an option.
    let operand = |path: &Path| match path.to_string_lossy().starts_with('-') {
        true => Path::new(".").join(path),
        false => path.to_owned(),
    };
    let command = Command::new(program).args(settings.diff_args.split_whitespace());
    let command = command.arg(operand(old)).arg(operand(new));
    let output = command.run()?;
    if !matches!(output.code(), Some(0 | 1)) {
        return Err(command.failure(&output));
    }
    log::print_bytes(&output.stdout);
    Ok(())
}
