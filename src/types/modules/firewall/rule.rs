//! A `firewall` at its turn.

use super::generation::Generation::{self, Current, Older};
use super::guard::{self, Hazard};
use super::notes::{Found, Notes};
use super::options::{Kind, OLDER_ORDER, OPTIONS, RuleOption};
use super::reading::Reading;
use super::setting::Setting;
use super::values::is_among;
use super::wanted::{Place, Wanted};
use super::{PACKAGES, copies, saving, tables, wording};
use crate::base::error::{Error, Result, fail};
use crate::log::Level;
use crate::resource::{
    Catalog, Context, Declaration, Property, Readiness, Relation, RelationKind, Resource, WrapUp,
};
use crate::value::Value;

const SERVICES: [&str; 5] =
    ["firewalld", "iptables", "ip6tables", "iptables-persistent", "netfilter-persistent"];
const SAVED_FILES: [&str; 2] = ["/etc/sysconfig/iptables", "/etc/sysconfig/ip6tables"];

#[derive(Default)]
struct Rule {
    /// Once the generation is known.
    wanted: Option<Wanted>,
    copies: Vec<Found>,
    /// Of the copy that is compared.
    reading: Option<Reading>,
    /// Why a copy has none.
    unreadable: Option<Error>,
    /// Something differs, and the rule is yet to be replaced.
    is_due: bool,
    is_refused: bool,
    has_waited: bool,
    wrap_up: Option<WrapUp>,
}

/// The site's generation is not known yet, so this refuses only what both would.
pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let shown = Generation::shown_by(declaration);
    if let Err(cause) = Wanted::parse(declaration, shown.unwrap_or(Current))
        && (shown.is_some() || Wanted::parse(declaration, Older).is_err())
    {
        return Err(cause);
    }
    Ok(Box::new(Rule::default()))
}

/// Whether a live rule has a setting. As in the module, the way that ports are matched counts for
/// the current generation, and their order for the older.
fn has(reading: &Reading, wanted: &Setting, generation: Generation) -> bool {
    let is_alike = |live: &Setting| match generation {
        Older => live.text() == wanted.text(),
        Current => live.is_multiport == wanted.is_multiport,
    };
    reading.satisfies(wanted)
        && (wanted.option.kind != Kind::Ports || reading.get(wanted.option).is_some_and(is_alike))
}

impl Rule {
    fn wanted(&mut self, cx: &Context) -> Result<&mut Wanted> {
        let wanted = match self.wanted.take() {
            Some(known) => known,
            None => Wanted::parse(&cx.declaration.known_so_far(), Generation::of(cx)?)?,
        };
        Ok(self.wanted.insert(wanted))
    }

    fn generation(&self) -> Generation {
        self.wanted.as_ref().map_or(Current, |it| it.generation)
    }

    /// Of several copies, one that differs is compared, so that none is taken for in sync.
    fn read_copies(&mut self, cx: &Context, wanted: &mut Wanted) -> Result<()> {
        let mut readings = Vec::new();
        for Found { family, rule } in &self.copies {
            match Reading::of(rule, wanted.generation, *family) {
                Ok(reading) => readings.push(reading),
                Err(cause) => self.unreadable = Some(cause),
            }
        }
        for setting in wanted.settings.iter_mut().filter(|_| wanted.is_present) {
            let live = readings.first().and_then(|it| it.get(setting.option));
            setting.resolve(cx, wanted.place.family, live)?;
        }
        let differs =
            |it: &Reading| !wanted.settings.iter().all(|each| has(it, each, wanted.generation));
        let chosen = readings.iter().position(differs).unwrap_or(0);
        self.reading = readings.into_iter().nth(chosen);
        Ok(())
    }

