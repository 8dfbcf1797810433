//! From a reply's bytes to a catalog.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::fmt;

use foldhash::fast::RandomState;
use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};

use super::{CompiledCatalog, Containment, Declaration, FileMetadata, Inlined, pson, rich};
use crate::base::error::{Result, error, fail};
use crate::base::text::{MIB, intern};
use crate::log::Origin;
use crate::value::{self, Value};

pub const SIZE_LIMIT: u64 = 128 * MIB;

/// Reads a JSON or PSON reply.
pub fn decode_reply<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    value::from_json(&pson::as_text(bytes))
}

/// Text that is borrowed from the reply, unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct WireCatalog<'a> {
    #[serde(default)]
    version: Value,
    environment: Option<String>,
    code_id: Option<String>,
    catalog_uuid: Option<String>,
    #[serde(default)]
    classes: Vec<String>,
    #[serde(borrow)]
    resources: Vec<WireResource<'a>>,
    #[serde(default, borrow)]
    edges: Vec<WireEdge<'a>>,
    #[serde(default)]
    metadata: HashMap<String, FileMetadata>,
    #[serde(default)]
    recursive_metadata: HashMap<String, HashMap<String, Vec<FileMetadata>>>,
}

#[derive(Deserialize)]
struct WireResource<'a> {
    #[serde(rename = "type", borrow)]
    type_name: Text<'a>,
    title: Text<'a>,
    #[serde(default)]
    tags: Vec<Text<'a>>,
    file: Option<Text<'a>>,
    line: Option<u32>,
    kind: Option<Text<'a>>,
    #[serde(default, deserialize_with = "parameters")]
    parameters: Vec<(&'static str, Value)>,
    #[serde(default)]
    sensitive_parameters: Vec<String>,
}

#[derive(Deserialize)]
struct WireEdge<'a> {
    #[serde(borrow)]
    source: Text<'a>,
    target: String,
}

/// In the manifest's order, which a map would lose.
fn parameters<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<(&'static str, Value)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(&'static str, Value)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a hash of parameters")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Self::Value, A::Error> {
            let mut entries = Vec::new();
            while let Some((Text(name), value)) = input.next_entry()? {
                entries.push((intern(&name), value));
            }
            entries.shrink_to_fit();
            Ok(entries)
        }
    }
    input.deserialize_map(Entries)
}

impl CompiledCatalog {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let text = pson::as_text(bytes);
        let wire: WireCatalog = value::from_json(&text)
            .map_err(|cause| error!("it is not a compiled catalog: {cause}"))?;
        let mut decoder = Decoder { is_pson: matches!(text, Cow::Owned(_)), ..Decoder::default() };
        let containment = wire.edges.into_iter().map(|edge| decoder.contain(edge)).collect();
        let declarations = wire.resources.into_iter().map(|resource| decoder.declare(resource));
        Ok(Self {
            version: wire.version,
            environment: wire.environment,
            code_id: wire.code_id,
            catalog_uuid: wire.catalog_uuid,
            classes: wire.classes,
            declarations: declarations.collect::<Result<_>>()?,
            containment,
            inlined: Inlined { metadata: wire.metadata, listings: wire.recursive_metadata },
        })
    }
}

#[derive(Default)]
struct Decoder {
    is_pson: bool,
    /// The references of all that has members.
    containers: HashSet<&'static str, RandomState>,
    /// That of the resource before. Neighbours mostly have the same manifest and tags, and then
    /// share them.
    origin: Origin,
}

impl Decoder {
    fn contain(&mut self, edge: WireEdge) -> Containment {
        let container = match self.containers.get(&*edge.source.0) {
            Some(known) => known,
            None => intern(&edge.source.0),
        };
        self.containers.insert(container);
        Containment { container, member: edge.target }
    }

    fn declare(&mut self, wire: WireResource) -> Result<Declaration> {
        let mut declaration = Declaration::new(&wire.type_name.0, &wire.title.0);
        if self.is_pson && wire.title.0.chars().any(pson::is_stand_in) {
            fail!("the title of {} is not UTF-8", declaration.reference);
        }
        declaration.is_container = self.is_container(&wire, &declaration);
        declaration.origin = self.origin_of(&wire);
        declaration.sensitive = wire.sensitive_parameters.iter().map(|name| intern(name)).collect();
        declaration.parameters = wire.parameters;
        for (name, value) in &mut declaration.parameters {
            if self.is_pson {
                pson::restore(value);
            }
            if !value.contains(rich::is_rich) {
                continue;
            }
            declaration.as_compiled.push((name, value.clone()));
            rich::decode(value)
                .map_err(|cause| error!("{name} of {} {cause}", declaration.reference))?;
            if value.has_sensitive() {
                value.unwrap_sensitive();
                declaration.sensitive.push(name);
            }
        }
        declaration.parameters.retain(|(_, value)| !value.is_undef());
        Ok(declaration)
    }

