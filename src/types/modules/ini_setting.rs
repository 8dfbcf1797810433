//! `ini_setting`, from puppetlabs-inifile.
//!
//! One setting, or without a name one section's header. `shared::ini` reads the file and refuses an
//! edit that would not read back.

use std::path::Path;

use crate::base::error::{Doing, Result, fail};
use crate::log::Level;
use crate::resource::{
    Attribute, Catalog, Claim, Context, Declaration, Property, Relation, Resource, Type,
};
use crate::types::shared::ini::{self, Document, Target};
use crate::types::shared::parameters::{presence, wants_present};
use crate::types::shared::releases;
use crate::value::Value;

pub static TYPE: Type = Type {
    module: releases::INIFILE,
    doc: "Keeps one setting of an INI file. A new setting goes after a \
          commented-out example of it, or else last in its section. A section that loses its \
          last setting keeps its header, unless the site's module is one from 2.5.0 to 6.2.0. It \
          comes after the file's directory.",
    attributes: &[
        ini::ENSURE,
        ini::PATH,
        ini::SECTION,
        Attribute::parameter(
            "setting",
            "The setting's name. Without it, only the section's header is managed.",
        ),
        Attribute::property(
            "value",
            "The value. Of an array, only the first item counts, unless the site's module gives \
             each item a line, as 6.4 does. Where there is no module to read, such lines are kept.",
        ),
        ini::SEPARATOR,
        Attribute::parameter("section_prefix", "What a header starts with. Default: [."),
        Attribute::parameter("section_suffix", "What a header ends with. Default: ]."),
        Attribute::parameter(
            "indent_char",
            "What a new setting is indented with. Default: a space.",
        ),
        Attribute::parameter(
            "indent_width",
            "How far it is indented. By default, as far as the section's others.",
        ),
        Attribute::parameter(
            "force_new_section_creation",
            "Whether a missing section is made. Default: true.",
        ),
        Attribute::parameter("refreshonly", "Whether it changes the file only when refreshed."),
        ini::SHOW_DIFF,
    ],
    providers: &[("ruby", "Built in.")],
    differences: &[
        "The file is saved or refused as by file_line, and keeps its line endings and byte-order \
         mark.",
        "Two sections with one name are read as one. Ruby overwrites the first with the second.",
        "A setting that could not be read back, such as one with a newline in it, fails. Ruby \
         adds it on every run.",
        "The separator is plain text, and a blank one stands for any spaces and tabs. Ruby reads \
         it as a pattern.",
        "With no setting, absent removes the header of a section that has no settings, and fails \
         otherwise. Ruby reports a removal and makes none.",
    ],
    refreshable: true,
    ..Type::new("ini_setting", parse)
};

struct IniSetting {
    target: Target,
    name: Option<String>,
    values: Vec<String>,
    is_wanted: bool,
    makes_section: bool,
    refresh_only: bool,
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    Ok(Box::new(IniSetting {
        target: Target::parse(declaration)?,
        name: declaration.text("setting")?.map(|name| name.trim_ascii().into()),
        values: declaration.list("value")?.iter().map(|value| value.trim_ascii().into()).collect(),
        is_wanted: wants_present(declaration)?,
        makes_section: declaration.flag("force_new_section_creation")?.unwrap_or(true),
        refresh_only: declaration.flag("refreshonly")?.unwrap_or(false),
    }))
}

impl IniSetting {
    /// The values that get a line. A guess would overwrite lines, and the next run would undo it.
    fn written(&self, cx: &Context, document: &Document) -> Result<&[String]> {
        let (Some(name), true, [first, _, ..]) = (&self.name, self.is_wanted, &self.values[..])
        else {
            return Ok(&self.values);
        };
        let found = || document.values(&self.target.section, name);
        let takes_all = match releases::INIFILE_TAKES_ARRAYS.is_at_site(cx) {
            Ok(Some(takes_all)) => takes_all,
            _ if found().eq(self.values.iter().map(String::as_bytes)) => true,
            Err(cause) if found().last() != Some(first.as_bytes()) => {
                return Err(cause).doing(|| "Could not tell whether the module takes an array");
            }
            _ => false,
        };
        Ok(if takes_all { &self.values } else { &self.values[..1] })
    }