    fn properties(&self, cx: &Context, wanted: &Wanted) -> Vec<Property> {
        let declaration = cx.declaration;
        let mut properties = Vec::new();
        let Some(Found { family, rule }) = self.copies.first() else { return properties };
        if wanted.generation == Current {
            let given = declaration.get("protocol").as_str();
            properties.push(Property::new("protocol", family.name(), given.unwrap_or("IPv4")));
        }
        properties.push(Property::new("table", &rule.table, &wanted.place.table));
        properties.push(Property::new("chain", &rule.chain, &wanted.place.chain));
        let Some(reading) = &self.reading else { return properties };
        for setting in &wanted.settings {
            let option = setting.option;
            let should = wanted.show(setting, declaration.get(option.name));
            properties.push(Property::new(option.name, reading.show(option), should));
        }
        if declaration.has("audit") {
            for option in OPTIONS.iter().filter(|it| declaration.audits(it.name)) {
                let is_live = reading.settings.iter().any(|it| it.option.name == option.name);
                if is_live && properties.iter().all(|it| it.name != option.name) {
                    properties.push(Property::new(option.name, reading.show(option), Value::Undef));
                }
            }
        }
        if wanted.generation == Current {
            return properties;
        }
        let mut ordered = Vec::new();
        for name in OLDER_ORDER.split(' ') {
            if let Some(place) = properties.iter().position(|it| it.name == name) {
                ordered.push(properties.remove(place));
            }
        }
        ordered.extend(properties);
        ordered
    }

    /// The module compares only what the manifest gives, which hides an attribute that was taken
    /// out of it.
    fn warn_of_extras(&self, cx: &Context, wanted: &Wanted) {
        let Some(reading) = self.reading.as_ref().filter(|_| wanted.is_present) else { return };
        let is_given = |live: &Setting| {
            let mut compared = wanted.settings.iter().filter_map(|it| reading.get(it.option));
            compared.any(|it| it.option.name == live.option.name)
        };
        let is_in_sync = || wanted.settings.iter().all(|it| has(reading, it, wanted.generation));
        for live in reading.settings.iter().filter(|it| it.option.usual.is_empty()) {
            if !is_given(live) && is_in_sync() && !cx.declaration.audits(live.option.name) {
                let name = live.option.name;
                let remedy = "As in Puppet, it stays; rename the rule to have it made anew";
                cx.log(Level::Warning, format_args!("The live rule also has {name}. {remedy}"));
            }
        }
    }

    fn change(&mut self, cx: &Context) -> Result<()> {
        self.wrap_up = Some(saving::wrap_up);
        self.is_due = false;
        let wanted = self.wanted(cx)?.clone();
        copies::replace(cx, &self.copies, &wanted)
    }
}

impl Resource for Rule {
    /// `poppet check` asks this, and so learns what the site's generation lacks.
    fn generate(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        match self.wanted(cx) {
            Err(cause) if cause.is_confined() => Err(cause),
            _ => Ok(Vec::new()),
        }
    }

    fn prepare(&mut self, cx: &Context) -> Result<Vec<Declaration>> {
        match self.wanted(cx) {
            Err(cause) if !cx.declaration.has_deferred() => Err(cause),
            _ => Ok(Vec::new()),
        }
    }