    fn is_container(&self, wire: &WireResource, declaration: &Declaration) -> bool {
        let type_name = declaration.type_name;
        match &wire.kind {
            _ if matches!(type_name, "class" | "node" | "stage") => true,
            Some(Text(kind)) => kind != "compilable_type",
            // Older servers do not say, so an empty defined type with a plain name is taken for an
            // unknown type.
            None => type_name.contains("::") || self.containers.contains(&*declaration.reference),
        }
    }

    fn origin_of(&mut self, wire: &WireResource) -> Origin {
        let tags = || wire.tags.iter().map(|tag| &*tag.0);
        if !tags().eq(self.origin.tags.iter().copied()) {
            self.origin.tags = tags().map(intern).collect();
        }
        let file = wire.file.as_ref().map(|file| &*file.0);
        if file != self.origin.file {
            self.origin.file = file.map(intern);
        }
        self.origin.line = wire.line;
        self.origin.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn content_of(json: &[u8]) -> Declaration {
        let catalog = [
            br#"{"resources": [{"type": "File", "title": "/a", "parameters": {"content": "#,
            json,
            b"}}]}",
        ]
        .concat();
        CompiledCatalog::decode(&catalog).unwrap().declarations.remove(0)
    }

    #[test]
    fn pson_keeps_every_byte() {
        let raw = b"caf\xe9 \xc3\xa9 \xf4\x8f\xbc\x81\xff";
        assert_eq!(
            content_of(&[b"\"", &raw[..], b"\""].concat()).get("content").as_bytes(),
            Some(&raw[..])
        );
    }

    #[test]
    fn rich_data_is_decoded() {
        let file = content_of(
            br#"{"__ptype": "Sensitive", "__pvalue": {"__ptype": "Binary", "__pvalue": "AP8="}}"#,
        );
        assert_eq!(file.get("content"), &Value::Bytes(vec![0, 255]));
        assert!(file.is_sensitive("content"));
        let hash = content_of(
            br#"{"__ptype": "Hash", "__pvalue": [2, {"__ptype": "Regexp", "__pvalue": "x"}]}"#,
        );
        assert_eq!(hash.get("content").inspect(), "{2 => /x/}");
    }

    #[test]
    fn rich_data_is_also_kept_as_it_came_until_it_is_replaced() {
        let json = r#"{"user": "a", "since": {"__ptype": "Timestamp", "__pvalue": "2020-01-01"},
            "password": {"__ptype": "Sensitive", "__pvalue": "b"}}"#;
        let mut file = content_of(json.as_bytes());
        assert_eq!(file.get("content").get("since").as_str(), Some("2020-01-01"));
        assert_eq!(file.as_compiled, [("content", value::from_json(json).unwrap())]);
        file.set("content", "other".into());
        assert_eq!(file.as_compiled, []);
        assert_eq!(content_of(br#"{"user": "a"}"#).as_compiled, []);
    }

    #[test]
    fn other_json_and_deep_nesting_are_refused() {
        assert!(
            CompiledCatalog::decode(b"{}")
                .err()
                .unwrap()
                .to_string()
                .contains("not a compiled catalog")
        );
        let deep = format!(r#"{{"resources": [], "version": {}"#, "[".repeat(100_000));
        assert!(
            CompiledCatalog::decode(deep.as_bytes())
                .err()
                .unwrap()
                .to_string()
                .contains("recursion limit")
        );
    }

    #[test]
    fn fuzz_decode() {
        let sample = r#"{"resources": [{"type": "A::B", "title": "é", "tags": ["a"], "parameters":
            {"a": {"__ptype": "Hash", "__pvalue": [{"__ptype": "Binary", "__pvalue": "AP8="},
            {"__ptype": "Deferred", "name": "f", "arguments": [1]}]}}}],
            "edges": [{"source": "A[b]", "target": "c"}]}"#;
        crate::base::chance::fuzz(&[sample], |bytes| drop(CompiledCatalog::decode(bytes)));
    }
}
