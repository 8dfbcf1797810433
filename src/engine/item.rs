//! One declaration, parsed and placed.

use super::graph::NodeId;
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::log::Level;
use crate::resource::{Catalog, Declaration, METAPARAMETERS, Path, Resource, Type};

pub enum Body {
    Container,
    Ready(Box<dyn Resource>),
    /// It has a Deferred value to resolve at its turn. Meanwhile the other parameters may tell its
    /// relationships.
    Waiting(Option<Box<dyn Resource>>),
    /// It fails at its turn with this error.
    Doomed(Error),
    /// In use, or done with.
    Taken,
}

pub struct Item {
    pub body: Body,
    pub kind: Option<&'static Type>,
    pub path: Path,
    pub noop: Option<bool>,
    pub level: Level,
    /// For a container these are two nodes, with its members between them.
    pub entry: NodeId,
    pub exit: NodeId,
}

/// What a declaration asks for that poppet does not have, by the tables alone.
pub fn lacks(catalog: &Catalog, declaration: &Declaration) -> Vec<Error> {
    if declaration.is_container {
        return Vec::new();
    }
    let type_name = declaration.type_name;
    let Some(kind) = catalog.type_named(type_name) else {
        return vec![Error::unsupported(format_args!("the resource type '{type_name}'"))];
    };
    let is_known = |name: &str| {
        kind.attributes.iter().any(|attribute| attribute.name == name)
            || METAPARAMETERS.contains(&name)
            || matches!(name, "name" | "provider")
    };
    let unknown = declaration.parameters.iter().filter(|(name, _)| !is_known(name));
    let mut lacks: Vec<_> = unknown
        .map(|(name, _)| Error::unsupported(format_args!("the attribute '{name}' of {type_name}")))
        .collect();
    let provider = declaration.get("provider").items().first().and_then(|name| name.as_str());
    if let Some(provider) =
        provider.filter(|provider| kind.providers.iter().all(|(name, _)| name != provider))
    {
        lacks.push(Error::unsupported(format_args!("the provider '{provider}' of {type_name}")));
    }
    lacks
}

impl Body {
    /// An error is a bad value, which Puppet does not apply any of the catalog with.
    pub fn parse(catalog: &Catalog, declaration: &Declaration) -> Result<Self> {
        if let Some(lack) = lacks(catalog, declaration).into_iter().next() {
            return Ok(Self::Doomed(lack));
        }
        let Some(kind) =
            catalog.type_named(declaration.type_name).filter(|_| !declaration.is_container)
        else {
            return Ok(Self::Container);
        };
        if declaration.parameters.iter().any(|(_, value)| value.has_deferred()) {
            let mut known = declaration.clone();
            known.parameters.retain(|(_, value)| !value.has_deferred());
            return Ok(Self::Waiting((kind.parse)(&known).ok()));
        }
        match (kind.parse)(declaration) {
            Ok(resource) => Ok(Self::Ready(resource)),
            Err(lack) if lack.kind() == ErrorKind::Unsupported => Ok(Self::Doomed(lack)),
            Err(cause) => Err(invalid(declaration, &cause)),
        }
    }
}

fn invalid(declaration: &Declaration, cause: &Error) -> Error {
    let names_the_resource = cause.kind() == ErrorKind::InvalidParameter;
    let cause = declaration.redact(cause.to_string());
    if names_the_resource {
        return error!("{cause}{}", declaration.location());
    }
    error!("Validation of {} failed: {cause}{}", declaration.reference, declaration.location())
}

impl Item {
    pub fn new(
        catalog: &Catalog,
        declaration: &Declaration,
        body: Body,
        path: Path,
    ) -> Result<Self> {
        // The compiler has already handed a container's noop and loglevel down to its members.
        let own =
            || Ok((declaration.flag("noop")?, declaration.choice("loglevel", &Level::NAMES)?));
        let (noop, level) = if declaration.is_container {
            (None, None)
        } else {
            own().map_err(|cause| invalid(declaration, &cause))?
        };
        Ok(Self {
            body,
            kind: catalog.type_named(declaration.type_name),
            path,
            noop,
            level: level.unwrap_or_default(),
            entry: 0,
            exit: 0,
        })
    }

    pub fn is_refreshable(&self) -> bool {
        self.kind.is_some_and(|kind| kind.refreshable)
    }
}

/// Gives a generated resource what it inherits. Without `noop`, a purge that was only to be shown
/// would delete.
pub fn inherit(maker: &Declaration, made: &mut Declaration) {
    for name in ["noop", "loglevel", "schedule"] {
        if maker.has(name) && !made.has(name) {
            made.set(name, maker.get(name).clone());
        }
    }
    let own = std::iter::once(made.type_name).chain(made.origin.tags.iter().copied());
    let extra: Vec<_> = own.filter(|tag| !maker.origin.tags.contains(tag)).collect();
    made.origin.tags = if extra.is_empty() {
        maker.origin.tags.clone()
    } else {
        [&extra[..], &maker.origin.tags].concat().into()
    };
}
