//! Which of the module's two generations the site has. They differ in their attributes, in the
//! rules that they make of the same ones, and in what they say.

use std::fmt;

use super::notes::Notes;
use super::values::{VERDICTS, is_among};
use crate::base::error::{Error, Result};
use crate::resource::{Context, Declaration};
use crate::types::shared::releases::FIREWALL_IS_REWRITTEN;
use crate::{log, state, sys};

/// In the state directory, for a run on a cached catalog when the server is away.
const RECORD: &str = "firewall-generation";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    Older,
    Current,
}

/// A generation, and how it came to be known.
#[derive(Clone, Copy)]
pub struct Finding {
    pub generation: Generation,
    pub source: Source,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Server,
    /// The server has no puppetlabs-firewall, so the types may be another module's.
    ServerWithoutModule,
    Otherwise,
}

impl fmt::Display for Generation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Older => "puppetlabs-firewall before 7.0",
            Self::Current => "puppetlabs-firewall 7.0 or later",
        })
    }
}

impl Generation {
    pub fn of(cx: &Context) -> Result<Self> {
        Ok(find(cx, cx.catalog.all())?.generation)
    }

    /// A server compiles only the attributes that its module has.
    pub fn shown_by(declaration: &Declaration) -> Option<Self> {
        let older = ["action", "port", "provider", "onduplicaterulebehaviour"];
        if declaration.type_name != "firewall" {
            None
        } else if older.iter().any(|name| declaration.has(name)) {
            Some(Self::Older)
        } else {
            declaration.has("protocol").then_some(Self::Current)
        }
    }

    fn record(self) -> &'static [u8] {
        match self {
            Self::Older => b"poppet firewall generation 1\nolder\n",
            Self::Current => b"poppet firewall generation 1\ncurrent\n",
        }
    }
}

/// The first answer holds for the whole catalog.
pub fn find(cx: &Context, declarations: &[Declaration]) -> Result<Finding> {
    Notes::of(cx).finding.get_or_init(|| ask(cx, declarations)).clone()
}

fn ask(cx: &Context, declarations: &[Declaration]) -> Result<Finding> {
    let found = |generation, source| Ok(Finding { generation, source });
    if let Some(generation) = declarations.iter().find_map(Generation::shown_by) {
        return found(generation, Source::Otherwise);
    }
    let has_server = cx.host.files.has_server();
    let source = |by_server| if has_server { by_server } else { Source::Otherwise };
    // The older module refuses this, though only on the agent.
    let jumps_to_a_verdict = declarations.iter().any(|it| {
        it.type_name == "firewall" && is_among(&it.get("jump").to_string().to_uppercase(), VERDICTS)
    });
    match FIREWALL_IS_REWRITTEN.is_at_site(cx) {
        Ok(Some(false)) => found(Generation::Older, source(Source::Server)),
        Ok(Some(true)) => found(Generation::Current, source(Source::Server)),
        Ok(None) if has_server => found(Generation::Current, Source::ServerWithoutModule),
        _ if jumps_to_a_verdict => found(Generation::Current, Source::Otherwise),
        Ok(None) => found(recall(cx).unwrap_or(Generation::Current), Source::Otherwise),
        Err(cause) => match recall(cx) {
            Some(generation) => found(generation, Source::Otherwise),
            None => Err(Error::unsupported(format_args!(
                "firewall rules whose module's release it cannot learn: {cause}"
            ))),
        },
    }
}

fn recall(cx: &Context) -> Option<Generation> {
    let record = sys::read_optional(&cx.host.settings.statedir.join(RECORD), 100).ok()??;
    [Generation::Older, Generation::Current].into_iter().find(|it| it.record() == record)
}

/// Keeps what an agent's run has found.
pub fn remember(cx: &Context) {
    if let Some(Ok(found)) = Notes::of(cx).finding.get()
        && cx.host.files.has_server()
    {
        let (settings, record) = (cx.host.settings, found.generation.record());
        state::save_if_changed(settings, &settings.statedir.join(RECORD), state::PRIVATE, record)
            .unwrap_or_else(log::warning);
    }
}
