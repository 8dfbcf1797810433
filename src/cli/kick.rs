//! `poppet kick`: asking daemons that listen to run now. One host's failure does not stop the rest.

use std::time::Duration;

use super::Subcommand;
use super::arguments::{Arguments, Voice};
use crate::base::error::{Doing, Result, fail};
use crate::client::Client;
use crate::http::{Body, REPLY_LIMIT, Request};
use crate::log;
use crate::settings::{Endpoint, Kind};

const DEADLINE: Duration = Duration::from_secs(15);

pub const COMMAND: Subcommand = Subcommand {
    name: "kick",
    summary: "Ask listening agents to run now",
    help: "\
Usage: poppet kick HOST[:PORT]... [OPTIONS]

Asks each agent that runs with --listen to start a run. This host's
certificate must be named in their listen_allow. The exit code is 1 if any
of them did not start one.

  --puppetport PORT      The port, where none is given (8139)

Example: poppet kick web1.example.com web2.example.com
",
    run,
};

fn run(mut arguments: Arguments) -> Result<u8> {
    let hosts = arguments.rest()?;
    if hosts.is_empty() {
        fail!("Name at least one host; see 'poppet kick --help'");
    }
    let settings = arguments.configure("agent", Voice::Answer)?;
    let client = Client::new(&settings);
    let http = client.api()?;
    let kick = |host: &String| {
        let address = Endpoint::parse(host)
            .doing(|| format!("Could not understand '{host}'"))?
            .or_port(settings.puppetport);
        let request = Request::new("PUT", format!("https://{address}/run"), "start a run on")
            .body("text/plain", Body::Bytes(b""));
        let reply = http.send(request.within(Some(DEADLINE)))?;
        let status = reply.status();
        let words = log::printable(String::from_utf8_lossy(&reply.bytes(REPLY_LIMIT)?).trim(), &[]);
        if status != 202 {
            fail!("Could not start a run on {address}: {status} {words:.200}");
        }
        log::print(format_args!("{host}: run started\n"));
        Ok(())
    };
    let mut code = 0;
    for host in &hosts {
        if let Err(cause) = kick(host) {
            log::err(cause);
            code = 1;
        }
    }
    Ok(code)
}
