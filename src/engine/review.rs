//! Looking at resources without applying them.

use super::item::{Body, lacks};
use super::{Ledger, Plan, Rules, Transaction};
use crate::base::error::{Error, ErrorKind, Result, fail};
use crate::deferred;
use crate::log::{self, Level};
use crate::resource::{Catalog, Context, Declaration, Host, Property, Type};

fn bare_context<'a>(
    host: &'a Host<'a>,
    catalog: &'a Catalog,
    declaration: &'a Declaration,
) -> Context<'a> {
    Context {
        host,
        catalog,
        declaration,
        path: &[],
        level: Level::Notice,
        noop: host.settings.noop,
    }
}

/// Each resource, with all that would keep poppet from applying it. `is_for_this_host` lets
/// providers be chosen too.
pub fn review(
    host: &Host,
    types: &'static [&'static Type],
    declarations: Vec<Declaration>,
    is_for_this_host: bool,
) -> Vec<(Declaration, Vec<Error>)> {
    let mut catalog = Catalog::new(types);
    let duplicates: Vec<_> = declarations
        .into_iter()
        .filter_map(|it| catalog.add(it.clone()).err().map(|cause| (it, vec![cause])))
        .collect();
    let problems = |declaration: &Declaration| {
        let mut problems = lacks(&catalog, declaration);
        problems
            .extend(declaration.parameters.iter().flat_map(|(_, value)| deferred::lacks(value)));
        if problems.is_empty() {
            problems.extend(match Body::parse(&catalog, declaration) {
                Ok(Body::Doomed(cause)) | Err(cause) => Some(cause),
                // A provider that is merely missing may be installed by the run.
                Ok(Body::Ready(mut resource)) if is_for_this_host => {
                    let cx = bare_context(host, &catalog, declaration);
                    let causes =
                        [resource.choose_provider(&cx).err(), resource.generate(&cx).err()];
                    causes
                        .into_iter()
                        .flatten()
                        .find(|cause| cause.kind() == ErrorKind::Unsupported)
                }
                Ok(_) => None,
            });
        }
        (declaration.clone(), problems)
    };
    catalog
        .all()
        .iter()
        .filter(|declaration| !declaration.is_container)
        .map(problems)
        .chain(duplicates)
        .collect()
}

/// Why a run would refuse the whole catalog, such as for a cycle.
pub fn vet(
    host: &Host,
    types: &'static [&'static Type],
    declarations: Vec<Declaration>,
    containment: &[(&str, String)],
) -> Result<()> {
    log::quietly(|| {
        let plan = Plan::new(host, types, declarations, containment)?;
        Transaction::new(plan, Rules::from_settings(host.settings), &mut Ledger::default()).vet()
    })
}

/// What of a type is on the host.
pub fn instances(
    host: &Host,
    types: &'static [&'static Type],
    kind: &Type,
) -> Result<Vec<Declaration>> {
    let Some(list) = kind.instances else {
        fail!("Resources of type {} cannot be listed; name one", kind.name)
    };
    list(&bare_context(host, &Catalog::new(types), &Declaration::new(kind.name, "")))
}

/// Every property of a resource, as it is now. Each comes with the way that events would show it.
pub fn observe(
    host: &Host,
    types: &'static [&'static Type],
    declaration: &Declaration,
) -> Result<Vec<(Property, String)>> {
    let (catalog, declaration) = (Catalog::new(types), declaration.clone().with("audit", "all"));
    let cx = bare_context(host, &catalog, &declaration);
    match Body::parse(&catalog, &declaration)? {
        Body::Ready(mut resource) => {
            resource.choose_provider(&cx)?;
            Ok(resource
                .observe(&cx)?
                .into_iter()
                .map(|property| (resource.show_is(&cx, &property), property))
                .map(|(shown, it)| (it, shown))
                .collect())
        }
        Body::Doomed(cause) => Err(cause),
        _ => Ok(Vec::new()),
    }
}
