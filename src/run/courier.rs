//! Finding a server that takes a report.

use std::cell::RefCell;

use crate::base::error::{Doing, ErrorKind, Result, fail};
use crate::client::{self, Server, ServerPool, Setback, Unsent};
use crate::log;
use crate::settings::{Address, Settings};
use crate::state::Parcel;

pub(super) struct Courier<'p, 'a> {
    settings: &'a Settings,
    pool: &'p mut ServerPool<'a>,
    /// The server that last answered for a report. The next goes there with no look-up or probe.
    answering: RefCell<Option<Address>>,
    /// Where the report at hand has been sent in vain.
    failures: RefCell<Vec<(Address, Unsent)>>,
}

impl<'p, 'a> Courier<'p, 'a> {
    pub fn new(settings: &'a Settings, pool: &'p mut ServerPool<'a>) -> Self {
        Self { settings, pool, answering: RefCell::default(), failures: RefCell::default() }
    }

    /// The server that answered for the last report, whether it took it or not.
    pub fn answering(&self) -> Option<Address> {
        self.answering.borrow().clone()
    }

    pub fn send(&mut self, parcel: &Parcel) -> Result<(), Unsent> {
        let sent = match self.answering.take().map(|address| self.send_to(address, parcel)) {
            Some(Err(cause)) if cause.kind() == ErrorKind::ServerLost => self.route(parcel),
            Some(sent) => sent,
            None => self.route(parcel),
        };
        let failures = self.failures.take();
        let mut setbacks = failures.iter().map(|(_, unsent)| unsent.setback);
        let setback = setbacks.rfind(|it| *it != Setback::Away).unwrap_or(Setback::Away);
        sent.map_err(|cause| Unsent { cause, setback })
    }

    /// By SRV records; or to `report_server` if it is set; or else to the run's server, or any
    /// other that answers.
    fn route(&mut self, parcel: &Parcel) -> Result<()> {
        let settings = self.settings;
        let send = |address| self.send_to(address, parcel);
        if self.pool.report_by_srv(&send)? {
            return Ok(());
        }
        let configured =
            Address { host: settings.report_server.0.clone(), port: settings.report_port };
        if settings.is_given("report_server") {
            return self.send_to(configured, parcel);
        }
        self.pool.renew_turns().doing(|| "Could not send report")?;
        loop {
            let Some(current) = self.pool.current() else {
                fail!("Could not send report: there is no server to send it to");
            };
            let address = client::service_address(settings, "report", configured.clone(), current);
            match self.send_to(address, parcel) {
                Err(cause) if self.pool.can_fail_over(&cause) => {
                    log::warning(cause);
                    self.pool.advance().doing(|| "Could not send report")?;
                }
                result => return result,
            }
        }
    }

    /// Once, even if both an SRV record and a setting name it: it may have kept what it was sent.
    fn send_to(&self, address: Address, parcel: &Parcel) -> Result<()> {
        let mut failures = self.failures.borrow_mut();
        if let Some((_, unsent)) = failures.iter().find(|(tried, _)| *tried == address) {
            return Err(unsent.cause.clone());
        }
        let server = Server::new(self.pool.client(), Ok(address.clone()), &parcel.environment);
        let sent = server.put_report(&parcel.node, &parcel.json).map_err(|unsent| {
            failures.push((address.clone(), unsent.clone()));
            unsent.cause
        });
        if !sent.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::ServerLost) {
            self.answering.replace(Some(address));
        }
        sent
    }
}
