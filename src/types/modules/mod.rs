//! Types that stand in for those of a Forge module.

pub mod anchor;
pub mod archive;
pub mod concat;
pub mod file_line;
pub mod ini_setting;
pub mod ini_subsetting;
pub mod vcsrepo;
