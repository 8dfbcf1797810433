//! A type that exists only at run time gets all that a built-in one does.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::{apply, settings};
use crate::base::error::{Error, Result, fail};
use crate::base::text::intern;
use crate::engine::Rules;
use crate::report::Report;
use crate::resource::{
    Attribute, Catalog, Context, Declaration, Property, Relation, Resource, ResourceType,
    TypeRegistry, TypeSource,
};
use crate::types;
use crate::value::{self, Value};

/// What the type manages: things with a colour each, by name.
#[derive(Default)]
struct World {
    things: BTreeMap<String, String>,
    calls: Vec<String>,
    /// The names that the registry's source was asked for.
    asked: Vec<String>,
}

type Shared = Rc<RefCell<World>>;

struct LearnedType {
    name: String,
    attributes: Vec<Attribute>,
    world: Shared,
}

impl LearnedType {
    /// From text, as a description would come from another process.
    fn learn(name: &str, world: &Shared) -> Rc<dyn ResourceType> {
        let json = r#"{"ensure": "property", "colour": "property", "parent": "parameter"}"#;
        let description: Value = value::from_json(json).unwrap();
        let attribute = |(name, role): &(Value, Value)| match role.as_str() {
            Some("property") => Attribute::property(intern(&name.to_string()), ""),
            _ => Attribute::parameter(intern(&name.to_string()), ""),
        };
        let attributes = description.entries().iter().map(attribute).collect();
        Rc::new(Self { name: name.to_owned(), attributes, world: world.clone() })
    }
}

impl ResourceType for LearnedType {
    fn name(&self) -> &str {
        &self.name
    }

    fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    fn parse(&self, declaration: &Declaration, _: &Catalog) -> Result<Box<dyn Resource>> {
        Ok(Box::new(Thing { declaration: declaration.clone(), world: self.world.clone() }))
    }

    fn is_refreshable(&self) -> bool {
        true
    }

    fn is_listable(&self) -> bool {
        true
    }

    fn instances(&self, _: &Context) -> Result<Vec<Declaration>> {
        let world = self.world.borrow();
        Ok(world.things.keys().map(|name| Declaration::new(&self.name, name)).collect())
    }
}

struct Thing {
    declaration: Declaration,
    world: Shared,
}

impl Resource for Thing {
    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let parents = self.declaration.get("parent").items().iter();
        parents.map(|it| Relation::require(self.declaration.type_name, it.to_string())).collect()
    }

    fn observe(&mut self, _: &Context) -> Result<Vec<Property>> {
        let colour = self.world.borrow().things.get(&self.declaration.namevar("name")).cloned();
        let is = if colour.is_some() { Value::PRESENT } else { Value::ABSENT };
        let should = match self.declaration.get("ensure").as_str() {
            Some("absent") => Value::ABSENT,
            _ => Value::PRESENT,
        };
        let wanted_colour = self.declaration.get("colour").clone();
        Ok(vec![
            Property::new("ensure", is, should),
            Property::new("colour", colour, wanted_colour),
        ])
    }

    fn sync(&mut self, _: &Context, property: &Property) -> Result<()> {
        let name = self.declaration.namevar("name");
        let mut world = self.world.borrow_mut();
        world.calls.push(format!("{name}: {} = {}", property.name, property.should));
        if property.should.is_absent() {
            world.things.remove(&name);
        } else {
            world.things.insert(name, self.declaration.get("colour").to_string());
        }
        Ok(())
    }

    fn refresh(&mut self, _: &Context) -> Result<()> {
        self.world.borrow_mut().calls.push(format!("{}: refresh", self.declaration.title()));
        Ok(())
    }
}

fn world() -> Shared {
    let things = [("old", "blue"), ("stray", "grey"), ("watcher", "red")];
    let things = things.map(|(name, colour)| (name.to_owned(), colour.to_owned())).into();
    Rc::new(RefCell::new(World { things, ..World::default() }))
}

