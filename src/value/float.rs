//! Floats in Ruby's spelling, for files that must not change when the agent does.

/// Always with a point, and any exponent with a sign and at least two digits.
pub fn as_ruby_prints(number: f64) -> String {
    let plain = if number.abs() >= 1e15 && number.fract() == 0.0 {
        format!("{number:e}")
    } else {
        format!("{number:?}")
    };
    let Some((digits, exponent)) = plain.split_once('e') else { return plain };
    let point = if digits.contains('.') { "" } else { ".0" };
    format!("{digits}{point}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}
