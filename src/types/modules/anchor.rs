//! `anchor`, from puppetlabs-stdlib.
//!
//! It has nothing to observe. Being refreshable is all that it takes for the engine to pass a
//! refresh through it.

use crate::resource::{Resource, Type};
use crate::types::shared::releases;

pub static TYPE: Type = Type {
    module: releases::STDLIB,
    doc: "Does nothing, but holds a place in the order and passes \
          refreshes on.",
    refreshable: true,
    ..Type::new("anchor", |_| Ok(Box::new(Anchor)))
};

struct Anchor;

impl Resource for Anchor {}
