//! `filebucket`.
//!
//! It manages nothing: it only describes a [`Bucket`], which the types that back up look for by
//! name.

use crate::resource::{Attribute, Resource, Type};
use crate::types::shared::bucket::Bucket;

pub static TYPE: Type = Type {
    doc: "A store for the old content of files, by digest, which a file's backup names. The local \
          one called puppet always exists. The layout on disk is Puppet's.",
    attributes: &[
        Attribute::parameter("name", "What backup calls it; by default, the title."),
        Attribute::parameter(
            "path",
            "Its directory, or false to use a server. Default: the setting clientbucketdir.",
        ),
        Attribute::parameter(
            "server",
            "The server, when path is false. By default, the one that the run uses.",
        ),
        Attribute::parameter("port", "The server's port. Default: the setting serverport."),
    ],
    needs_early: |_, _| true,
    ..Type::new("filebucket", |declaration| Ok(Box::new(Bucket::parse(declaration)?)))
};

impl Resource for Bucket {}
