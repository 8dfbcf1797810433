//! Comparing catalogs that were compiled with each agent's facts. Values stay out of the findings,
//! since any may be a secret.
//!
//! Each side may have several samples. What varies among the samples of one side, such as a time
//! or a random word, is no difference, and the text around it is still compared.

use std::collections::{BTreeMap, BTreeSet};

use super::findings::WHOLE_CATALOG;
use crate::catalog::CompiledCatalog;
use crate::resource::METAPARAMETERS;

/// Besides its parameters, a resource has these.
const PRESENCE: &str = "";
const CONTAINER: &str = "its container";
const ORDER: &str = "the order of resources";
/// Text is cut by these in turn, to find what of it varies.
const CUTS: [fn(char) -> bool; 3] = [|c| c == '\n', char::is_whitespace, |c| !c.is_alphanumeric()];

/// A resource, and one of its parameters.
pub(super) type Place = (String, &'static str);

/// All of one catalog that bears on a run, as text.
pub(super) struct Sample {
    values: BTreeMap<Place, String>,
    order: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Same,
    /// But for parts that differ between any two compilations.
    Unsteady,
    Different,
}

impl Sample {
    /// Tags count only if the settings select by them.
    pub fn of(catalog: &CompiledCatalog, with_tags: bool) -> Self {
        let mut values = BTreeMap::new();
        let mut order = Vec::new();
        let mut add = |reference: &str, name: &'static str, text: String| {
            values.entry((reference.to_owned(), name)).or_insert_with(String::new).push_str(&text);
        };
        add(WHOLE_CATALOG, "its environment", catalog.environment.clone().unwrap_or_default());
        for declaration in &catalog.declarations {
            let reference = &*declaration.reference;
            order.push(reference.to_owned());
            add(reference, PRESENCE, String::new());
            if with_tags {
                add(reference, "its tags", declaration.origin.tags.join(" "));
            }
            for &(name, _) in &declaration.parameters {
                // Of a container, only the metaparameters do anything themselves.
                if !declaration.is_container || METAPARAMETERS.contains(&name) {
                    let json = serde_json::to_string(&declaration.compiled(name));
                    let mark = if declaration.is_sensitive(name) { "Sensitive " } else { "" };
                    add(reference, name, mark.to_owned());
                    add(reference, name, json.unwrap_or_default().replace("\\n", "\\n\n"));
                }
            }
        }
        for edge in &catalog.containment {
            add(&edge.member, CONTAINER, edge.container.to_owned());
        }
        Self { values, order }
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn has(&self, reference: &str) -> bool {
        self.values.contains_key(&(reference.to_owned(), PRESENCE))
    }
}

/// Each place that is not the same. A resource that only one side has is one place.
pub(super) fn compare(rubys: &[Sample], ours: &[Sample]) -> Vec<(Place, Likeness)> {
    let all = || rubys.iter().chain(ours);
    let is_everywhere = |reference: &str| all().all(|sample| sample.has(reference));
    let mut places = BTreeSet::new();
    for place in all().flat_map(|sample| sample.values.keys()) {
        places.insert(place);
    }
    let mut found = Vec::new();
    for place in places {
        // A resource that comes and goes is still compared where it is there.
        let texts = |samples| texts_at(samples, place);
        let (theirs, own) = (texts(rubys), texts(ours));
        if !theirs.is_empty() && !own.is_empty() {
            found.push((place.clone(), likeness(&theirs, &own, &CUTS)));
        }
    }
    let mut orders = Vec::new();
    for sample in all() {
        let common = sample.order.iter().map(String::as_str).filter(|it| is_everywhere(it));
        orders.push(common.collect::<Vec<_>>().join("\n"));
    }
    let orders: Vec<&str> = orders.iter().map(String::as_str).collect();
    let (theirs, own) = orders.split_at(rubys.len());
    found.push(((WHOLE_CATALOG.into(), ORDER), likeness(theirs, own, &[])));
    found.retain(|(_, likeness)| *likeness != Likeness::Same);
    found
}

fn texts_at<'s>(samples: &'s [Sample], place: &Place) -> Vec<&'s str> {
    let (reference, name) = place;
    let mut texts = Vec::new();
    for sample in samples {
        if *name == PRESENCE || reference == WHOLE_CATALOG || sample.has(reference) {
            // JSON never has a NUL.
            texts.push(sample.values.get(place).map_or("\0", String::as_str));
        }
    }
    texts
}

