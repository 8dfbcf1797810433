//! The files in which a system describes itself.

use crate::facts::root::{Root, field, fields};

pub struct Files<'a> {
    pub root: &'a Root,
    os_release: String,
    /// Such as "Rocky Linux release 9.4 (Blue Onyx)".
    pub banner: Option<String>,
}

impl<'a> Files<'a> {
    pub fn read(root: &'a Root) -> Self {
        let first = |paths: [&str; 2]| paths.iter().find_map(|path| root.read(path));
        let os_release = first(["/etc/os-release", "/usr/lib/os-release"]).unwrap_or_default();
        let mut banners = ["/etc/redhat-release", "/etc/system-release"];
        if field(&os_release, "ID") == Some("amzn") {
            banners.reverse();
        }
        Self { root, os_release, banner: first(banners) }
    }

    /// From os-release, where the last assignment counts, as in a shell.
    pub fn get(&self, key: &str) -> Option<&str> {
        fields(&self.os_release, key).last().filter(|value| !value.is_empty())
    }

    pub fn id(&self) -> Option<&str> {
        Some(match self.get("ID")? {
            id if id.contains("sles_sap") => "sles",
            id if id.contains("opensuse") => "opensuse",
            id => id,
        })
    }

    /// VERSION_ID, to which Facter always gives a second part.
    pub fn version(&self) -> Option<String> {
        let version = self.get("VERSION_ID")?;
        Some([version, if version.contains('.') { "" } else { ".0" }].concat())
    }

    /// The banner's words before its release, apart from "Linux".
    pub fn vendor(&self) -> Option<Vec<&str>> {
        let words = self.banner.as_ref()?.split("release").next()?.split_whitespace();
        Some(words.filter(|word| !word.eq_ignore_ascii_case("linux")).collect())
    }

    pub fn banner_version(&self) -> Option<String> {
        let (_, rest) = self.banner.as_ref()?.split_once("release")?;
        rest.split_whitespace().next().map(str::to_owned)
    }
}

/// What `lsb_release` would print. The full program has a file of its own, and the small one of
/// later systems repeats os-release.
pub struct Lsb<'a> {
    files: &'a Files<'a>,
    text: String,
}

impl<'a> Lsb<'a> {
    pub fn if_installed(files: &'a Files<'a>) -> Option<Self> {
        files.root.program("lsb_release")?;
        Some(Self { files, text: files.root.read("/etc/lsb-release").unwrap_or_default() })
    }

    pub fn id(&self) -> Option<&str> {
        field(&self.text, "DISTRIB_ID")
    }

    pub fn get(&self, own_key: &str, os_release_key: &str) -> &str {
        field(&self.text, own_key).or(self.files.get(os_release_key)).unwrap_or("n/a")
    }

    /// The modules of the standard that are installed.
    pub fn specification(&self) -> Option<String> {
        let mut modules = self.files.root.list("/etc/lsb-release.d");
        let stated = field(&self.text, "LSB_VERSION");
        if modules.is_empty() {
            return stated.map(str::to_owned);
        }
        modules.insert(0, stated.unwrap_or_default().to_owned());
        Some(modules.join(":"))
    }
}
