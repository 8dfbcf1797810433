//! Replacing a file whole, and editing one that others may be editing too. The platforms differ in
//! how a file is staged, and in what it keeps of the old one.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use super::place::Place;
pub use super::platform::staged::{Edit, Staged, Turn, rewrite_with};
use super::platform::staged::{append, reserve, write_despite_kill};
use crate::base::digest::Algorithm;
use crate::base::error::{Doing, Result, fail};
use crate::base::text::MIB;

/// The largest file that is edited.
pub const EDIT_LIMIT: u64 = 256 * MIB;
const ATTEMPTS: u32 = 50;
/// The smallest page. A kill can end a write between two pages, but not within one.
const PAGE_SIZE: usize = 4096;

/// How an attempt at an edit ended.
#[must_use]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// The file changed after it was read, and was left alone.
    Overtaken,
}

/// The owner and mode that a saved file gets. `None` keeps what it has.
#[derive(Clone, Copy)]
pub struct Access {
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    pub mode: Option<u32>,
    /// For a file that did not exist.
    pub new_mode: u32,
}

impl Access {
    pub fn kept(new_mode: u32) -> Self {
        Self { uid: None, gid: None, mode: None, new_mode }
    }
}

/// It follows from the final name, so the next attempt clears what a killed one left.
pub(super) fn temporary_name(final_name: &[u8]) -> String {
    format!(".poppet-{}.tmp", &Algorithm::Sha256.of(final_name)[..16])
}

/// For a file that needs no writing: clears what a killed attempt left, as another attempt would.
pub fn clear_leftover(path: &Path) {
    let name = temporary_name(path.file_name().unwrap_or_default().as_encoded_bytes());
    if path.with_file_name(name).exists() {
        let _ = Place::behind_links(path).and_then(|place| place.stage().map(drop));
    }
}

/// [`rewrite_with`], for content that is in memory.
pub fn rewrite(path: &Path, content: &[u8], new_mode: u32) -> Result<()> {
    rewrite_with(path, new_mode, |file| file.write_all(content))
}

/// Makes a file's new content from what it holds, if it exists. `None` leaves it as it is.
pub type Revise<'a> = &'a mut dyn FnMut(Option<&[u8]>) -> Result<Option<Vec<u8>>>;

/// Changes a text file, through links, and keeps all that belongs to it. If another program changes
/// it meanwhile, `revise` is called again.
pub fn edit(path: &Path, new_mode: u32, revise: Revise) -> Result<()> {
    let writing = || format!("Could not write {}", path.display());
    until_done(&path.to_string_lossy(), &mut || {
        let edit = Place::behind_links(path).and_then(Edit::begin).doing(writing)?;
        match revise(edit.content())? {
            Some(content) => edit.save(&content, Access::kept(new_mode)).doing(writing),
            None => Ok(Outcome::Done),
        }
    })
}

/// Tries an edit again for as long as it is overtaken, within reason.
pub fn until_done(name: &str, attempt: &mut dyn FnMut() -> Result<Outcome>) -> Result<()> {
    for _ in 0..ATTEMPTS {
        if attempt()? == Outcome::Done {
            return Ok(());
        }
    }
    fail!(
        "Could not write {name}: another program changed it during each of {ATTEMPTS} attempts; \
         stop that program, or leave the file to it"
    )
}

fn write_at(mut file: &File, at: usize, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(at as u64))?;
    file.write_all(bytes)
}

