//! One declaration, parsed and placed.
//!
//! Two kinds of fault are kept apart here. A bad value stops the whole run, as in Puppet. What
//! poppet lacks dooms only the resource that asks for it, which fails by name at its turn.

use super::graph::NodeId;
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::log::Level;
use crate::resource::{Declaration, METAPARAMETERS, Path, Resource, ResourceType, TypeRegistry};

pub struct Item {
    pub body: Body,
    pub path: Path,
    /// Its own `noop`, which overrides the run's either way.
    pub noop: Option<bool>,
    pub level: Level,
    pub is_refreshable: bool,
    /// For a container these are two nodes, with its members between them. For a resource they are
    /// the same.
    pub entry: NodeId,
    pub exit: NodeId,
}

impl Item {
    /// Its nodes are set when it joins the graph.
    pub fn new(
        types: &TypeRegistry,
        declaration: &Declaration,
        body: Body,
        path: Path,
    ) -> Result<Self> {
        let mut item = Self {
            body,
            path,
            noop: None,
            level: Level::default(),
            is_refreshable: false,
            entry: 0,
            exit: 0,
        };
        // The compiler has already handed a container's noop and loglevel down to its members.
        if !declaration.is_container {
            let located = |cause| invalid(declaration, &cause);
            item.noop = declaration.flag("noop").map_err(located)?;
            item.level =
                declaration.choice("loglevel", &Level::NAMES).map_err(located)?.unwrap_or_default();
            item.is_refreshable =
                types.find(declaration.type_name).is_ok_and(|it| it.is_refreshable());
        }
        Ok(item)
    }
}

pub enum Body {
    Container,
    Ready(Box<dyn Resource>),
    /// It has a Deferred value to resolve at its turn. Meanwhile the other parameters, if they
    /// parse alone, tell its relationships.
    Waiting(Option<Box<dyn Resource>>),
    /// It fails at its turn with this error.
    Doomed(Error),
    /// In use, or done with.
    Taken,
}

impl Body {
    /// An error is a bad value.
    pub fn parse(types: &TypeRegistry, declaration: &Declaration) -> Result<Self> {
        if declaration.is_container {
            return Ok(Self::Container);
        }
        let resource_type = match types.find(declaration.type_name) {
            Ok(found) => found,
            Err(cause) => return Ok(Self::Doomed(cause)),
        };
        if let Some(lack) = lacks(&*resource_type, declaration).into_iter().next() {
            return Ok(Self::Doomed(lack));
        }
        let parse = |declaration: &Declaration| -> Result<Box<dyn Resource>> {
            let mut resource = resource_type.parse(declaration)?;
            resource.find_types(types)?;
            Ok(resource)
        };
        if declaration.has_deferred() {
            let mut known_so_far = declaration.clone();
            known_so_far.parameters.retain(|(_, value)| !value.has_deferred());
            return Ok(Self::Waiting(parse(&known_so_far).ok()));
        }
        match parse(declaration) {
            Ok(resource) => Ok(Self::Ready(resource)),
            Err(lack) if lack.kind() == ErrorKind::Unsupported => Ok(Self::Doomed(lack)),
            Err(cause) => Err(invalid(declaration, &cause)),
        }
    }

    /// For a generated resource, whose bad value is no fault of the catalog's.
    pub fn parse_or_doom(types: &TypeRegistry, declaration: &Declaration) -> Self {
        Self::parse(types, declaration).unwrap_or_else(Self::Doomed)
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Taken)
    }
}

/// The attributes and the provider that a declaration names and its type does not have.
pub fn lacks(resource_type: &dyn ResourceType, declaration: &Declaration) -> Vec<Error> {
    let type_name = declaration.type_name;
    let mut lacks = Vec::new();
    for (name, _) in &declaration.parameters {
        let is_known = resource_type.attribute(name).is_some()
            || METAPARAMETERS.contains(name)
            || matches!(*name, "name" | "provider");
        if !is_known {
            lacks.push(Error::unsupported(format_args!("the attribute '{name}' of {type_name}")));
        }
    }
    if let Some(first) = declaration.get("provider").items().first()
        && let Some(provider) = first.as_str()
        && !resource_type.providers().iter().any(|(name, _)| *name == provider)
    {
        lacks.push(Error::unsupported(format_args!("the provider '{provider}' of {type_name}")));
    }
    lacks
}

/// The error in Puppet's words, with the place in the manifest and without secrets.
fn invalid(declaration: &Declaration, cause: &Error) -> Error {
    let message = declaration.redact(cause.to_string());
    let location = declaration.location();
    match cause.kind() {
        ErrorKind::InvalidParameter => error!("{message}{location}"),
        _ => error!("Validation of {} failed: {message}{location}", declaration.reference),
    }
}
