//! What a helper can be asked. `helper/main.rb` hands each request to the method of its name.

use std::path::Path;

use serde::Serialize;

use super::helper::Step;
use super::site::Setup;
use super::wire::Sent;
use crate::value::Value;

/// Values are in the notation of rich data.
#[derive(Serialize)]
#[serde(tag = "ask", rename_all = "snake_case")]
pub(super) enum Request<'a> {
    SetUp(Setup),
    GatherFacts {
        built_in: &'a Value,
        stand_ins: &'a Value,
        external: &'a Value,
        stood_in_for: &'a [Step],
    },
    LoadPuppet {
        facts: &'a Value,
    },

    ListTypes,
    DescribeType {
        type_name: &'a str,
    },
    ShowResources {
        type_name: &'a str,
        title: Option<&'a str>,
    },
    Identify {
        type_name: &'a str,
        title: &'a str,
    },

    BeginCatalog,
    /// Each edge is a container and its member.
    ExtendCatalog {
        resources: Vec<Sent<'a>>,
        edges: Vec<[&'a str; 2]>,
    },
    Declare {
        declaration: Sent<'a>,
    },
    Resource {
        reference: &'a str,
        noop: bool,
        #[serde(flatten)]
        step: Turn<'a>,
    },
    Conclude,

    FindFunction {
        name: &'a str,
    },
    ResolveDeferred {
        value: Value,
    },
    ListModules,
    Compile {
        code: Option<&'a str>,
        path: Option<&'a Path>,
        node: &'a str,
    },

    /// These three are for a helper that is not set up.
    BecomeAgent {
        flags: &'a Value,
        scratch: &'a Path,
    },
    AgentFacts {
        environment: &'a str,
        server: Option<&'a str>,
        serverport: Option<u16>,
    },
    AgentNoop {
        node: &'a str,
        catalog: &'a Value,
        edits: &'a Value,
    },
}

/// What is asked of one resource.
#[derive(Serialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub(super) enum Turn<'a> {
    Generate,
    Prepare,
    ChooseProvider,
    Expand,
    Observe,
    Compare {
        property: &'a str,
    },
    Sync {
        property: &'a str,
    },
    Flush,
    Refresh,
    CheckDrift {
        property: &'a str,
        former: Value,
    },
    /// What is there, unless an earlier run's value is given.
    ShowIs {
        property: &'a str,
        recorded: Option<Value>,
    },
    ShowChange {
        property: &'a str,
    },
    ShowShould {
        property: &'a str,
    },
}