    /// The current generation has none.
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let mut relations = Vec::new();
        let Some(wanted) = self.wanted.as_ref().filter(|it| it.generation == Older) else {
            return relations;
        };
        let Place { family, table, chain } = &wanted.place;
        for chain in [chain.as_str()].into_iter().chain(wanted.get("jump").map(Setting::text)) {
            if table != "filter" || !is_among(chain, "INPUT OUTPUT FORWARD") {
                relations
                    .push(Relation::require("firewallchain", format!("{chain}:{table}:{family}")));
            }
        }
        relations.extend(PACKAGES.map(|name| Relation::require("package", name)));
        relations.extend(SERVICES.map(|name| Relation::require("service", name)));
        for path in SAVED_FILES {
            relations
                .push(Relation { kind: RelationKind::Before, ..Relation::require("file", path) });
        }
        relations
    }

    fn choose_provider(&mut self, cx: &Context) -> Result<Option<&'static str>> {
        let wanted = self.wanted(cx)?;
        let notes = Notes::of(cx);
        let strays = notes.strays.borrow();
        let stray = strays.get(&*cx.declaration.reference).and_then(|it| it.first());
        let family = stray.map_or(wanted.place.family, |it| it.family);
        family.require(cx)?;
        Ok((wanted.generation == Older).then_some(family.tool()))
    }

    fn readiness(&mut self, cx: &Context) -> Readiness {
        let notes = Notes::of(cx);
        if let Some(strays) = notes.strays.borrow().get(&*cx.declaration.reference) {
            let readiness = guard::readiness(cx, Hazard::Purge);
            if matches!(readiness, Readiness::Later(_)) && !cx.noop && !self.has_waited {
                self.has_waited = true;
                strays.iter().for_each(|it| notes.note_leaving(it));
            }
            return readiness;
        }
        match self.wanted(cx) {
            Ok(wanted)
                if wanted.shuts_the_door()
                    && tables::current(cx, wanted.place.family)
                        .is_ok_and(|dump| dump.named(&wanted.name).is_empty()) =>
            {
                guard::readiness(cx, Hazard::LastWord(&wanted.place, &wanted.name))
            }
            _ => Readiness::Ready,
        }
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.wrap_up = saving::take_turn(cx)?;
        let mut wanted = self.wanted(cx)?.clone();
        self.copies = copies::find(cx, &wanted)?;
        self.read_copies(cx, &mut wanted)?;
        self.warn_of_extras(cx, &wanted);
        if let Some(cause) = self.unreadable.as_ref().filter(|_| cx.declaration.has("audit")) {
            cx.log(Level::Warning, format_args!("Not all attributes are shown: {cause}"));
        }
        let mut properties = vec![wording::ensure(!self.copies.is_empty(), wanted.is_present)];
        properties.extend(self.properties(cx, &wanted));
        self.wanted = Some(wanted);
        Ok(properties)
    }

    fn in_sync(&mut self, _: &Context, property: &Property) -> Result<bool> {
        let Some(wanted) = &self.wanted else { return Ok(true) };
        if let Some(cause) = self.unreadable.as_ref().filter(|_| wanted.is_present) {
            fail!("{cause}, and so leaves it alone; delete it to have it made anew");
        }
        let setting = wanted.settings.iter().find(|it| it.option.name == property.name);
        Ok(match (setting, &self.reading) {
            (Some(setting), Some(reading)) => has(reading, setting, wanted.generation),
            _ if property.name == "protocol" => {
                property.is.as_str() == Some(wanted.place.family.name())
            }
            _ => property.is.resembles(&property.should),
        })
    }

    fn has_drifted(&self, cx: &Context, property: &Property, former: &Value) -> bool {
        if let (Some(wanted), Some(reading)) = (&self.wanted, &self.reading)
            && let Some(option) = RuleOption::named(property.name)
            && let family = wanted.place.family
            && let Some(mut former) = Setting::parse(option, former, wanted.generation, family)
            && former.resolve(cx, family, reading.get(option)).is_ok()
        {
            return !reading.satisfies(&former);
        }
        !former.items().iter().any(|it| property.is.resembles(it))
    }

    fn sync(&mut self, cx: &Context, property: &Property) -> Result<()> {
        match (self.generation(), property.name) {
            (Older, "ensure") => return self.change(cx),
            (Older, "chain") => {
                self.is_refused = true;
                fail!("Modifying the chain for existing rules is not supported.");
            }
            _ => self.is_due = true,
        }
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        if self.is_due && !self.is_refused {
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

    fn show_should(&self, _: &Context, property: &Property) -> String {
        let separator = match RuleOption::named(property.name).map(|it| it.kind) {
            Some(Kind::Ports | Kind::States(_)) if self.generation() == Older => ",",
            Some(Kind::Sets) if self.generation() == Older => ", ",
            _ => return property.should.inspect(),
        };
        property.should.items().iter().map(Value::to_string).collect::<Vec<_>>().join(separator)
    }

    fn describe_change(&self, _: &Context, property: &Property) -> Option<String> {
        wording::of_ensure(property, self.generation())
    }
}
