//! A chain as a manifest has it.

use super::TABLES;
use super::generation::Generation;
use super::tools::Family;
use super::values::is_among;
use super::wanted::{Place, is_present, one_of};
use crate::base::error::{Error, Result, fail};
use crate::base::pattern::Pattern;
use crate::resource::Declaration;

const BUILT_IN: &str = "PREROUTING INPUT FORWARD OUTPUT POSTROUTING";

pub struct ChainSpec {
    pub generation: Generation,
    pub place: Place,
    pub is_present: bool,
    pub policy: Option<String>,
    pub purges: bool,
    pub ignored: Vec<Pattern>,
    pub ignores_foreign: bool,
}

fn place(declaration: &Declaration) -> Result<Place> {
    let name = declaration.namevar("name");
    match name.rsplitn(3, ':').collect::<Vec<_>>()[..] {
        [protocol, table, chain] if is_among(table, TABLES) && !chain.is_empty() => {
            if let Some(family) = Family::BOTH.into_iter().find(|it| it.name() == protocol) {
                return Ok(Place { family, table: table.into(), chain: chain.into() });
            }
            if is_among(protocol, "IP ethernet") {
                return Err(Error::unsupported(format_args!("chains of the protocol {protocol}")));
            }
        }
        _ => {}
    }
    let why = "it expects the form {chain}:{table}:{protocol}, such as INPUT:filter:IPv4";
    Err(declaration.invalid("name", why))
}

impl ChainSpec {
    pub fn parse(declaration: &Declaration, generation: Generation) -> Result<Self> {
        let place = place(declaration)?;
        let mut ignored = Vec::new();
        for source in declaration.unless_false(&["ignore"]).list("ignore")? {
            ignored.push(Pattern::new(&source).map_err(|cause| {
                if cause.is_confined() { cause } else { declaration.invalid("ignore", cause) }
            })?);
        }
        let spec = Self {
            generation,
            place,
            is_present: is_present(declaration)?,
            policy: one_of(declaration, "policy", "accept drop queue return")?,
            purges: declaration.flag("purge")?.unwrap_or(false),
            ignored,
            ignores_foreign: declaration.flag("ignore_foreign")?.unwrap_or(false),
        };
        // The current module finds these only when it comes to change the chain.
        if generation == Generation::Older {
            spec.check()?;
            if spec.is_built_in() && !spec.is_present {
                fail!("Cannot remove in-built chains");
            }
        }
        Ok(spec)
    }

    pub fn is_built_in(&self) -> bool {
        is_among(&self.place.chain, BUILT_IN)
    }

    pub fn check(&self) -> Result<()> {
        let Place { table, chain, .. } = &self.place;
        let own = match table.as_str() {
            "filter" | "security" => "INPUT OUTPUT FORWARD",
            "nat" => "PREROUTING POSTROUTING INPUT OUTPUT",
            "raw" => "PREROUTING OUTPUT",
            _ => BUILT_IN,
        };
        if self.is_built_in() && !is_among(chain, own) {
            let own = own.replace(' ', ", ");
            fail!("{own} are the only inbuilt chains that can be used in table '{table}'");
        }
        if self.policy.is_some() && !self.is_built_in() {
            fail!("policy can only be set on in-built chains, and {chain} is not one");
        }
        if table == "nat" && self.policy.as_deref() == Some("drop") {
            fail!("The nat table is not intended for filtering, so its policy cannot be drop");
        }
        Ok(())
    }
}
