//! A compiled catalog, as the server sends it and the cache keeps it.
//!
//! It is only data: nothing here knows which types exist. Names that recur, such as those of types,
//! parameters, tags and manifests, are interned, so that a large catalog holds each once.

mod declaration;
mod decode;
mod metadata;
mod pson;
pub mod rich;
mod secrets;

use std::collections::HashMap;

pub use declaration::{Declaration, reference, split_reference};
pub use decode::{SIZE_LIMIT, decode_reply};
pub use metadata::{FileMetadata, RemoteKind};
pub use secrets::secrets_of;

use crate::value::Value;

#[derive(Default)]
pub struct CompiledCatalog {
    pub version: Value,
    pub environment: Option<String>,
    pub code_id: Option<String>,
    pub catalog_uuid: Option<String>,
    pub classes: Vec<String>,
    pub declarations: Vec<Declaration>,
    pub containment: Vec<Containment>,
    pub inlined: Inlined,
}

/// One of the catalog's edges, by the references of its ends.
pub struct Containment {
    pub container: &'static str,
    pub member: String,
}

/// What a static catalog already says about file sources, by the title of the file resource.
#[derive(Default)]
pub struct Inlined {
    pub metadata: HashMap<String, FileMetadata>,
    /// For a recursive file: each source's listing.
    pub listings: HashMap<String, HashMap<String, Vec<FileMetadata>>>,
}
