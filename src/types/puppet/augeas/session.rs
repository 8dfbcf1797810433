//! The augtool that a run's resources share, since compiling lenses and parsing files is the cost.
//!
//! Each resource must find what it would find in an Augeas of its own. So a file is loaded again
//! if it has changed, the tree is emptied after anything but a plain resource that changed nothing,
//! and augtool is started anew if its lenses have changed or something may be left in it.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::augtool::{self, Augtool, Line, Options};
use super::change::Change;
use super::scope::{self, Transform};
use crate::base::error::Result;
use crate::base::text::MIB;
use crate::resource::{Cache, Context};
use crate::sys;

/// By load path.
const SESSIONS: Cache<Slot> = Cache::named("augtool");
/// Augeas reads no larger file.
const FILE_LIMIT: u64 = 32 * MIB;
/// Each load looks at every file that is kept, and they take memory.
const MOST_KEPT: usize = 64;

/// A resource takes the session out, and puts it back only if it is fit for the next.
pub type Slot = RefCell<Option<Session>>;

pub struct Session {
    pub tool: Augtool,
    options: Options,
    /// What the lenses load by themselves, if they have all been compiled.
    pub offered: Option<Rc<[Transform]>>,
    /// The single files in the tree. `None` if it may hold anything else.
    kept: Option<Vec<Kept>>,
    /// augtool cannot undefine them.
    pub variables: Vec<String>,
}

#[derive(PartialEq)]
struct Kept {
    transform: Transform,
    /// Augeas goes by the second of the last change, which is not enough.
    content: Option<Vec<u8>>,
    modified: Option<SystemTime>,
}

/// It is empty once a lens has been added, changed or removed.
pub fn slot(cx: &Context, options: &Options) -> Result<Rc<Slot>> {
    let key = format!("{:?}", options.load_path);
    cx.host.caches.from_files(&SESSIONS, &key, || lens_files(options), || Ok(Slot::default()))
}

fn lens_files(options: &Options) -> Vec<PathBuf> {
    let mut directories = options.load_path.clone();
    directories.extend(std::env::var_os("AUGEAS_LENS_LIB").iter().flat_map(std::env::split_paths));
    let program = augtool::program().and_then(|it| it.canonicalize().ok());
    if let Some(prefix) = program.as_deref().and_then(|it| it.ancestors().nth(2)) {
        directories.extend(["", "dist"].map(|it| prefix.join("share/augeas/lenses").join(it)));
    }
    let mut files = Vec::from_iter(program);
    for entry in directories.iter().filter_map(|it| it.read_dir().ok()).flatten().flatten() {
        files.extend(Some(entry.path()).filter(|it| it.extension().is_some_and(|it| it == "aug")));
    }
    files
}

impl Session {
    pub fn start(cx: &Context, options: &Options, compiles_all: bool) -> Result<Self> {
        let user = cx.user(&sys::accounts::effective_uid().to_string()).ok().flatten();
        let home = user.as_ref().map(|user| Path::new(&user.home));
        let mut tool = Augtool::start(options, compiles_all, home)?;
        let mut offered = None;
        if compiles_all {
            offered = Some(scope::transforms(&tool.print("/augeas/load")?).into());
        }
        Ok(Self { tool, options: options.clone(), offered, kept: None, variables: Vec::new() })
    }

    pub fn suits(&self, options: &Options, needs_all: bool) -> bool {
        self.options == *options && (self.offered.is_some() || !needs_all)
    }

    /// Makes the next load start from an empty tree.
    pub fn forget_files(&mut self) {
        self.kept = None;
    }

    /// Loads these and nothing else.
    pub fn load_only(&mut self, transforms: &[&Transform]) -> Result<()> {
        self.kept = None;
        let mut lines = emptying();
        for transform in transforms {
            describe(transform, &transform.name, &mut lines);
        }
        self.load(lines)
    }

    /// Loads these, which are for one file each, beside those that are there.
    pub fn load_too(&mut self, transforms: Vec<Transform>) -> Result<()> {
        let wanted = Vec::from_iter(transforms.into_iter().map(|it| self.look_at(it)));
        let is_in_the_way = |old: &Kept| {
            !wanted.contains(old)
                && wanted.iter().any(|new| overlap(&old.transform, &new.transform))
        };
        let usable = |kept: &Vec<Kept>| kept.len() < MOST_KEPT && !kept.iter().any(is_in_the_way);
        let (mut kept, mut lines) = match self.kept.take().filter(usable) {
            Some(kept) => (kept, Vec::new()),
            None => (Vec::new(), emptying()),
        };
        for file in wanted {
            if !kept.contains(&file) {
                describe(&file.transform, &format!("File{}", kept.len()), &mut lines);
                kept.push(file);
            }
        }
        self.load(lines)?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Loads anew, with the transforms that these changes add. A save would otherwise take their
    /// files for empty ones, and replace them.
    pub fn load_after(&mut self, changes: &[Change]) -> Result<()> {
        for change in changes {
            // A refusal counts when the change is made in earnest.
            let _ = change.make(&mut self.tool)?;
        }
        self.load(vec![Line::new("rm").path("/files/* | /augeas/files/*")])
    }

    fn look_at(&self, transform: Transform) -> Kept {
        let path = scope::on_disk(&self.options.root, &transform.incl.concat());
        // Augeas says why a file cannot be read.
        let content = sys::read_optional(&path, FILE_LIMIT).ok().flatten();
        Kept { transform, content, modified: path.metadata().and_then(|it| it.modified()).ok() }
    }

    /// A load also drops what was changed in the tree and not saved.
    fn load(&mut self, mut lines: Vec<Line>) -> Result<()> {
        // A load would evaluate them again.
        lines.push(Line::new("rm /augeas/variables/*"));
        self.tool.run(lines)?;
        self.tool.run(vec![Line::new("load")])
    }
}

/// A file that Augeas remembers and that is not in the tree would be deleted by the next save, so
/// both go together.
fn emptying() -> Vec<Line> {
    vec![
        Line::new("rm").path("/*[label() != 'augeas']"),
        Line::new("rm").path("/augeas/files/* | /augeas/load/* | /augeas/text | /augeas/events"),
    ]
}

fn describe(transform: &Transform, name: &str, lines: &mut Vec<Line>) {
    let set = |key, value| Line::new("set").path(format!("/augeas/load/{name}/{key}")).text(value);
    lines.push(set("lens", &transform.lens));
    lines.extend(transform.incl.iter().map(|it| set("incl[last()+1]", it)));
    lines.extend(transform.excl.iter().map(|it| set("excl[last()+1]", it)));
}

/// Whether they are for the same file, or one is for a directory of the other's.
fn overlap(one: &Transform, other: &Transform) -> bool {
    let [one, other] = [one, other].map(|it| PathBuf::from(it.incl.concat()));
    one.starts_with(&other) || other.starts_with(&one)
}
