//! What the types that keep records in a file share.
//!
//! A [`Format`] is the file's syntax, a [`Store`] is where its bytes are, and a [`Table`] is the
//! file parsed, once for all resources. [`Managed`] is the resource, and a [`Kind`] holds what is
//! particular to its type.

mod managed;
mod store;
mod table;
#[cfg(test)]
pub mod testing;
mod wish;

pub use managed::{Kind, Managed, Stray};
pub use store::{Flat, Others, Revise, Store, Targeted, open};
pub use table::{Format, Record, Table};
pub use wish::Wishes;

use crate::base::error::{Result, fail};
use crate::process;
use crate::resource::{Cache, Context, Declaration};

const FOUND_TOOLS: Cache<()> = Cache::named("programs that were found");

pub fn require_tool(cx: &Context, name: &str) -> Result<()> {
    let find = || match process::which(name) {
        Some(_) => Ok(()),
        None => fail!("Could not find the command {name}; install it"),
    };
    cx.host.caches.until_change(&FOUND_TOOLS, name, find).map(drop)
}

/// Gives a purged resource the relationships of the one that purges it, so that a removal notifies
/// and is waited for.
pub fn copy_relationships(maker: &Declaration, made: &mut Declaration) {
    for name in ["before", "notify", "require", "subscribe"] {
        made.set(name, maker.get(name).clone());
    }
}

/// The first word, and what follows the space after it.
pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    let (word, rest) = text.split_once(is_space).unwrap_or((text, ""));
    (word, rest.trim_ascii_start())
}

pub fn is_space(character: char) -> bool {
    character.is_ascii_whitespace()
}

pub fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_blank_or_comment(line: &str) -> bool {
    line.trim_ascii_start().chars().next().is_none_or(|first| first == '#')
}

/// Splits at each separator that is outside double quotes. Inside them, a backslash passes a quote
/// through.
pub fn split_unquoted(text: &str, is_separator: fn(char) -> bool) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut previous) = (false, ' ');
    text.split(move |character| {
        is_quoted ^= character == '"' && !(is_quoted && previous == '\\');
        previous = character;
        !is_quoted && is_separator(character)
    })
}
