//! `package`: what is installed, and at which version.
//!
//! This file is the table. `spec` reads a declaration, `resource` compares it with the host, and
//! `provider` chooses the tool, of which each has a file. A tool lists all its packages at once, so
//! a converged run costs one process for each tool and not for each package.

mod apk;
mod apt;
mod batch;
mod database;
mod dpkg;
mod job;
mod opkg;
mod options;
mod pip;
mod provider;
mod recovery;
mod resource;
mod rpm;
mod secrets;
mod spec;
mod version;
mod yum;

use crate::resource::{Attribute, Declaration, Type};

const UNUSED: &str = "Accepted; no Linux provider here uses it.";

pub static TYPE: Type = Type {
    doc: "Installs, upgrades, holds and removes a package. The default provider is the system's \
          own: apt, dnf, yum, apk or opkg. Two resources may share a name if their provider or \
          command differs. It comes after the files that are its source, responsefile and \
          adminfile.\n\nThe list of installed packages is read once, and again only when its \
          files have changed. pip's list, and the updates that dnf, yum, apk and opkg offer, are \
          asked for again after any command or change. While another process holds the lock of \
          dpkg, rpm, apk or opkg, a run waits for up to package_lock_timeout in all.\n\nWith \
          batch_packages, missing packages whose turns follow each other go in one call of apt, \
          dnf, tdnf, yum, apk or opkg, if their provider and options are the same. Each has its \
          own event and refreshes. If the call fails, those that are still missing are tried \
          singly. A batch reaches past skipped resources and past packages that are present \
          already. It ends at any other resource, and at a package that depends on one of its \
          members. A package goes alone if it has a source, a responsefile, a mark, a range of \
          versions or a Sensitive or Deferred value.\n\nWhat a run left unfinished in dpkg, and a \
          hold that it had lifted, the next run puts right. If anyone else interrupted dpkg, \
          changes fail until they have run dpkg --configure -a. A package that opkg has not \
          configured, or that apk calls broken, is finished.",
    attributes: &[
        Attribute::parameter("name", "The package's name; by default, the title."),
        Attribute::property(
            "ensure",
            "present or installed (the default), absent, purged, latest, a version, or a range \
             such as '>=1.2 <2'. Of an array, any one will do, and the first is installed.",
        ),
        Attribute::property(
            "mark",
            "hold or none, for apt and dpkg. A hold is lifted to change the version.",
        ),
        Attribute::parameter(
            "source",
            "A package file, or a URL if the tool takes one. dpkg and rpm need it. If it is \
             Sensitive, the agent fetches it and the tool gets a private copy; pip gets it on its \
             input.",
        ),
        Attribute::parameter(
            "install_options",
            "More arguments for installing: strings, and hashes whose entries become KEY=VALUE. \
             Not for dpkg or opkg. Those that choose repositories also count for latest and for \
             ranges. If they are Sensitive, these stay off the command line: apt's -o; apk's \
             --repository; dnf's and yum's --repofrompath, and --setopt of the main proxy, \
             username and password settings; pip's indexes, --find-links, --trusted-host and \
             --proxy.",
        ),
        Attribute::parameter("uninstall_options", "The same for removing, with rpm, apk and pip."),
        Attribute::parameter(
            "environment",
            "As in OpenVox: NAME=value, or an array of them, for the commands that change the \
             package. Those that only look do not get it.",
        ),
        Attribute::parameter(
            "responsefile",
            "For apt: answers to give debconf-set-selections before each change.",
        ),
        Attribute::parameter(
            "configfiles",
            "For apt and dpkg: keep (the default) or replace edited files.",
        ),
        Attribute::parameter(
            "allowcdrom",
            "Whether apt may install while sources.list names a CD-ROM.",
        ),
        Attribute::parameter(
            "allow_virtual",
            "Whether a package that provides the name will do. Default: true for rpm, dnf and \
             yum; false for apt, dpkg and apk.",
        ),
        Attribute::parameter(
            "install_only",
            "For rpm, dnf and yum: several versions may be installed, as kernels are.",
        ),
        Attribute::parameter(
            "command",
            "For pip: the path of the pip to use, such as a virtual environment's.",
        ),
        Attribute::parameter(
            "reinstall_on_refresh",
            "Whether a refresh installs the package again.",
        ),
        Attribute::property("flavor", UNUSED),
        Attribute::property("package_settings", UNUSED),
        Attribute::parameter("enable_only", UNUSED),
        Attribute::parameter("adminfile", UNUSED),
        Attribute::parameter("category", UNUSED),
        Attribute::parameter("description", UNUSED),
        Attribute::parameter("instance", UNUSED),
        Attribute::parameter("platform", UNUSED),
        Attribute::parameter("root", UNUSED),
        Attribute::parameter("status", UNUSED),
        Attribute::parameter("vendor", UNUSED),
    ],
    providers: &[
        ("apt", "The default on Debian and its kin. A name may end in :ARCH."),
        ("dpkg", "Installs the file in source. It takes no version; latest is the file's."),
        (
            "dnf",
            "The default on the Red Hat family. absent runs rpm -e; purged also removes what \
             depends on it.",
        ),
        ("yum", "As dnf, and the default up to release 7."),
        ("tdnf", "As dnf, and the default on Photon OS and Azure Linux."),
        (
            "rpm",
            "Installs the file or URL in source. It takes no range and no purged; latest is the \
             file's.",
        ),
        (
            "apk",
            "The default on Alpine. A name may end in @TAG. A version or a range pins the one \
             installed.",
        ),
        (
            "opkg",
            "The default on OpenWrt. It takes no version and no purged. It fetches the lists if \
             there are none, but not under noop.",
        ),
        (
            "pip",
            "Python packages, by pip. With source, a version is a revision of that repository, \
             and is met if it is the full name of the installed commit. It takes no purged.",
        ),
        ("pip2", "As pip, by pip2."),
        ("pip3", "As pip, by pip3."),
    ],
    differences: &[
        "A name, source or responsefile that starts with a dash fails the resource. Ruby hands it \
         to the tool as an option.",
        "apt does not take an unknown name as a regular expression, or a final dash as an order \
         to remove.",
        "With a version, apt may downgrade and change held packages. Ruby's --force-yes also lets \
         it install unauthenticated packages and remove essential ones.",
        "A hold is put back if the install fails. Under a virtual name Ruby may see the mark \
         'manual'; poppet never does.",
        "dnf finds a version in a range however new its cache is. Ruby finds none while that is \
         under a second old.",
        "Every item of an array in ensure counts. Ruby stops at the first version that does not \
         match.",
        "A package that is still there after its removal fails the resource, and one that is not \
         as asked after an install draws a warning. Ruby trusts the tool's exit code.",
        "An attribute that the provider has no use for draws a warning. Ruby drops it with a \
         debug message.",
        "An option with a space in it reaches the tool as it is. Ruby adds quotation marks to it.",
        "environment works with every provider. OpenVox drops it with opkg.",
        "reinstall_on_refresh works with every provider. In Ruby it does nothing with any of \
         these.",
        "pip sees packages that came from a file or a URL, takes '-', '_' and '.' in names as the \
         same, takes uninstall_options, and leaves pre-releases out of latest and ranges unless \
         asked for them.",
        "pip is never the default provider, and a purge spares a package that is declared under \
         any title.",
    ],
    refreshable: true,
    identity,
    instances: Some(provider::instances),
    ..Type::new("package", resource::parse)
};

/// Never the bare name, which another provider's package may have as its title.
fn identity(declaration: &Declaration) -> Option<String> {
    let part = |name: &str| declaration.get(name).as_str().unwrap_or("default");
    if declaration.get("provider").has_deferred() || declaration.get("command").has_deferred() {
        return None;
    }
    Some(format!(
        "{}, provider {}, command {}",
        declaration.namevar("name"),
        part("provider"),
        part("command")
    ))
}
