//! What the server says about a file that it serves.

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RemoteKind {
    File,
    Directory,
    Link,
}

#[derive(Clone, Debug, Deserialize)]
pub struct FileMetadata {
    /// Within a listing; `.` is the source itself. It comes from the server, so check it before
    /// use.
    pub relative_path: Option<String>,
    #[serde(rename = "type")]
    pub kind: RemoteKind,
    pub owner: Option<u32>,
    pub group: Option<u32>,
    pub mode: Option<u32>,
    pub checksum: Option<Checksum>,
    /// A link's target.
    pub destination: Option<String>,
    /// In a static catalog: which of the resource's sources this describes.
    pub source: Option<String>,
    /// In a static catalog: where the content of this version of the code is.
    pub content_uri: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Checksum {
    /// Such as `{sha256}…` or `{mtime}…`.
    pub value: Option<String>,
}
