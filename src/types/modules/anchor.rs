//! `anchor`, from puppetlabs-stdlib.

use crate::resource::{Resource, Type};

pub static TYPE: Type = Type {
    doc: "From puppetlabs-stdlib. Does nothing, but holds a place in the order and passes \
          refreshes on.",
    refreshable: true,
    ..Type::new("anchor", |_| Ok(Box::new(Anchor)))
};

struct Anchor;

impl Resource for Anchor {}
