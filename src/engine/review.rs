//! Looking at resources without applying them, for `poppet check` and `poppet resource`.

use std::rc::Rc;

use super::evaluate::choose_provider;
use super::item::{Body, hand_over_inseparables, lacks};
use super::{Plan, Rules, cycles};
use crate::base::error::{Error, Result};
use crate::catalog::Containment;
use crate::deferred;
use crate::log::{self, Level};
use crate::resource::{Catalog, Context, Declaration, Host, Property, ResourceType, TypeRegistry};
use crate::value::Value;

pub struct Inspector<'a> {
    pub host: &'a Host<'a>,
    pub types: Rc<TypeRegistry>,
}

/// Whether this host's tools say anything about the catalog, which may be another host's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Providers {
    Choose,
    Ignore,
}

/// A resource, with all that would keep poppet from applying it.
pub struct Review {
    pub declaration: Declaration,
    pub problems: Vec<Error>,
}

pub struct Observed {
    pub property: Property,
    /// Its value as events would show it.
    pub shown: String,
}

impl Inspector<'_> {
    /// Goes on past each problem, where a run would stop at the first bad value.
    pub fn review(&self, declarations: Vec<Declaration>, providers: Providers) -> Vec<Review> {
        hand_over_inseparables(self.host, &self.types, &declarations);
        let mut catalog = Catalog::new(self.types.clone());
        let mut duplicates = Vec::new();
        for declaration in declarations {
            if let Err(cause) = catalog.add(declaration.clone()) {
                duplicates.push(Review { declaration, problems: vec![cause] });
            }
        }
        let mut reviews = Vec::new();
        for declaration in catalog.all().iter().filter(|it| !it.is_container) {
            let problems = self.problems(&self.context(&catalog, declaration), providers);
            reviews.push(Review { declaration: declaration.clone(), problems });
        }
        reviews.extend(duplicates);
        reviews
    }

    fn problems(&self, cx: &Context, providers: Providers) -> Vec<Error> {
        let mut problems = self.lacks(cx.declaration);
        for (_, value) in &cx.declaration.parameters {
            let lacks = deferred::lacks(value);
            if !lacks.is_empty() && !self.host.evaluator.is_some_and(|it| it.can_resolve(value)) {
                problems.extend(lacks);
            }
        }
        if !problems.is_empty() {
            return problems;
        }
        match Body::parse(cx.catalog, cx.declaration) {
            Ok(Body::Doomed(cause)) | Err(cause) => vec![cause],
            Ok(Body::Ready(mut resource)) if providers == Providers::Choose => {
                let chosen = choose_provider(cx, &mut resource);
                let causes = [chosen.err(), resource.generate(cx).err()];
                // A provider that is merely missing may be installed by the run.
                Vec::from_iter(causes.into_iter().flatten().find(Error::is_confined))
            }
            Ok(_) => Vec::new(),
        }
    }

    /// Its type, or all the attributes and the provider that neither that nor an understudy has.
    fn lacks(&self, declaration: &Declaration) -> Vec<Error> {
        let mut lacks = match self.types.find(declaration.type_name) {
            Ok(resource_type) => lacks(&*resource_type, declaration),
            Err(cause) => return vec![cause],
        };
        if let Some(first) = lacks.first_mut() {
            match self.types.understudy(declaration.type_name, first.clone()) {
                Ok(_) => return Vec::new(),
                Err(explained) => *first = explained,
            }
        }
        lacks
    }

    /// Why a run would refuse the whole catalog, such as for a cycle.
    pub fn vet(&self, declarations: Vec<Declaration>, containment: &[Containment]) -> Result<()> {
        let rules = Rules::from_settings(self.host.settings);
        let types = self.types.clone();
        let plan = log::quietly(|| Plan::new(self.host, types, rules, declarations, containment))?;
        let cycles = cycles::find(&plan.graph);
        if !cycles.is_empty() {
            return Err(Error::new(cycles::describe(&plan, &cycles)));
        }
        plan.refuse_unknown_schedules()
    }

    /// What of a type is on the host.
    pub fn instances(&self, resource_type: &dyn ResourceType) -> Result<Vec<Declaration>> {
        let catalog = Catalog::new(self.types.clone());
        let nameless = Declaration::new(resource_type.name(), "");
        resource_type.instances(&self.context(&catalog, &nameless))
    }

    /// A resource's provider and every property, as it is now.
    pub fn observe(&self, declaration: &Declaration) -> Result<Vec<Observed>> {
        let catalog = Catalog::new(self.types.clone());
        let declaration = declaration.clone().with("audit", "all");
        let cx = self.context(&catalog, &declaration);
        let mut resource = match Body::parse(&catalog, &declaration)? {
            Body::Ready(resource) => resource,
            Body::Doomed(cause) => return Err(cause),
            Body::Container | Body::Waiting(_) | Body::Taken => return Ok(Vec::new()),
        };
        let mut observed = Vec::new();
        if let Some(name) = choose_provider(&cx, &mut resource)? {
            let property = Property::new("provider", name, Value::Undef);
            observed.push(Observed { shown: format!("'{name}'"), property });
        }
        for property in resource.observe(&cx)? {
            observed.push(Observed { shown: resource.show_is(&cx, &property), property });
        }
        Ok(observed)
    }

    fn context<'c>(&'c self, catalog: &'c Catalog, declaration: &'c Declaration) -> Context<'c> {
        Context {
            host: self.host,
            catalog,
            declaration,
            path: &[],
            level: Level::Notice,
            noop: self.host.settings.noop,
        }
    }
}
