//! Python's order of `[EPOCH!]RELEASE[aN|bN|rcN][.postN][.devN][+LOCAL]`, in all its spellings.

use std::cmp::Ordering;

use super::{Number, skip};

const SEPARATORS: [char; 3] = ['-', '_', '.'];

/// In ascending order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Development,
    Alpha,
    Beta,
    Candidate,
    Final,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Local<'a> {
    Word(&'a str),
    Number(Number<'a>),
}

/// The fields are in the order in which they count.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version<'a> {
    epoch: Number<'a>,
    release: Vec<Number<'a>>,
    stage: (Stage, Number<'a>),
    post: Option<Number<'a>>,
    is_finished: bool,
    development: Option<Number<'a>>,
    local: Vec<Local<'a>>,
}

pub fn compare(a: &str, b: &str) -> Option<Ordering> {
    Some(parse(&a.to_lowercase())?.cmp(&parse(&b.to_lowercase())?))
}

pub fn is_prerelease(version: &str) -> bool {
    parse(&version.to_lowercase())
        .is_some_and(|version| version.stage.0 != Stage::Final || !version.is_finished)
}

fn parse(text: &str) -> Option<Version<'_>> {
    let (mut text, local) = text
        .trim()
        .split_once('+')
        .map_or((text.trim(), None), |(text, local)| (text, Some(local)));
    skip(&mut text, "v");
    let (mut epoch, mut first) = (Number::default(), Number::take(&mut text)?);
    if skip(&mut text, "!") {
        (epoch, first) = (first, Number::take(&mut text)?);
    }
    let mut release = vec![first];
    release.extend(std::iter::from_fn(|| take_number_after(&mut text, ".")));
    while release.pop_if(|last| *last == Number::default()).is_some() {}

    // "rc" and "r" start alike, and so do the long and short spellings: the longer is tried first.
    let stages: [(Stage, &[&str]); 3] = [
        (Stage::Alpha, &["alpha", "a"]),
        (Stage::Beta, &["beta", "b"]),
        (Stage::Candidate, &["preview", "pre", "rc", "c"]),
    ];
    let stage =
        stages.iter().find_map(|(stage, words)| Some((*stage, take_marked(&mut text, words)?)));
    let post =
        take_number_after(&mut text, "-").or_else(|| take_marked(&mut text, &["post", "rev", "r"]));
    let development = take_marked(&mut text, &["dev"]);
    let unstaged =
        if post.is_none() && development.is_some() { Stage::Development } else { Stage::Final };
    let local = local
        .into_iter()
        .flat_map(|local| local.split(SEPARATORS))
        .map(parse_local)
        .collect::<Option<_>>()?;
    let stage = stage.unwrap_or((unstaged, Number::default()));
    text.is_empty().then_some(Version {
        epoch,
        release,
        stage,
        post,
        is_finished: development.is_none(),
        development,
        local,
    })
}

fn parse_local(part: &str) -> Option<Local<'_>> {
    if part.is_empty() || !part.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return None;
    }
    Some(if part.bytes().all(|byte| byte.is_ascii_digit()) {
        Local::Number(Number::new(part))
    } else {
        Local::Word(part)
    })
}

fn take_number_after<'a>(text: &mut &'a str, prefix: &str) -> Option<Number<'a>> {
    let mut rest = text.strip_prefix(prefix)?;
    Number::take(&mut rest).inspect(|_| *text = rest)
}

/// One of `words` and its number, each after an optional separator.
fn take_marked<'a>(text: &mut &'a str, words: &[&str]) -> Option<Number<'a>> {
    let unseparated = |text: &'a str| text.strip_prefix(SEPARATORS).unwrap_or(text);
    *text = unseparated(words.iter().find_map(|word| unseparated(text).strip_prefix(word))?);
    Some(Number::take(text).unwrap_or_default())
}
