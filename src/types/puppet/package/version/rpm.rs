//! rpm's order of `[EPOCH:]VERSION[-RELEASE]`.

use std::cmp::Ordering;

use super::{Number, skip, split_epoch, take_while};

const ARCHITECTURES: &str = "noarch x86_64 aarch64 i386 i586 i686 ppc ppc64 ppc64le s390 s390x \
                             riscv64 loongarch64 ia64 armv3l armv4b armv4l armv4tl armv5tel \
                             armv5tejl armv6l armv6hl armv7l armv7hl m68kmint sh3 sh4";

/// In ascending order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Segment<'a> {
    Tilde,
    End,
    Caret,
    Word(&'a str),
    Number(Number<'a>),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version<'a> {
    epoch: Number<'a>,
    version: Vec<Segment<'a>>,
    release: Option<Vec<Segment<'a>>>,
}

/// No epoch is 0, and no release comes before any release.
pub fn compare(a: &str, b: &str) -> Option<Ordering> {
    Some(parse(a).cmp(&parse(b)))
}

/// The epoch and the release count only if `wanted` has them, so `1.2` is the same as `3:1.2-4`.
pub fn compare_as_far_as_given(wanted: &str, installed: &str) -> Ordering {
    let (ours, mut theirs) = (parse(wanted), parse(installed));
    if split_epoch(wanted).0.is_none() {
        theirs.epoch = ours.epoch;
    }
    theirs.release.take_if(|_| ours.release.is_none());
    ours.cmp(&theirs)
}

/// The text before any `.ARCH` at its end, and that ending.
pub fn split_architecture(text: &str) -> (&str, &str) {
    let split = text
        .rsplit_once('.')
        .filter(|(_, last)| ARCHITECTURES.split(' ').any(|known| known == *last));
    text.split_at(split.map_or(text, |(start, _)| start).len())
}

fn parse(text: &str) -> Version<'_> {
    let (epoch, rest) = split_epoch(text);
    let (version, release) =
        rest.split_once('-').map_or((rest, None), |(version, release)| (version, Some(release)));
    let release = release.map(|release| segments(split_architecture(release).0));
    Version { epoch: epoch.unwrap_or_default(), version: segments(version), release }
}

fn segments(mut text: &str) -> Vec<Segment<'_>> {
    let mut segments = Vec::new();
    while segments.last() != Some(&Segment::End) {
        take_while(&mut text, |c| !c.is_ascii_alphanumeric() && c != '~' && c != '^');
        segments.push(match Number::take(&mut text) {
            Some(number) => Segment::Number(number),
            None if text.is_empty() => Segment::End,
            None if skip(&mut text, "~") => Segment::Tilde,
            None if skip(&mut text, "^") => Segment::Caret,
            None => Segment::Word(take_while(&mut text, |c| c.is_ascii_alphabetic())),
        });
    }
    segments
}
