//! What `ini_setting` and `ini_subsetting` share.
//!
//! A file is parsed once for all its resources. An edit is read back before it is saved, so that no
//! value can add a setting.

mod document;

use std::rc::Rc;

use document::Dialect;
pub use document::Document;

use crate::base::digest::Algorithm;
use crate::base::error::{Error, Result, fail};
use crate::resource::{Attribute, Cache, Context, Declaration};
use crate::types::shared::lines;
use crate::types::shared::parameters::absolute;
use crate::types::shared::releases::{INIFILE_DROPS_BLANK_SECTIONS, INIFILE_KEEPS_EMPTY_SECTIONS};
use crate::value::Value;

pub const ENSURE: Attribute = Attribute::property("ensure", "present (the default) or absent.");
pub const PATH: Attribute =
    Attribute::parameter("path", "The file. It is made if it is not there.");
pub const SECTION: Attribute =
    Attribute::parameter("section", "The section. By default, the lines before the first.");
pub const SEPARATOR: Attribute = Attribute::parameter(
    "key_val_separator",
    "What stands between a setting and its value. Default: ' = '.",
);
pub const SHOW_DIFF: Attribute = Attribute::parameter(
    "show_diff",
    "How messages show the value when the show_diff setting is on: true (the default), md5 or \
     false.",
);

const DOCUMENTS: Cache<Document> = Cache::named("ini files");

#[derive(Clone, Copy)]
enum Disclosure {
    Plain,
    Digest,
    Hidden,
}

/// A section of a file.
pub struct Target {
    pub path: String,
    pub section: String,
    dialect: Dialect,
    disclosure: Disclosure,
}

/// Puppet's validation does not ask for it, so its lack fails only this resource.
pub fn needed(declaration: &Declaration, name: &str) -> Result<String> {
    let type_name = declaration.type_name;
    let lack = || Error::unsupported(format_args!("{type_name} without the attribute '{name}'"));
    declaration.text(name)?.ok_or_else(lack)
}

impl Target {
    pub fn parse(declaration: &Declaration) -> Result<Self> {
        let declaration = &*declaration.unless_false(&["indent_width"]);
        let text = |name: &str, default: &str| {
            declaration.text(name).map(|text| text.unwrap_or_else(|| default.into()))
        };
        let disclosures = [
            ("true", Disclosure::Plain),
            ("yes", Disclosure::Plain),
            ("md5", Disclosure::Digest),
            ("false", Disclosure::Hidden),
            ("no", Disclosure::Hidden),
        ];
        Ok(Self {
            path: absolute(declaration, "path", needed(declaration, "path")?)?,
            section: text("section", "")?,
            dialect: Dialect {
                separator: text("key_val_separator", " = ")?,
                section_prefix: text("section_prefix", "[")?,
                section_suffix: text("section_suffix", "]")?,
                indent_char: text("indent_char", " ")?,
                indent_width: declaration.leniently("indent_width", Declaration::integer)?,
            },
            disclosure: declaration.choice("show_diff", &disclosures)?.unwrap_or(Disclosure::Plain),
        })
    }

    /// A file that is not there is an empty one.
    pub fn document(&self, cx: &Context) -> Result<Rc<Document>> {
        self.parsed(cx, &|| Ok(lines::read(&self.path)?.unwrap_or_default()))
    }

    fn parsed(&self, cx: &Context, read: &dyn Fn() -> Result<Vec<u8>>) -> Result<Rc<Document>> {
        let Dialect { separator, section_prefix, section_suffix, .. } = &self.dialect;
        let key = [self.path.as_str(), separator, section_prefix, section_suffix].join("\0");
        let parse = |content, former: Option<Document>| {
            Ok(former.unwrap_or_else(|| Document::empty(&self.dialect)).holding(content))
        };
        cx.host.caches.from_content(&DOCUMENTS, &key, read, parse)
    }

    /// Saves what `revise` makes of the file as it is once no other run is editing it.
    pub fn edit(
        &self,
        cx: &Context,
        revise: &dyn Fn(&Document) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        lines::edit(cx, &self.path, &mut |content| {
            revise(&*self.parsed(cx, &|| Ok(content.unwrap_or_default().to_vec()))?)
        })
    }

    /// The content with a line for each value. With no values, it only makes the section.
    pub fn with(&self, document: &Document, name: &str, values: &[&[u8]]) -> Result<Vec<u8>> {
        // A newline, or a name with the separator in it, would add other settings, and add them
        // again on every run.
        let Some(content) = document.with(&self.dialect, &self.section, name, values) else {
            let name = if values.is_empty() { &self.section } else { name };
            fail!(
                "'{name}' would not be read back from {} as it was given; look for a newline in \
                 the section, the setting or the value, and for the separator or a comment mark \
                 in the setting",
                self.path
            );
        };
        Ok(content)
    }

    /// The content without a setting.
    pub fn without(&self, cx: &Context, document: &Document, name: &str) -> Vec<u8> {
        let drops_header = |has_empty_lines| match has_empty_lines {
            true => matches!(INIFILE_DROPS_BLANK_SECTIONS.is_at_site(cx), Ok(Some(true))),
            false => INIFILE_KEEPS_EMPTY_SECTIONS.is_made(cx) == Some(false),
        };
        document.without(&self.section, name, &drops_header)
    }

    /// A property's value in messages.
    pub fn show(&self, cx: &Context, property: &str, value: &Value) -> String {
        match self.disclosure {
            _ if property == "ensure" => value.inspect(),
            Disclosure::Plain if cx.host.settings.show_diff => value.to_string(),
            Disclosure::Digest if cx.host.settings.show_diff => {
                format!("{{md5}}{}", Algorithm::Md5.of(value.to_string().as_bytes()))
            }
            _ => "[redacted sensitive information]".into(),
        }
    }
}