/// Turns `old` into `new` within the file itself, for one that cannot be replaced.
///
/// The room is taken first and the change is one write, so a full disk leaves the old text, and a
/// kill leaves the old or the new with at most blank lines after it. The file grows only by
/// appending, which cannot cover what another program has just added.
pub(super) fn overwrite(file: &File, old: &[u8], new: &[u8]) -> io::Result<Outcome> {
    let start = old.iter().zip(new).take_while(|(old, new)| old == new).count();
    let is_reserved = new.len() <= old.len() || reserve(file, new.len() as u64)?;
    let end = new.len().max(old.len());
    let spans_pages = end > (start + 1).next_multiple_of(PAGE_SIZE);
    let attempt = || {
        if start == old.len() && !spans_pages {
            append(file, &new[start..])?;
            return file.sync_all().map(|()| Outcome::Done);
        }
        if new.len() > old.len() {
            if append(file, &vec![b'\n'; new.len() - old.len()])? != new.len() as u64 {
                return Ok(Outcome::Overtaken);
            } else if !is_reserved {
                // A network file system tells of a full disk only now.
                file.sync_all()?;
            }
        }
        let mut changed = new[start..].to_vec();
        changed.resize(end - start, b'\n');
        if spans_pages {
            write_despite_kill(file, start as u64, &changed);
        }
        // After that this changes nothing, or else it tells why the write failed.
        write_at(file, start, &changed)?;
        // If another program has just added to it, the blank lines stay.
        if new.len() < old.len() && file.metadata()?.len() == old.len() as u64 {
            file.set_len(new.len() as u64)?;
        }
        file.sync_all().map(|()| Outcome::Done)
    };
    attempt().inspect_err(|_| {
        // Where each write is a copy, as on Btrfs, even room that the file has can run out.
        let _ = file.set_len(old.len() as u64);
        let _ = write_at(file, start, &old[start..]);
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;
    use crate::state::Scratch;

    /// What the file holds after an edit that adds "ours", during whose first attempt `meddle` ran.
    fn edited_despite(prepare: fn(&Path), meddle: fn(&Path)) -> String {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let (path, mut meddle) = (scratch.path.join("file"), Some(meddle));
        prepare(&path);
        let mut revise = |old: Option<&[u8]>| {
            meddle.take().inspect(|meddle| meddle(&path));
            Ok(Some([old.unwrap_or_default(), b"ours\n"].concat()))
        };
        edit(&path, 0o644, &mut revise).unwrap();
        fs::read_to_string(path).unwrap()
    }

    #[test]
    fn a_change_between_the_read_and_the_write_is_kept() {
        let plain = |path: &Path| fs::write(path, "old\n").unwrap();
        let linked = |path: &Path| {
            fs::write(path, "old\n").unwrap();
            fs::hard_link(path, path.with_extension("link")).unwrap();
        };
        let written = |path: &Path| fs::write(path, "new\n").unwrap();
        let replaced = |path: &Path| {
            fs::write(path.with_extension("next"), "new\n").unwrap();
            fs::rename(path.with_extension("next"), path).unwrap();
        };
        for prepare in [plain, linked, |_: &Path| {}] {
            assert_eq!(edited_despite(prepare, written), "new\nours\n");
            assert_eq!(edited_despite(prepare, replaced), "new\nours\n");
        }
        assert_eq!(edited_despite(plain, |path| fs::remove_file(path).unwrap()), "ours\n");
    }

    #[test]
    fn a_file_that_never_rests_is_left_to_its_writer() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let (path, mut count) = (scratch.path.join("file"), 0);
        let mut revise = |_: Option<&[u8]>| {
            count += 1;
            fs::write(&path, count.to_string()).unwrap();
            Ok(Some(b"ours".to_vec()))
        };
        let error = edit(&path, 0o644, &mut revise).unwrap_err();
        assert!(error.to_string().contains("another program changed it"), "{error}");
        assert_eq!(fs::read_to_string(path).unwrap(), ATTEMPTS.to_string());
    }

    #[test]
    fn overwriting_grows_and_shrinks_a_file() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let path = scratch.path.join("file");
        let long = "a\n".repeat(PAGE_SIZE);
        let texts = ["", &long, "a\n", "a\nb\n", "b\n", "a\nc\n", "b\na\nb"];
        for (old, new) in texts.iter().flat_map(|old| texts.map(|new| (old, new))) {
            fs::write(&path, old).unwrap();
            let file = File::options().write(true).open(&path).unwrap();
            assert_eq!(overwrite(&file, old.as_bytes(), new.as_bytes()).unwrap(), Outcome::Done);
            assert_eq!(fs::read_to_string(&path).unwrap(), new);
        }
    }

    #[test]
    fn overwriting_never_covers_a_line_that_has_just_been_added() {
        let scratch = Scratch::within(&std::env::temp_dir()).unwrap();
        let path = scratch.path.join("file");
        for (new, outcome, text) in [
            ("old\nours\n", Outcome::Done, "old\nlate\nours\n"),
            ("ours\n", Outcome::Overtaken, "old\nlate\n\n"),
            ("o\n", Outcome::Done, "o\n\n\nlate\n"),
        ] {
            fs::write(&path, "old\nlate\n").unwrap();
            let file = File::options().write(true).open(&path).unwrap();
            assert_eq!(overwrite(&file, b"old\n", new.as_bytes()).unwrap(), outcome);
            assert_eq!(fs::read_to_string(&path).unwrap(), text);
        }
    }
}
