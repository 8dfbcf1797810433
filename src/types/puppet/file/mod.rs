//! `file`.
//!
//! Observing goes by path and costs little. Every change looks again through a
//! [`crate::sys::place::Place`], since another user may have swapped the path meanwhile. Where
//! content comes from, and whether it arrived whole, is the business of [`crate::sources`].

mod access;
mod backup;
mod change;
mod claims;
mod content;
mod mode;
mod observe;
mod parse;
mod recurse;
mod selinux;
mod source;

use std::path::PathBuf;
use std::rc::Rc;

use crate::resource::{Attribute, Type};
use crate::sys::files::{PERMISSIONS, PermissionModel};

pub static TYPE: Type = Type {
    doc: "A file, a directory or a symbolic link, or a whole tree of them. New content is written \
          beside the file, checked against its checksum and renamed into place. It comes after \
          the nearest directory above it that the catalog has, after a link's target, and after \
          its owner and group.",
    attributes: &[
        Attribute::parameter("path", "An absolute path; by default, the title."),
        Attribute::property(
            "ensure",
            "file, directory, link, absent, or present, which accepts any kind and makes a file. \
             Any other value is a link's target. A source decides the kind unless this is absent.",
        ),
        Attribute::property(
            "content",
            "The content. A checksum such as {sha256}... is fetched from the filebucket.",
        ),
        Attribute::parameter(
            "source",
            "A path, or a file:, puppet:, http: or https: URL. Of several, the first that exists. \
             Over HTTP, files are compared by a checksum header, or else by Last-Modified, or else \
             by their content.",
        ),
        Attribute::parameter(
            "source_permissions",
            "Whether the source's owner, group and mode are copied: ignore (the default), use or \
             use_when_creating.",
        ),
        Attribute::parameter(
            "sourceselect",
            "Whether recursion copies the first source (the default) or all.",
        ),
        Attribute::parameter(
            "checksum",
            "How content is compared: sha256, sha224, sha384, sha512, sha1 or md5; sha256lite, \
             sha1lite or md5lite, which read 512 bytes; mtime, ctime or none; or OpenVox's \
             etag, which takes an HTTP source's strong ETag for its md5, sha1 or sha256 if it has \
             that form, and is md5 for any other content. Default: the setting digest_algorithm.",
        ),
        Attribute::property(
            "checksum_value",
            "The checksum that the content must have. A match spares asking the source.",
        ),
        Attribute::property(
            "target",
            "What a link leads to. With recurse, a directory to mirror as a tree of links.",
        ),
        Attribute::property("owner", "A user's name or number."),
        Attribute::property("group", "A group's name or number."),
        Attribute::property(
            "mode",
            "A string: octal, or symbolic as in u+x,go-w. With an octal mode, whoever may read a \
             directory may search it.",
        ),
        Attribute::property("type", "The kind of file, for audit only."),
        Attribute::property(
            "seluser",
            "The user in the SELinux label. All four parts are ignored where SELinux is off.",
        ),
        Attribute::property("selrole", "The role in the SELinux label."),
        Attribute::property("seltype", "The type in the SELinux label."),
        Attribute::property("selrange", "The range in the SELinux label."),
        Attribute::parameter(
            "selinux_ignore_defaults",
            "Whether a new file goes without the policy's label for its path.",
        ),
        Attribute::property("ctime", "When the inode last changed, for audit only."),
        Attribute::property("mtime", "When the content last changed, for audit only."),
        Attribute::parameter(
            "backup",
            "Where what is replaced or removed goes: a filebucket's name, a suffix that starts \
             with a dot, or false (the default).",
        ),
        Attribute::parameter(
            "force",
            "Whether a directory may be removed or replaced, with all that is in it.",
        ),
        Attribute::parameter(
            "replace",
            "Whether what exists may be given other content or another kind. Default: true.",
        ),
        Attribute::parameter(
            "links",
            "manage (the default) takes a link as a link; follow takes what it leads to.",
        ),
        Attribute::parameter(
            "recurse",
            "true manages all that is below too; remote, only what the source has.",
        ),
        Attribute::parameter("recurselimit", "How many levels recursion goes down."),
        Attribute::parameter(
            "max_files",
            "The most entries that recursion accepts. 0 warns past 1000; -1 never does.",
        ),
        Attribute::parameter("ignore", "Shell patterns for names that recursion leaves out."),
        Attribute::parameter(
            "purge",
            "Whether recursion removes what neither the source nor the catalog has.",
        ),
        Attribute::parameter(
            "show_diff",
            "Whether changes are logged when the setting show_diff is on. Default: true.",
        ),
        Attribute::parameter(
            "validate_cmd",
            "A command that must accept new content first. % stands for its path.",
        ),
        Attribute::parameter(
            "validate_replacement",
            "What stands for the path in validate_cmd, in place of %.",
        ),
        Attribute::parameter(
            "staging_location",
            "Another directory of the same file system for new content to wait in.",
        ),
    ],
    providers: if matches!(PERMISSIONS, PermissionModel::AccessLists) {
        &[("windows", "The only one.")]
    } else {
        &[("posix", "The only one.")]
    },
    differences: &[
        "As root, nothing is changed through a link that a user owns, unless that user owns what \
         it leads to. A file with several hard links, in a directory that another user can write \
         to, keeps its owner and mode. Both fail the resource.",
        "A source's listing that names anything outside its directory is refused.",
        "A tree that cannot be listed or passes max_files, a path that cannot be examined, and a \
         filebucket that is not in the catalog each fail the resource. Ruby goes on without the \
         tree, takes the file for absent, and stops the run.",
        "A change of owner keeps a setuid or setgid bit that mode asks for. Ruby loses it until \
         the next run. Neither bit is set while the owner or group is unknown.",
        "New content, and a backup by suffix, keep the file's access list and extended attributes, \
         but not its capabilities. Ruby drops them all, which gives the group the rights of the \
         list's mask. As with chmod, the group's part of mode is that mask. A file that is taken \
         from an owner other than root loses the users and groups that its list named.",
        "With no server, the agent goes by what each source last said, and repairs a file from the \
         content that source_cache_size has room for. Ruby fails every file that must ask its \
         source.",
        "X in a symbolic mode works after = and - too.",
        "With source and checksum_value, a missing file is made even without ensure.",
        "An HTTP source with no checksum and no date is downloaded and compared. Ruby rewrites the \
         file on every run.",
        "With ensure => true, or another target that is no string, what is at the path stays. Ruby \
         deletes it, and then fails too.",
        "checksum => etag works with checksum_value and with a source that is not HTTP. OpenVox \
         refuses the content.",
        "Content counts as a checksum only if all of it is one.",
        "With links => follow, new content that replaces a link gets the mode of the file that it \
         led to, not 0777, and ensure => link still looks at the link itself.",
        "Recursion copies nothing into a directory that is to be absent, does not purge the links \
         that it makes for target, and gives content only to files.",
        "A backup of a link is a link. A directory is backed up to a filebucket even with recurse.",
        "A diff is always in the form of diff -u, is made even where diff is not installed, and \
         is left out past 1 MiB or 25,000 lines.",
        "The SELinux policy's default label is set when a file is made, if matchpathcon is \
         installed. Ruby also restores it on every run.",
    ],
    identity: parse::identity,
    sweeps: |declaration| declaration.is_switched_on("recurse").then(|| "file".into()),
    ..Type::new("file", parse::parse)
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ensure {
    Absent,
    Present,
    File,
    Directory,
    Link,
}

struct File {
    path: PathBuf,
    /// How far it is below the resource whose recursion made it.
    depth: usize,
    ensure: Option<Ensure>,
    target: Option<PathBuf>,
    sources: source::Sources,
    options: Rc<parse::Options>,
    /// Boxed, since a large tree's files all wait for their turns at once.
    seen: Option<Box<observe::Seen>>,
}

impl File {
    /// Whether the catalog has it. Otherwise recursion made it, and it shares its maker's options.
    fn is_declared(&self) -> bool {
        self.depth == 0
    }
}
