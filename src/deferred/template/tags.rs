//! The text between tags, with its comments, escapes and trimming.

use crate::base::error::{Result, fail};

const BLANKS: [char; 2] = [' ', '\t'];

#[derive(Clone, Copy, PartialEq)]
pub enum Tag {
    /// `<%` and `<%-`.
    Code,
    /// `<%=`.
    Expression,
}

/// Takes the text up to the next tag that holds code, and that tag's opening. `trims` says that
/// the tag before it ended with `-%>`.
pub fn take_text(rest: &mut &str, mut trims: bool) -> Result<(Option<String>, Option<Tag>)> {
    let mut text = String::new();
    while !rest.is_empty() {
        if std::mem::take(&mut trims) {
            *rest = rest.trim_start_matches(BLANKS);
            *rest = rest.strip_prefix('\r').unwrap_or(rest);
            *rest = rest.strip_prefix('\n').unwrap_or(rest);
        }
        let Some((before, after)) = rest.split_once("<%") else {
            text += &std::mem::take(rest).replace("%%>", "%>");
            return Ok((Some(text), None));
        };
        text += &before.replace("%%>", "%>");
        *rest = after.strip_prefix(['%', '-', '=']).unwrap_or(after);
        if after.starts_with('-') || after.starts_with("#-") {
            text.truncate(text.trim_end_matches(BLANKS).len());
        }
        let tag = match after.as_bytes().first() {
            Some(b'%') => {
                text += "<%";
                continue;
            }
            Some(b'#') => {
                let mut ends = after.match_indices("%>").map(|(at, _)| after.split_at(at));
                let Some((comment, after)) = ends.find(|(comment, _)| !comment.ends_with('%'))
                else {
                    fail!("a <%# is not closed")
                };
                (trims, *rest) = (comment.ends_with('-'), &after[2..]);
                continue;
            }
            Some(b'=') => Tag::Expression,
            _ => Tag::Code,
        };
        return Ok((Some(text).filter(|text| !text.is_empty()), Some(tag)));
    }
    // Puppet loses the last text if a comment or `<%%` is the very end of the template.
    Ok((None, None))
}