fn likeness(rubys: &[&str], ours: &[&str], cuts: &[fn(char) -> bool]) -> Likeness {
    let varies = |texts: &[&str]| texts.iter().any(|text| *text != texts[0]);
    if !varies(rubys) && !varies(ours) {
        return if rubys.first() == ours.first() { Likeness::Same } else { Likeness::Different };
    }
    if let [cut, finer @ ..] = cuts
        && let (Some(theirs), Some(own)) = (columns(rubys, *cut), columns(ours, *cut))
    {
        if theirs.len() == own.len() {
            let parts = theirs.iter().zip(&own).map(|(theirs, own)| likeness(theirs, own, finer));
            return parts.max().unwrap_or(Likeness::Same);
        }
        // Random text may fall into any number of parts, but hardly into as many each time.
        if cuts.len() == CUTS.len() || ours.len() > 1 {
            return Likeness::Different;
        }
    }
    // One sample cannot show that it varies.
    let both_vary = varies(rubys) && (varies(ours) || ours.len() == 1);
    if both_vary || ours.iter().any(|text| rubys.contains(text)) {
        Likeness::Unsteady
    } else {
        Likeness::Different
    }
}

/// The first part of each text, then the second, and so on. `None` unless each has as many.
fn columns<'t>(texts: &[&'t str], cut: fn(char) -> bool) -> Option<Vec<Vec<&'t str>>> {
    let mut columns = vec![Vec::new(); texts.first()?.split_inclusive(cut).count()];
    for text in texts {
        let mut parts = text.split_inclusive(cut);
        for column in &mut columns {
            column.push(parts.next()?);
        }
        if parts.next().is_some() {
            return None;
        }
    }
    Some(columns)
}

/// For the places of one resource.
pub(super) fn in_words(places: &[&Place], is_in_rubys: bool) -> String {
    let names: Vec<&str> = places.iter().map(|(_, name)| *name).collect();
    match (names.contains(&PRESENCE), is_in_rubys) {
        (false, _) => format!("differs in {}", names.join(", ")),
        (true, true) => "only in the Ruby agent's catalog".into(),
        (true, false) => "only in poppet's catalog".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::Likeness::{Different, Same, Unsteady};
    use super::*;

    #[test]
    fn what_varies_by_itself_hides_nothing_around_it() {
        for (rubys, ours, expected) in [
            (["a", "a"], ["a", "a"], Same),
            (["a", "a"], ["b", "b"], Different),
            (["at 1\nx", "at 3\nx"], ["at 2\nx", "at 4\nx"], Unsteady),
            (["at 2", "at 2"], ["at 1", "at 2"], Unsteady),
            (["a+b/c", "dd"], ["e/f", "g"], Unsteady),
            (["at 1\nx", "at 3\nx"], ["at 2\ny", "at 4\ny"], Different),
            (["at 1\nx", "at 3\nx"], ["at 2", "at 4"], Different),
            (["t=1,role=db", "t=3,role=db"], ["t=2,role=web", "t=4,role=web"], Different),
            (["t=1,role=db", "t=3,role=db"], ["t=2,role=", "t=4,role="], Different),
            (["1 db x", "3 db x"], ["2 x", "4 x"], Different),
            (["fixed", "fixed"], ["r1", "r2"], Different),
        ] {
            assert_eq!(likeness(&rubys, &ours, &CUTS), expected, "{rubys:?} {ours:?}");
        }
    }

    fn differences(rubys: &str, ours: &str) -> Vec<String> {
        let sample = |resources: &str| {
            let json = format!(r#"{{"resources": [{resources}]}}"#);
            [Sample::of(&CompiledCatalog::decode(json.as_bytes()).unwrap(), false)]
        };
        let found = compare(&sample(rubys), &sample(ours));
        found.iter().map(|((reference, name), _)| format!("{reference} {name}")).collect()
    }

    #[test]
    fn presence_order_secrets_and_deferred_arguments_count() {
        let [a, b] = ["a", "b"].map(|it| format!(r#"{{"type": "File", "title": "{it}"}}"#));
        assert_eq!(differences(&format!("{a},{b}"), &a), ["File[b] "]);
        assert_eq!(
            differences(&format!("{a},{b}"), &format!("{b},{a}")),
            ["The whole catalog the order of resources"]
        );
        let [one, other] = ["1", "2"].map(|it| {
            format!(
                r#"{{"type": "File", "title": "a", "parameters": {{"content": {{"name": "f",
                "__ptype": "Deferred", "arguments": [{{"__ptype": "Sensitive", "__pvalue": {it}}}]
                }}}}}}"#
            )
        });
        assert_eq!(differences(&one, &other), ["File[a] content"]);
        assert_eq!(differences(&one, &a), ["File[a] content"]);
        assert!(differences(&one, &one).is_empty());
    }
}
