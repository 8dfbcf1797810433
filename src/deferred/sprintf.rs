//! Ruby's `sprintf`.

use super::convert::integer_in;
use super::limits::check_size;
use super::spelling::{as_interpolated, as_ruby};
use crate::base::error::{Error, Result, error, fail};
use crate::value::Value;

const WIDEST: usize = 1 << 20;
const MOST_PRECISE: usize = 1000;

#[derive(Default)]
struct Directive {
    flags: String,
    width: usize,
    precision: Option<usize>,
}

pub fn sprintf(given: &[Value]) -> Result<Value> {
    let [Value::Text(format), arguments @ ..] = given else { fail!("it expects a format") };
    let mut in_turn = arguments.iter();
    let (mut out, mut rest) = (Vec::new(), format.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        out.extend(before.bytes());
        rest = after;
        let (mut directive, mut chosen) = (Directive::default(), None);
        let conversion = loop {
            let Some(c) = rest.chars().next() else {
                fail!("the format ends in the middle of a directive")
            };
            if matches!(c, '1'..='9') {
                let number = take_number(&mut rest, WIDEST)?;
                match rest.strip_prefix('$') {
                    Some(tail) => (chosen, rest) = (Some(arguments.get(number - 1)), tail),
                    None => directive.width = number,
                }
                continue;
            }
            rest = &rest[c.len_utf8()..];
            match c {
                '-' | '+' | ' ' | '0' | '#' => directive.flags.push(c),
                '.' => directive.precision = Some(take_number(&mut rest, MOST_PRECISE)?),
                '<' | '{' => {
                    let Some((name, tail)) = rest.split_once(['>', '}']) else {
                        fail!("a name in the format has no end")
                    };
                    let entries = arguments.first().map_or(&[][..], Value::entries);
                    let entry = entries.iter().find(|(key, _)| key.as_str() == Some(name));
                    (chosen, rest) = (Some(entry.map(|(_, value)| value)), tail);
                    if c == '{' {
                        break 's';
                    }
                }
                _ => break c,
            }
        };
        if conversion == '%' {
            out.push(b'%');
            continue;
        }
        let value = chosen
            .unwrap_or_else(|| in_turn.next())
            .ok_or_else(|| error!("too few arguments for the format"))?;
        out.extend(directive.render(conversion, value)?);
        check_size(out.len())?;
    }
    out.extend(rest.bytes());
    Ok(Value::from_bytes(out))
}

/// Ruby may take a number that is nearly halfway, such as 2.675, for one that is.
fn may_round_to_even(rounded: &str, with_five_more_digits: &str) -> bool {
    rounded.ends_with(['1', '3', '5', '7', '9']) && with_five_more_digits.ends_with("50000")
}

fn take_number(rest: &mut &str, limit: usize) -> Result<usize> {
    let digits;
    (digits, *rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    format!("0{digits}")
        .parse()
        .ok()
        .filter(|number| *number <= limit)
        .ok_or_else(|| error!("a number in the format is past the limit of {limit}"))
}

impl Directive {
    fn render(&self, conversion: char, value: &Value) -> Result<Vec<u8>> {
        let unsupported = || {
            Error::unsupported(format_args!("%{conversion} with this value in a Deferred sprintf"))
        };
        let whole = match value {
            Value::Text(text) => integer_in(&text.trim().replace('_', ""), None),
            Value::Float(number) if number.abs() < i64::MAX as f64 => Some(*number as i64),
            _ => value.as_int(),
        };
        let number = || {
            let number = value.as_float().or(whole.map(|whole| whole as f64));
            number.ok_or_else(|| error!("%{conversion} needs a number"))
        };
        let precision = self.precision.unwrap_or(6);
        let (prefix, digits) = match conversion {
            's' => {
                // Puppet makes text of a pattern before this function sees it.
                let spell =
                    if matches!(value, Value::Regexp(_)) { as_interpolated } else { as_ruby };
                let bytes = spell(value)?;
                let Ok(text) = str::from_utf8(&bytes) else { return Ok(bytes) };
                return Ok(self.padded(
                    "",
                    &text.chars().take(self.precision.unwrap_or(usize::MAX)).collect::<String>(),
                    false,
                ));
            }
            'f' => {
                let size = number()?.abs();
                let (plain, finer) = (format!("{size:.precision$}"), precision + 5);
                let finer = format!("{size:.finer$}");
                if may_round_to_even(&plain, &finer) {
                    return Err(unsupported());
                }
                ("", plain)
            }
            'e' | 'E' => {
                let plain = format!("{:.precision$e}", number()?.abs());
                let (mantissa, exponent) = plain.split_once('e').unwrap_or((&plain, "0"));
                let finer = format!("{:.*e}", precision + 5, number()?.abs());
                if may_round_to_even(mantissa, finer.split('e').next().unwrap_or_default()) {
                    return Err(unsupported());
                }
                ("", format!("{mantissa}{conversion}{:+03}", exponent.parse::<i32>().unwrap_or(0)))
            }
            'd' | 'i' | 'u' | 'x' | 'X' | 'o' | 'b' => {
                number()?;
                let whole = whole.ok_or_else(unsupported)?;
                let (size, least) = (whole.unsigned_abs(), self.precision.unwrap_or(0));
                match conversion {
                    _ if whole == 0 && self.precision == Some(0) => return Err(unsupported()),
                    _ if whole == 0 => ("", format!("{size:0least$}")),
                    'd' | 'i' | 'u' => ("", format!("{size:0least$}")),
                    'x' if whole >= 0 => ("0x", format!("{size:0least$x}")),
                    'X' if whole >= 0 => ("0X", format!("{size:0least$X}")),
                    'o' if whole >= 0 => ("0", format!("{size:0least$o}")),
                    'b' if whole >= 0 => ("0b", format!("{size:0least$b}")),
                    _ => return Err(unsupported()),
                }
            }
            _ => return Err(unsupported()),
        };
        let is_negative =
            if "feE".contains(conversion) { number()?.is_sign_negative() } else { whole < Some(0) };
        let sign = if is_negative {
            "-"
        } else {
            ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or("")
        };
        Ok(self.padded(
            &[sign, if self.flags.contains('#') { prefix } else { "" }].concat(),
            &digits,
            self.flags.contains('0') && ("feE".contains(conversion) || self.precision.is_none()),
        ))
    }

    fn padded(&self, prefix: &str, body: &str, with_zeroes: bool) -> Vec<u8> {
        let fill = |with: &str| {
            with.repeat(self.width.saturating_sub(prefix.len() + body.chars().count()))
        };
        match (self.flags.contains('-'), with_zeroes) {
            (true, _) => [prefix, body, &fill(" ")].concat(),
            (_, true) => [prefix, &fill("0"), body].concat(),
            _ => [&fill(" "), prefix, body].concat(),
        }
        .into_bytes()
    }
}
