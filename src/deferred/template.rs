//! `inline_epp`, for templates that only put their parameters in place. Anything more needs
//! Puppet's evaluator.

use super::spelling::as_interpolated;
use crate::base::error::{Error, Result, fail};
use crate::value::Value;

const BLANKS: [char; 2] = [' ', '\t'];

enum Part<'a> {
    Text(String),
    Parameter { name: &'a str, unwraps: bool, may_have_default: bool },
}

fn beyond_us(what: &str) -> Error {
    Error::unsupported(format_args!("{what} in Deferred('inline_epp'), only <%= $parameter %>"))
}

fn parse(mut rest: &str) -> Result<Vec<Part<'_>>> {
    let (mut parts, mut text) = (Vec::new(), String::new());
    let mut may_have_default = false;
    while let Some((before, after)) = rest.split_once("<%") {
        text += &before.replace("%%>", "%>");
        if let Some(after) = after.strip_prefix('%') {
            (text, rest) = (text + "<%", after);
            continue;
        }
        let Some((tag, after)) = after.split_once("%>") else {
            fail!("the template has a <% that is not closed")
        };
        rest = after;
        if tag.ends_with('-') {
            rest = rest.trim_start_matches(BLANKS);
            rest = ["\r\n", "\n"].iter().find_map(|end| rest.strip_prefix(end)).unwrap_or(rest);
        }
        if tag.trim_start_matches('#').starts_with('-') {
            text.truncate(text.trim_end_matches(BLANKS).len());
        }
        let code = tag.trim_matches('-').trim();
        if let Some(expression) = tag.strip_prefix('=') {
            let expression = expression.trim_end_matches('-').trim();
            let bare = expression.strip_suffix(".unwrap");
            let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name = bare.unwrap_or(expression).strip_prefix('$').filter(is_name);
            let name = name.ok_or_else(|| beyond_us("expressions"))?;
            parts.extend([
                Part::Text(std::mem::take(&mut text)),
                Part::Parameter { name, unwraps: bare.is_some(), may_have_default },
            ]);
        } else if code.starts_with('|') && code.ends_with('|') {
            may_have_default = code.contains('=');
        } else if !tag.starts_with('#')
            && !code.lines().all(|line| line.trim_start().starts_with('#'))
        {
            return Err(beyond_us("code"));
        }
    }
    parts.push(Part::Text(text + &rest.replace("%%>", "%>")));
    Ok(parts)
}

fn argument<'a>(given: &'a [Value], name: &str, may_have_default: bool) -> Result<&'a Value> {
    let parameters = given.get(1).map_or(&[][..], Value::entries);
    match parameters.iter().find(|(key, _)| key.as_str() == Some(name)) {
        Some((_, passed)) if !(passed.is_undef() && may_have_default) => Ok(passed),
        _ => Err(beyond_us(&format!("${name}, which is not passed,"))),
    }
}

/// What of a call is beyond us, as far as can be told before its arguments are resolved.
pub fn lack(given: &[Value]) -> Option<Error> {
    let check = |part: &Part| match part {
        Part::Parameter { name, may_have_default, .. }
            if !matches!(given.get(1), Some(Value::Deferred(_))) =>
        {
            argument(given, name, *may_have_default).map(drop)
        }
        _ => Ok(()),
    };
    parse(given.first()?.as_str()?).and_then(|parts| parts.iter().try_for_each(check)).err()
}

pub fn inline_epp(given: &[Value]) -> Result<Value> {
    let Some(template) = given.first().and_then(Value::as_str) else {
        fail!("it expects a template and a hash")
    };
    let (mut rendered, mut is_secret) = (Vec::new(), false);
    for part in parse(template)? {
        rendered.extend(match part {
            Part::Text(text) => text.into_bytes(),
            Part::Parameter { name, unwraps, may_have_default } => {
                match argument(given, name, may_have_default)? {
                    Value::Sensitive(inner) => {
                        is_secret |= !unwraps;
                        as_interpolated(inner)?
                    }
                    value => as_interpolated(value)?,
                }
            }
        });
    }
    let rendered = Value::from_bytes(rendered);
    Ok(if is_secret { Value::Sensitive(Box::new(rendered)) } else { rendered })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn given(template: &str) -> [Value; 2] {
        [
            template.into(),
            Value::hash([("a", "x".into()), ("key", Value::Sensitive(Box::new("k".into())))]),
        ]
    }

    #[test]
    fn parameters_are_put_in_place_and_a_secret_stays_one() {
        assert_eq!(
            inline_epp(&given(" <%- | $a | -%> \r\n<%% <%= $a -%>\n%%>")).unwrap(),
            "<% x%>".into()
        );
        assert_eq!(
            inline_epp(&given("=<%= $key %>")).unwrap(),
            Value::Sensitive(Box::new("=k".into()))
        );
    }

    #[test]
    fn anything_more_is_refused_beforehand() {
        for template in [
            "<% if $a { %>x<% } %>",
            "<%= $a.upcase %>",
            "<%= $facts %>",
            "<%| $b = 1 |%><%= $b %>",
        ] {
            assert!(
                lack(&given(template)).is_some() && inline_epp(&given(template)).is_err(),
                "{template}"
            );
        }
    }

    #[test]
    fn fuzz_template() {
        let samples = ["<%- | $a | -%>\n<%# c %>é <%% <%= $a -%> <%= $key.unwrap %>"];
        crate::base::chance::fuzz_text(&samples, |template| drop(inline_epp(&given(template))));
    }
}
