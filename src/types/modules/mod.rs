//! Types that stand in for those of a Forge module.
//!
//! Each takes the module's parameters, so that its manifests work without its Ruby. Where one acts
//! otherwise on purpose, its table's `differences` say so.

pub mod anchor;
pub mod archive;
pub mod concat;
pub mod file_line;
pub mod firewall;
pub mod ini_setting;
pub mod ini_subsetting;
pub mod vcsrepo;
