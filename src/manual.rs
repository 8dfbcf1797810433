//! Holds the manual to the tables that it describes. `make man` rewrites the parts between the
//! markers.

use crate::resource::Type;
use crate::settings::{self, BY_HOST, BY_RELEASE, DEFINITIONS};
use crate::{deferred, facts, types};

const BEGIN: &str = ".\\\" From here to the next such line, `make man` writes the text.\n";
const END: &str = ".\\\" End of what `make man` writes.\n";

/// Plain text as mdoc: one sentence to a line, and no line that could be taken for a macro.
fn prose(text: &str) -> String {
    let paragraph = |text: &str| {
        let mut lines: Vec<String> = Vec::new();
        for word in text.replace('\\', "\\e").split_whitespace() {
            match lines
                .last_mut()
                .filter(|line| !line.ends_with(['.', '?']) && line.len() + word.len() < 78)
            {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(format!(
                    "{}{word}",
                    if word.starts_with(['.', '\'']) { "\\&" } else { "" }
                )),
            }
        }
        lines.join("\n") + "\n"
    };
    text.split("\n\n").map(paragraph).collect::<Vec<_>>().join(".Pp\n")
}

fn list(rows: impl Iterator<Item = (String, String)>) -> String {
    let items: String = rows.map(|(name, text)| format!(".It {name}\n{}", prose(&text))).collect();
    if items.is_empty() { items } else { format!(".Bl -tag -width Ds\n{items}.El\n") }
}

fn hold(page: &str, parts: &[String]) {
    let path = format!("{}/man/{page}", env!("CARGO_MANIFEST_DIR"));
    let old = std::fs::read_to_string(&path).unwrap();
    let mut pieces = old.split(BEGIN);
    let mut new = pieces.next().unwrap().to_owned();
    for part in parts {
        new += &[BEGIN, part, END, pieces.next().unwrap().split_once(END).unwrap().1].concat();
    }
    if std::env::var_os("UPDATE_MANUAL").is_some() {
        std::fs::write(path, new).unwrap();
    } else {
        assert!(old == new, "{page} is out of date; run `make man`");
    }
}

#[test]
fn the_settings_page_has_every_setting() {
    let mut definitions: Vec<_> = DEFINITIONS.iter().collect();
    definitions.sort_by_key(|it| it.name);
    let rows = definitions.iter().map(|it| match it.default {
        "" | BY_HOST | BY_RELEASE => (format!("Ic {}", it.name), it.doc.to_owned()),
        default => (format!("Ic {} No = Li \"{default}\"", it.name), it.doc.to_owned()),
    });
    let ignored: Vec<_> =
        settings::known_names().filter(|name| settings::definition(name).is_none()).collect();
    hold("poppet.conf.5", &[list(rows), prose(&(ignored.join(", ") + "."))]);
}

fn type_section(kind: &&Type) -> String {
    let attributes =
        list(kind.attributes.iter().map(|it| (format!("Ic {}", it.name), it.doc.to_owned())));
    let providers = list(
        kind.providers
            .iter()
            .map(|(name, doc)| (format!("Ic provider No => Cm {name}"), doc.to_string())),
    );
    let differences = differences(kind);
    let module = kind.module.map(|it| format!("Follows {it}.\n.Pp\n")).unwrap_or_default();
    format!(".Ss {}\n{module}{}{attributes}{providers}{differences}", kind.name, prose(kind.doc))
}

fn differences(kind: &Type) -> String {
    if kind.differences.is_empty() {
        return String::new();
    }
    let items: String = kind.differences.iter().map(|it| format!(".It\n{}", prose(it))).collect();
    format!(".Pp\nDifferences from the Ruby agent:\n.Bl -dash\n{items}.El\n")
}

#[test]
fn the_windows_page_has_the_types_that_only_windows_has() {
    let is_own = |kind: &&&Type| types::ALL.iter().all(|other| other.name != kind.name);
    let names: Vec<_> = types::ON_WINDOWS.iter().map(|kind| kind.name).collect();
    let own = types::ON_WINDOWS.iter().filter(is_own).map(type_section).collect();
    hold("poppet-windows.7", &[prose(&(names.join(", ") + ".")), own]);
}

#[test]
fn the_types_page_has_every_attribute_provider_difference_and_function() {
    let functions: Vec<_> = deferred::FUNCTIONS.iter().map(|(name, _)| *name).collect();
    hold(
        "poppet-types.7",
        &[types::ALL.iter().map(type_section).collect(), prose(&(functions.join(", ") + "."))],
    );
}

#[test]
fn the_ruby_page_has_every_built_in_ruby_fact() {
    hold(
        "poppet-ruby.7",
        &[prose(
            &(facts::stand_ins::StandIn::latest()
                .map(|it| format!("{}.rb", it.file()))
                .collect::<Vec<_>>()
                .join(", ")
                + "."),
        )],
    );
}
