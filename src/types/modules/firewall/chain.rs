//! A `firewallchain` at its turn.

use super::chain_spec::ChainSpec;
use super::dump::{Dump, LiveChain};
use super::generation::Generation::{self, Current, Older};
use super::guard::{self, Hazard};
use super::notes::{Found, Notes};
use super::wanted::Place;
use super::{PACKAGES, listing, names, saving, tables, wording};
use crate::base::error::{Result, fail};
use crate::resource::{
    Catalog, Context, Declaration, Property, Readiness, Relation, Resource, WrapUp,
};

#[derive(Default)]
struct Chain {
    /// Once the generation is known.
    spec: Option<ChainSpec>,
    wrap_up: Option<WrapUp>,
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    // The current generation refuses nothing that the older accepts.
    ChainSpec::parse(declaration, Current)?;
    Ok(Box::new(Chain::default()))
}

impl Chain {
    fn spec(&mut self, cx: &Context) -> Result<&ChainSpec> {
        let spec = match self.spec.take() {
            Some(known) => known,
            None => ChainSpec::parse(cx.declaration, Generation::of(cx)?)?,
        };
        Ok(self.spec.insert(spec))
    }

    fn generation(&self) -> Generation {
        self.spec.as_ref().map_or(Current, |it| it.generation)
    }

    fn change(&mut self, cx: &Context) -> Result<()> {
        self.wrap_up = Some(saving::wrap_up);
        let spec = self.spec(cx)?;
        spec.check()?;
        if !spec.is_present {
            return remove(cx, spec);
        }
        match &spec.policy {
            Some(policy) => set_policy(cx, &spec.place, policy),
            None => {
                let Place { family, table, chain } = &spec.place;
                family.change(cx, table, &["-N", chain], &[])?;
                tables::mirror(cx, *family, &|dump| note_chain(dump, &spec.place, None));
                Ok(())
            }
        }
    }
}

fn forget_chain(dump: &mut Dump, place: &Place) {
    dump.chains.retain(|it| it.name != place.chain || it.table != place.table);
}

fn note_chain(dump: &mut Dump, place: &Place, policy: Option<&str>) {
    forget_chain(dump, place);
    let (table, name) = (place.table.clone(), place.chain.clone());
    dump.chains.push(LiveChain { table, name, policy: policy.map(Into::into) });
}

fn set_policy(cx: &Context, place: &Place, policy: &str) -> Result<()> {
    place.family.change(cx, &place.table, &["-P", &place.chain, &policy.to_uppercase()], &[])?;
    tables::mirror(cx, place.family, &|dump| note_chain(dump, place, Some(policy)));
    Ok(())
}

fn remove(cx: &Context, spec: &ChainSpec) -> Result<()> {
    let Place { family, table, chain } = &spec.place;
    if spec.generation == Current {
        if spec.is_built_in() {
            set_policy(cx, &spec.place, "accept")?;
        } else {
            refuse_if_in_use(cx, &spec.place)?;
        }
        family.change(cx, table, &["-F", chain], &[])?;
        tables::mirror(cx, *family, &|dump| dump.rules.retain(|it| !it.is_in(table, chain)));
    }
    if !spec.is_built_in() {
        family.change(cx, table, &["-X", chain], &[])?;
        tables::mirror(cx, *family, &|dump| forget_chain(dump, &spec.place));
    }
    Ok(())
}

/// Before a chain is flushed, which cannot be undone when it then proves impossible to delete.
fn refuse_if_in_use(cx: &Context, Place { family, table, chain }: &Place) -> Result<()> {
    let notes = Notes::of(cx);
    let is_purged = notes.is_stray(&cx.declaration.reference);
    for rule in tables::fresh(cx, *family)?.rules.iter().filter(|it| it.table == *table) {
        if rule.leads_to(chain) {
            fail!("Could not delete the chain {chain}: a rule in {} leads to it", rule.chain);
        }
        if is_purged
            && rule.chain == *chain
            && let Some(owner) =
                rule.comment.as_ref().and_then(|it| cx.catalog.find("firewall", it))
            && !notes.is_stray(&owner.reference)
        {
            fail!("Could not delete the chain {chain}: it holds {}; declare it", owner.reference);
        }
    }
    Ok(())
}

impl Resource for Chain {
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        let spec = match self.spec(cx) {
            Ok(spec) if spec.purges => spec,
            Err(cause) if cause.is_confined() => return Err(cause),
            _ => return Ok(Vec::new()),
        };
        let is_purged = |Found { family, rule }: &Found| {
            if *family != spec.place.family || !rule.is_in(&spec.place.table, &spec.place.chain) {
                return Ok(false);
            }
            for pattern in &spec.ignored {
                if pattern.is_match(&rule.line)? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        let mut rules = listing::named_rules(cx, &is_purged)?;
        rules.retain(|(name, _)| !(spec.ignores_foreign && names::is_numbered_as_foreign(name)));
        Ok(listing::declare(cx, rules).into_iter().map(|it| it.with("ensure", "absent")).collect())
    }

    fn prepare(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        self.spec(cx).map(|_| Vec::new())
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let packages = PACKAGES.iter().filter(|_| self.generation() == Older);
        packages.map(|name| Relation::require("package", *name)).collect()
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        let spec = self.spec(cx)?;
        spec.place.family.require(cx)?;
        Ok((spec.generation == Older).then_some("iptables_chain"))
    }

    fn readiness(&mut self, cx: &Context) -> Readiness {
        let notes = Notes::of(cx);
        let Ok(spec) = self.spec(cx) else { return Readiness::Ready };
        let Place { family, table, chain } = &spec.place;
        let drops = |dump: &Dump| {
            dump.chain(table, chain).is_some_and(|it| it.policy.as_deref() == Some("drop"))
        };
        if notes.is_stray(&cx.declaration.reference) {
            guard::readiness(cx, Hazard::Purge)
        } else if !spec.is_present && !notes.leaving.borrow().is_empty() {
            // The rules that lead to it may be among those.
            Readiness::Later(guard::delay(cx))
        } else if spec.policy.as_deref() == Some("drop")
            && tables::current(cx, *family).is_ok_and(|dump| !drops(&dump))
        {
            guard::readiness(cx, Hazard::Policy(&spec.place))
        } else {
            Readiness::Ready
        }
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.wrap_up = saving::take_turn(cx)?;
        let spec = self.spec(cx)?;
        let Place { family, table, chain } = &spec.place;
        let dump = tables::current(cx, *family)?;
        dump.require_visible(table)?;
        let live = dump.chain(table, chain);
        let mut policy = live.and_then(|it| it.policy.as_deref());
        let mut exists = live.is_some();
        // The kernel makes a table when it is first used.
        if spec.is_built_in() && spec.check().is_ok() {
            policy = policy.or(Some(if spec.generation == Older { "" } else { "accept" }));
            let is_pristine = policy == Some("accept") && dump.rules_in(table, chain).is_empty();
            exists = spec.is_present || !is_pristine;
        }
        let mut properties = vec![wording::ensure(exists, spec.is_present)];
        if cx.declaration.wants("policy") {
            properties.push(Property::new("policy", policy, spec.policy.as_deref()));
        }
        Ok(properties)
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        if self.generation() == Older { self.change(cx) } else { Ok(()) }
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self.generation() == Current {
            self.change(cx)?;
        }
        tables::keep(cx);
        Ok(())
    }

    fn wrap_up(&self) -> Option<WrapUp> {
        self.wrap_up
    }

    fn show_is(&self, _: &Context, property: &Property) -> String {
        wording::shown(&property.is)
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        wording::of_ensure(property, self.generation())
    }
}
