//! `stage`. The engine treats a stage as a container, so there is nothing here to apply.

use crate::resource::{Attribute, Resource, Type};

pub static TYPE: Type = Type {
    doc: "A run stage: a container for classes, ordered against other stages with the usual \
          relationships.",
    attributes: &[Attribute::parameter("name", "The stage's name; by default, the title.")],
    ..Type::new("stage", |_| Ok(Box::new(Stage)))
};

struct Stage;

impl Resource for Stage {}
