//! The release of Puppet whose defaults and wording a node follows.

use super::kinds::{Kind, one_of};
use crate::base::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Puppet7,
    /// And OpenVox 8.
    Puppet8,
}

impl Kind for Release {
    fn parse(text: &str) -> Result<Self> {
        one_of(text, &[("7", Self::Puppet7), ("8", Self::Puppet8)])
    }
}
