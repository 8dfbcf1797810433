//! One declaration, parsed and placed.
//!
//! Two kinds of fault are kept apart here. A bad value stops the whole run, as in Puppet. What
//! poppet lacks goes to the type's understudy; failing that, it dooms only the resource that asks
//! for it, which fails by name at its turn.

use std::rc::Rc;

use super::graph::NodeId;
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::log::Level;
use crate::resource::{
    Catalog, Context, Declaration, Host, METAPARAMETERS, Path, Resource, ResourceType, TypeRegistry,
};

pub struct Item {
    pub body: Body,
    pub path: Path,
    /// Its own `noop`, which overrides the run's either way.
    pub noop: Option<bool>,
    pub level: Level,
    pub is_refreshable: bool,
    /// It was made or amended by a resource that claims no path, and that a repair leaves out.
    pub is_dependent: bool,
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
            is_dependent: false,
            entry: 0,
            exit: 0,
        };
        // The compiler has already handed a container's noop and loglevel down to its members.
        if !declaration.is_container {
            item.heed_metaparameters(declaration)?;
            item.is_refreshable =
                types.find(declaration.type_name).is_ok_and(|it| it.is_refreshable());
        }
        Ok(item)
    }

    /// After its body has been parsed. One that is still Deferred is heeded at the resource's turn.
    pub fn heed_metaparameters(&mut self, declaration: &Declaration) -> Result<()> {
        let located = |cause| invalid(declaration, &cause);
        if !declaration.get("noop").has_deferred() {
            self.noop = declaration.flag("noop").map_err(located)?;
        }
        if !declaration.get("loglevel").has_deferred() {
            let level = declaration.choice("loglevel", &Level::NAMES).map_err(located)?;
            self.level = level.unwrap_or_default();
        }
        self.heed_noop();
        Ok(())
    }

    /// After its body has been parsed.
    pub fn heed_noop(&mut self) {
        if self.body.resource().is_some_and(|resource| resource.asks_for_noop()) {
            self.noop = Some(true);
        }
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
    pub fn parse(catalog: &Catalog, declaration: &Declaration) -> Result<Self> {
        if declaration.is_container {
            return Ok(Self::Container);
        }
        let resource_type = match catalog.types().find(declaration.type_name) {
            Ok(found) => found,
            Err(cause) => return Ok(Self::Doomed(cause)),
        };
        let body = match lacks(&*resource_type, declaration).into_iter().next() {
            Some(lack) => Self::Doomed(lack),
            None => match Self::parse_as(&*resource_type, catalog, declaration) {
                Ok(body) => body,
                Err(objection) => return Self::appeal(catalog, declaration, objection),
            },
        };
        match body {
            Self::Doomed(lack) => Self::parse_by_understudy(catalog, declaration, lack),
            body => Ok(body),
        }
    }

    /// For a resource that its own type cannot apply, because of `lack`.
    pub fn parse_by_understudy(
        catalog: &Catalog,
        declaration: &Declaration,
        lack: Error,
    ) -> Result<Self> {
        match catalog.types().understudy(declaration.type_name, lack) {
            Ok(understudy) => Self::parse_as(&*understudy, catalog, declaration),
            Err(lack) => Ok(Self::Doomed(lack)),
        }
    }

    /// A value may be bad only because it is newer than the built-in type, so the understudy has
    /// the last word.
    fn appeal(catalog: &Catalog, declaration: &Declaration, objection: Error) -> Result<Self> {
        if objection.kind() == ErrorKind::Stopped {
            return Err(objection);
        }
        match catalog.types().understudy(declaration.type_name, objection.clone()) {
            Ok(understudy) => Self::parse_as(&*understudy, catalog, declaration),
            Err(_) => Err(objection),
        }
    }

    fn parse_as(
        resource_type: &dyn ResourceType,
        catalog: &Catalog,
        declaration: &Declaration,
    ) -> Result<Self> {
        let parsed = resource_type.parse(declaration, catalog).and_then(|mut resource| {
            resource.find_types(catalog.types())?;
            Ok(resource)
        });
        if declaration.has_deferred() {
            return Ok(Self::Waiting(parsed.ok()));
        }
        match parsed {
            Ok(resource) => Ok(Self::Ready(resource)),
            Err(cause) if cause.is_confined() => Ok(Self::Doomed(cause)),
            Err(cause) => Err(invalid(declaration, &cause)),
        }
    }

    /// For a generated resource, whose bad value is no fault of the catalog's.
    pub fn parse_or_doom(catalog: &Catalog, declaration: &Declaration) -> Self {
        Self::parse(catalog, declaration).unwrap_or_else(Self::Doomed)
    }

    /// What can be asked before the resource's turn.
    pub fn resource(&mut self) -> Option<&mut dyn Resource> {
        match self {
            Self::Ready(resource) | Self::Waiting(Some(resource)) => Some(&mut **resource),
            _ => None,
        }
    }

    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::Taken)
    }
}

/// The attributes and the provider that a declaration names and its type does not have.
pub fn lacks(resource_type: &dyn ResourceType, declaration: &Declaration) -> Vec<Error> {
    let type_name = declaration.type_name;
    let mut lacks = Vec::new();
    if resource_type.judges_names() {
        return lacks;
    }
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

/// Before anything is parsed, so that all the resources that share a file go to one side.
pub fn hand_over_inseparables(host: &Host, types: &Rc<TypeRegistry>, declarations: &[Declaration]) {
    for declaration in declarations.iter().filter(|it| !it.is_container) {
        if let Some(own) = types.known(declaration.type_name)
            && !own.inseparable().is_empty()
            && let Some(lack) = lacks(&*own, declaration).first()
        {
            types.hand_over(&*own, lack);
        }
    }
    let catalog = &Catalog::new(types.clone());
    for own in types.all_known().iter().filter(|it| !it.inseparable().is_empty()) {
        let declaration = &Declaration::new(own.name(), "");
        let cx =
            Context { host, catalog, declaration, path: &[], level: Level::Notice, noop: true };
        if let Err(lack) = own.survey(&cx, declarations) {
            types.hand_over(&**own, &lack);
        }
    }
}

/// The error in Puppet's words, with the place in the manifest and without secrets.
pub fn invalid(declaration: &Declaration, cause: &Error) -> Error {
    let message = declaration.redact(cause.to_string());
    let location = declaration.location();
    match cause.kind() {
        ErrorKind::Stopped => cause.clone(),
        ErrorKind::InvalidParameter => error!("{message}{location}"),
        _ => error!("Validation of {} failed: {message}{location}", declaration.reference),
    }
}
