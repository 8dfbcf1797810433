//! puppet-archive's staging folder, which only Windows has.

use std::path::Path;

use super::host::Host;

pub fn windir(host: &Host) -> Option<String> {
    if !host.is("os.family", "windows") {
        return None;
    }
    let data = std::env::var("SYSTEMDRIVE").ok().map(|drive| format!(r"{drive}\ProgramData"));
    let parent = data.filter(|folder| Path::new(folder).is_dir());
    Some(format!(r"{}\staging", parent.as_deref().unwrap_or("C:")))
}