/// Each resource is declared before what it depends on, so catalog order would be wrong.
fn catalog() -> Vec<Declaration> {
    vec![
        Declaration::new("widget", "watcher").with("subscribe", "Widget[child]"),
        Declaration::new("widget", "child").with("colour", "green").with("parent", "old"),
        Declaration::new("widget", "repainted").with("name", "old").with("colour", "white"),
        Declaration::new("resources", "widget").with("purge", true),
    ]
}

fn apply_with(types: TypeRegistry, rules: Rules, declarations: Vec<Declaration>) -> Report {
    apply(&settings(), &Rc::new(types), rules, declarations, &[])
}

fn registered(world: &Shared) -> TypeRegistry {
    let mut types = types::built_in();
    types.register(LearnedType::learn("widget", world));
    types
}

/// It knows `widget`, and breaks on any other name.
struct Source(Shared);

impl TypeSource for Source {
    fn learn(&self, name: &str, _: Error) -> Result<Rc<dyn ResourceType>> {
        self.0.borrow_mut().asked.push(name.to_owned());
        if name != "widget" {
            fail!("{name} could not be learned");
        }
        Ok(LearnedType::learn(name, &self.0))
    }
}

fn on_demand(world: &Shared) -> TypeRegistry {
    types::built_in().with_source(Rc::new(Source(world.clone())))
}

/// The messages of a resource's events, as the server would get them.
fn reported(report: &Report, reference: &str) -> Vec<String> {
    let sent = serde_json::to_value(report).unwrap();
    let events = sent["resource_statuses"][reference]["events"].as_array().unwrap();
    events.iter().map(|event| event["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn it_is_ordered_refreshed_purged_and_reported() {
    for registry in [registered, on_demand] {
        let world = world();
        let report = apply_with(registry(&world), Rules::default(), catalog());
        assert_eq!(
            world.borrow().calls,
            [
                "old: colour = white",
                "child: ensure = present",
                "watcher: refresh",
                "stray: ensure = absent"
            ]
        );
        assert_eq!(report.status(), "changed");
        assert_eq!(reported(&report, "Widget[repainted]"), ["colour changed 'blue' to 'white'"]);
        assert_eq!(reported(&report, "Widget[child]"), ["created"]);
        assert_eq!(reported(&report, "Widget[watcher]"), ["Triggered 'refresh' from 1 event"]);
        assert_eq!(reported(&report, "Widget[stray]"), ["removed"]);

        let again = apply_with(registry(&world), Rules::default(), catalog());
        assert_eq!(again.status(), "unchanged");
    }
}

#[test]
fn under_noop_it_is_only_observed() {
    let world = world();
    let report =
        apply_with(registered(&world), Rules { noop: true, ..Rules::default() }, catalog());
    assert!(world.borrow().calls.is_empty());
    assert_eq!(
        reported(&report, "Widget[stray]"),
        ["current_value 'present', should be 'absent' (noop)"]
    );
}

#[test]
fn the_source_is_asked_once_for_each_type_and_never_for_a_container() {
    let world = world();
    let defined = Declaration { is_container: true, ..Declaration::new("site::role", "web") };
    let declarations = vec![
        defined.with("name", "frontend"),
        Declaration::new("gadget", "a"),
        Declaration::new("gadget", "b"),
        Declaration::new("widget", "new").with("require", "Site::Role[frontend]"),
        Declaration::new("widget", "odd").with("size", "large"),
    ];
    let report = apply_with(on_demand(&world), Rules::default(), declarations);
    assert_eq!(world.borrow().asked, ["gadget", "widget"]);
    assert_eq!(reported(&report, "Gadget[b]"), ["gadget could not be learned"]);
    assert_eq!(reported(&report, "Widget[new]"), ["created"]);
    assert_eq!(
        reported(&report, "Widget[odd]"),
        ["poppet does not support the attribute 'size' of widget"]
    );
}