    fn write(&self, cx: &Context) -> Result<()> {
        // A refresh may ask for a removal from a file whose directory does not exist.
        if !self.is_wanted && self.revised(cx, &*self.target.document(cx)?)?.is_none() {
            return Ok(());
        }
        if self.written(cx, &*self.target.document(cx)?)?.len() < self.values.len() {
            cx.log(Level::Warning, "value is an array, and only its first item is written");
        }
        self.target.edit(cx, &|document| self.revised(cx, document))
    }

    /// The file's new content, unless there is nothing to do.
    fn revised(&self, cx: &Context, document: &Document) -> Result<Option<Vec<u8>>> {
        let Target { path, section, .. } = &self.target;
        let values: Vec<&[u8]> = self.written(cx, document)?.iter().map(String::as_bytes).collect();
        Ok(Some(match (&self.name, self.is_wanted) {
            (Some(name), true) => self.target.with(
                document,
                name,
                if values.is_empty() { &[b""] } else { &values },
            )?,
            (Some(name), false) if document.values(section, name).next().is_some() => {
                self.target.without(cx, document, name)
            }
            (None, true) if !values.is_empty() => fail!("a value needs a setting"),
            (None, true) if !document.has_section(section) => {
                self.target.with(document, "", &[])?
            }
            (None, false) if document.has_settings(section) => {
                fail!(
                    "the section '{section}' of {path} still has settings; remove each of them \
                     first"
                )
            }
            (None, false) if document.has_section(section) => document.without_header(section),
            _ => return Ok(None),
        }))
    }
}

impl Resource for IniSetting {
    fn claims(&self, _: &Context) -> Vec<Claim> {
        vec![Claim::on_content(&self.target.path)]
    }

    fn relations(&self, _: &Catalog) -> Vec<Relation> {
        let directory = Path::new(&self.target.path).parent();
        directory
            .iter()
            .map(|directory| Relation::require("file", directory.to_string_lossy()))
            .collect()
    }

    fn choose_provider(&mut self, _: &Context) -> Result<Option<&'static str>> {
        Ok(Some("ruby"))
    }

    fn observe(&mut self, cx: &Context) -> Result<Vec<Property>> {
        let (document, section) = (self.target.document(cx)?, &self.target.section);
        let lines = self.name.iter().flat_map(|name| document.values(section, name));
        let mut found: Vec<Value> = lines.map(|value| Value::from_bytes(value.to_vec())).collect();
        let is_there = match &self.name {
            Some(_) => !found.is_empty(),
            None => document.has_section(section) && (self.is_wanted || !section.is_empty()),
        };
        self.is_wanted &=
            self.name.is_none() || self.makes_section || document.has_section(section);
        // Only a write fails for want of an answer.
        let (is, should) = match self.written(cx, &document).unwrap_or(&self.values) {
            [] | [_] => (found.pop().unwrap_or(Value::ABSENT), self.values.first().into()),
            several => (Value::Array(found), Value::array(several)),
        };
        let ensure = Property::new("ensure", presence(is_there), presence(self.is_wanted));
        Ok(vec![ensure, Property::new("value", is, should)])
    }

    fn satisfies(&self, property: &Property, wanted: &Value) -> bool {
        self.refresh_only || property.is.resembles(wanted)
    }

    fn sync(&mut self, cx: &Context, _: &Property) -> Result<()> {
        self.write(cx)
    }

    fn refresh(&mut self, cx: &Context) -> Result<()> {
        if self.refresh_only { self.write(cx) } else { Ok(()) }
    }

    fn show_is(&self, cx: &Context, property: &Property) -> String {
        self.target.show(cx, property.name, &property.is)
    }

    fn show_should(&self, cx: &Context, property: &Property) -> String {
        self.target.show(cx, property.name, &property.should)
    }
}
