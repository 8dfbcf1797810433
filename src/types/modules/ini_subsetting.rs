//! `ini_subsetting`, from puppetlabs-inifile.
//!
//! One item in a setting whose value is a list. The value is taken apart, changed and written whole
//! through `shared::ini`, so several resources may share a setting.

use crate::base::error::{Error, Result, error};
use crate::resource::{Attribute, Claim, Context, Declaration, Property, Resource, Type};
use crate::types::shared::ini::{self, Document, Target};
use crate::types::shared::parameters::{presence, wants_present};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::INIFILE,
    doc: "Keeps one item of a setting that is a list, such as -Xmx in \
          JAVA_ARGS.",
    attributes: &[
        ini::ENSURE,
        ini::PATH,
        ini::SECTION,
        Attribute::parameter("setting", "The setting's name."),
        Attribute::parameter("subsetting", "What the item starts with."),
        Attribute::property("value", "The rest of the item."),
        ini::SEPARATOR,
        Attribute::parameter(
            "subsetting_separator",
            "What stands between items. Default: a space.",
        ),
        Attribute::parameter(
            "subsetting_key_val_separator",
            "What stands between subsetting and value. Default: nothing.",
        ),
        Attribute::parameter("quote_char", "The quote to put round a list that has none."),
        Attribute::parameter(
            "use_exact_match",
            "Whether subsetting is the whole item. Default: false.",
        ),
        Attribute::parameter(
            "insert_type",
            "Where a new item goes: start, end (the default), before, after or index.",
        ),
        Attribute::parameter("insert_value", "The item or the index that insert_type refers to."),
        Attribute::parameter(
            "delete_if_empty",
            "Whether the setting goes with its last item. Default: true.",
        ),
        ini::SHOW_DIFF,
    ],
    providers: &[("ruby", "Built in.")],
    differences: &[
        "The file is read and written as by ini_setting.",
        "delete_if_empty => false keeps the empty setting. Ruby removes it whatever that says.",
    ],
    ..Type::new("ini_subsetting", parse)
};

#[derive(Clone, Copy)]
enum Position {
    Start,
    End,
    Before,
    After,
    Index,
}

struct IniSubsetting {
    target: Target,
    setting: String,
    name: String,
    value: Option<String>,
    is_wanted: bool,
    item_separator: String,
    value_separator: String,
    quote: &'static str,
    is_exact: bool,
    position: Position,
    landmark: Option<String>,
    deletes_empty: bool,
}

/// A setting's value, taken apart.
struct List {
    quote: &'static str,
    items: Vec<String>,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    use Position::{After, Before, End, Index, Start};
    let positions =
        [("start", Start), ("end", End), ("before", Before), ("after", After), ("index", Index)];
    let subsetting = IniSubsetting {
        target: Target::parse(declaration)?,
        setting: ini::needed(declaration, "setting")?,
        name: ini::needed(declaration, "subsetting")?,
        value: declaration.text("value")?,
        is_wanted: wants_present(declaration)?,
        item_separator: declaration.text("subsetting_separator")?.unwrap_or_else(|| " ".into()),
        value_separator: declaration.text("subsetting_key_val_separator")?.unwrap_or_default(),
        quote: declaration
            .choice("quote_char", &[("", ""), ("\"", "\""), ("'", "'")])?
            .unwrap_or_default(),
        is_exact: declaration.flag("use_exact_match")?.unwrap_or(false),
        position: declaration.choice("insert_type", &positions)?.unwrap_or(End),
        landmark: declaration.text("insert_value")?,
        deletes_empty: declaration.flag("delete_if_empty")?.unwrap_or(true),
    };
    if subsetting.item_separator.is_empty() {
        return Err(Error::unsupported("an empty subsetting_separator"));
    }
    Ok(Box::new(subsetting))
}

impl IniSubsetting {
    fn list(&self, document: &Document) -> Result<List> {
        let text = str::from_utf8(
            document.values(&self.target.section, &self.setting).last().unwrap_or_default(),
        );
        let text = text
            .map_err(|_| error!("'{}' in {} is not UTF-8 text", self.setting, self.target.path))?
            .trim_end();
        let unquoted =
            |quote: &'static str| Some((quote, text.strip_prefix(quote)?.strip_suffix(quote)?));
        let (quote, text) = unquoted("\"").or_else(|| unquoted("'")).unwrap_or((self.quote, text));
        let items = text.split(|c| self.item_separator.contains(c)).filter(|item| !item.is_empty());
        Ok(List { quote, items: items.map(|item| item.trim_ascii().into()).collect() })
    }

    fn item(&self) -> String {
        [&self.name, &self.value_separator, self.value.as_deref().unwrap_or_default()].concat()
    }

    /// What follows the name, if the item has this name.
    fn value_in<'a>(&self, item: &'a str, name: &str) -> Option<&'a str> {
        let rest = item.strip_prefix(name)?;
        let value = rest.strip_prefix(&self.value_separator);
        match self.is_exact {
            true if rest.is_empty() => Some(rest),
            true => value.filter(|_| item == self.item()),
            false => value,
        }
    }

    fn revised(&self, cx: &Context, document: &Document) -> Result<Vec<u8>> {
        let List { quote, mut items } = self.list(document)?;
        let is_ours = |item: &String| self.value_in(item, &self.name).is_some();
        if !self.is_wanted {
            items.retain(|item| !is_ours(item));
        } else if items.iter().any(is_ours) {
            items.iter_mut().filter(|item| is_ours(item)).for_each(|item| *item = self.item());
        } else {
            items.insert(self.place_for_new(&items), self.item());
        }
        let text = [quote, &items.join(&self.item_separator), quote].concat();
        if text.is_empty() && self.deletes_empty {
            return Ok(self.target.without(cx, document, &self.setting));
        }
        self.target.with(document, &self.setting, &[text.as_bytes()])
    }

    fn place_for_new(&self, items: &[String]) -> usize {
        let landmark = self.landmark.as_deref();
        let found = || {
            items
                .iter()
                .position(|item| landmark.is_some_and(|name| self.value_in(item, name).is_some()))
        };
        match self.position {
            Position::Start => 0,
            Position::End => items.len(),
            Position::Before => found().unwrap_or(items.len()),
            Position::After => found().map_or(items.len(), |at| at + 1),
            Position::Index => {
                match landmark.and_then(|index| index.parse::<isize>().ok()).unwrap_or(0) {
                    from_end @ ..0 => (items.len() + 1).saturating_add_signed(from_end),
                    index => index.unsigned_abs().min(items.len()),
                }
            }
        }
    }
}

impl Resource for IniSubsetting {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        vec![Claim::on_content(&self.target.path)]
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("ruby"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let list = self.list(&*self.target.document(cx)?)?;
        let found = list.items.iter().find_map(|item| self.value_in(item, &self.name));
        Ok(vec![
            Property::new("ensure", presence(found.is_some()), presence(self.is_wanted)),
            Property::new("value", found.map_or(Value::ABSENT, Value::from), self.value.as_ref()),
        ])
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        self.target.edit(cx, &|document| self.revised(cx, document).map(Some))
    }

    fn show_is(&self, cx: &Context, property: &Property) -> String {
        self.target.show(cx, property.name, &property.is)
    }

    fn show_should(&self, cx: &Context, property: &Property) -> String {
        self.target.show(cx, property.name, &property.should)
    }
}
