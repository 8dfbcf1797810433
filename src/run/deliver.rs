//! Sending a report behind those that wait, and keeping it if it cannot go.
//!
//! A report leaves the spool only once a server has answered for it. So one whose answer never
//! came, or whose sender was killed just then, goes again with the same `transaction_uuid`: the
//! server can tell a repeat, but could never make up for a loss.
//!
//! No answer says for sure whether the server or the report is at fault: a front end may refuse
//! everything. So a report is passed over, and given up only once that server has taken another.

use std::time::{Duration, Instant};

use super::courier::Courier;
use super::salvage;
use crate::base::error::{Doing, Error, Result, fail};
use crate::client::{Client, ServerPool, Setback, Unsent};
use crate::log;
use crate::report::Report;
use crate::settings::{Address, Settings};
use crate::state::{Parcel, Spool, Waiting, Worth};
use crate::sys::{signals, wait};

/// For this many runs, a report at which the server breaks down holds back the rest.
const STRIKES_IN_LINE: u8 = 2;
/// It is then overtaken, and given up at this strike.
const LAST_STRIKE: u8 = 5;
/// When this many have been passed over, a server that may take none is spared the whole spool.
const MOST_IN_VAIN: usize = 2;
/// After a stop, no report is begun that would be cut off, and so go twice.
const TIME_FOR_ONE: Duration = Duration::from_millis(400);

/// For any kind of run that has no server yet. It does nothing if `report` is off. An error means
/// that this report has not arrived, and says whether it is kept.
pub(super) fn deliver(settings: &Settings, report: &Report) -> Result<()> {
    if !settings.report {
        return Ok(());
    }
    salvage::spool_last_report(settings);
    by_pool(settings, &mut new_pool(settings), report)
}

fn new_pool(settings: &Settings) -> ServerPool<'_> {
    let mut pool = ServerPool::new(Client::new(settings));
    // Reports may have a server of their own.
    if let Err(cause) = pool.advance() {
        log::warning(cause);
    }
    pool
}

/// For a repair, which must not wait for a server.
pub(super) fn leave_in_spool(settings: &Settings, report: &Report) -> Result<()> {
    salvage::spool_last_report(settings);
    let spool = Spool::new(settings);
    spool.add(&parcel_of(report)?, &report.transaction_uuid, worth_of(report), 0)?;
    spool.trim().unwrap_or_else(log::warning);
    Ok(())
}

/// [`deliver`], with no new report.
pub(super) fn send_waiting(settings: &Settings) -> Result<()> {
    let spool = Spool::new(settings);
    let Some(lock) = spool.take_turn().doing(|| "Could not send report")? else { return Ok(()) };
    let mut pool = new_pool(settings);
    let sent = Delivery::new(Courier::new(settings, &mut pool), &spool).send_waiting();
    spool.end_turn(lock);
    sent.map_err(|unsent| unsent.cause)
}

fn parcel_of(report: &Report) -> Result<Parcel> {
    let (node, environment) = (report.host.clone(), report.environment.clone());
    Ok(Parcel { node, environment, json: serde_json::to_vec(report)? })
}

/// [`deliver`], starting with the server that the run is on.
pub(super) fn by_pool<'a>(
    settings: &'a Settings,
    pool: &mut ServerPool<'a>,
    report: &Report,
) -> Result<()> {
    let newest = parcel_of(report)?;
    let spool = Spool::new(settings);
    let turn = spool.take_turn().doing(|| "Could not send report");
    let mut delivery = Delivery::new(Courier::new(settings, pool), &spool);
    let sent = match &turn {
        Ok(Some(_)) => delivery.send_waiting().and_then(|()| delivery.send_newest(&newest)),
        Ok(None) => delivery.send_newest(&newest),
        Err(cause) => Err(cause.clone().into()),
    };
    let outcome = sent.map_err(|Unsent { cause, setback }| {
        if setback == Setback::Refused && delivery.is_with_taker() {
            return cause;
        }
        let strikes = matches!(setback, Setback::Denied | Setback::Refused).into();
        match spool.add(&newest, &report.transaction_uuid, worth_of(report), strikes) {
            Ok(()) => cause.reworded(|cause| format!("{cause}; the report waits for the next run")),
            Err(why) => cause.reworded(|cause| format!("{cause}; the report is not kept: {why}")),
        }
    });
    spool.trim().unwrap_or_else(log::warning);
    if let Ok(Some(lock)) = turn {
        spool.end_turn(lock);
    }
    outcome
}

fn worth_of(report: &Report) -> Worth {
    if report.has_changes() || report.statuses.iter().any(|status| status.restarted) {
        Worth::Changed
    } else if report.status() == "failed" || report.has_pending_changes() {
        Worth::Notable
    } else {
        Worth::Unchanged
    }
}

struct Delivery<'d, 'a> {
    courier: Courier<'d, 'a>,
    spool: &'d Spool<'a>,
    /// The server that last took a report.
    taker: Option<Address>,
    /// Those passed over since then.
    passed: Vec<Passed>,
}

struct Passed {
    waiting: Waiting,
    /// Who said that it would never take it, and why. That server is not asked again in this run.
    refusal: Option<(Address, Error)>,
}

impl<'d, 'a> Delivery<'d, 'a> {
    fn new(courier: Courier<'d, 'a>, spool: &'d Spool<'a>) -> Self {
        Self { courier, spool, taker: None, passed: Vec::new() }
    }

    /// Whether the last answer came from a server that does take reports.
    fn is_with_taker(&self) -> bool {
        self.taker.is_some() && self.taker == self.courier.answering()
    }

    /// An error means that the newest must wait too.
    fn send_waiting(&mut self) -> Result<(), Unsent> {
        let mut has_broken_down = false;
        for mut waiting in self.spool.waiting()? {
            check_time()?;
            // A refusal comes at once, so each report can have one turn in its place. A breakdown
            // may take a whole timeout.
            if self.passed.len() >= MOST_IN_VAIN && (waiting.strikes > 0 || has_broken_down) {
                self.passed.push(Passed { waiting, refusal: None });
                continue;
            }
            let Some(parcel) = self.spool.read(&waiting) else { continue };
            let Err(Unsent { cause, setback }) = self.courier.send(&parcel) else {
                // On a disk that has turned read-only, each would go again in every run.
                if let Err(cause) = self.note_arrival(&waiting) {
                    log::warning(format_args!("{cause}; the other waiting reports stay"));
                    return Ok(());
                }
                self.settle_passed()?;
                continue;
            };
            let strikes = waiting.strikes;
            has_broken_down = setback == Setback::Failed;
            if setback == Setback::Away {
                return Err(cause.into());
            } else if has_broken_down && strikes < STRIKES_IN_LINE {
                self.spool.set_strikes(&mut waiting, strikes + 1);
                return Err(cause.into());
            } else if strikes == 0 {
                self.spool.set_strikes(&mut waiting, 1);
            }
            log::warning(format_args!("{cause}; passing over the report of run {}", waiting.id));
            let refuser = self.courier.answering().filter(|_| setback == Setback::Refused);
            self.passed.push(Passed { waiting, refusal: refuser.zip(Some(cause)) });
        }
        Ok(())
    }

    fn send_newest(&mut self, newest: &Parcel) -> Result<(), Unsent> {
        self.courier.send(newest)?;
        self.settle_passed().unwrap_or_else(log::warning);
        Ok(())
    }

    /// The server has just taken a report, so those that it does not take are themselves at fault.
    fn settle_passed(&mut self) -> Result<()> {
        self.taker = self.courier.answering();
        for Passed { mut waiting, refusal } in std::mem::take(&mut self.passed) {
            if let Some((refuser, cause)) = refusal
                && Some(refuser) == self.taker
            {
                self.give_up(&waiting, &cause);
                continue;
            }
            check_time()?;
            let Some(parcel) = self.spool.read(&waiting) else { continue };
            let strikes = waiting.strikes.max(STRIKES_IN_LINE).saturating_add(1);
            let Err(Unsent { cause, setback }) = self.courier.send(&parcel) else {
                self.note_arrival(&waiting)?;
                continue;
            };
            match setback {
                Setback::Away => return Err(cause),
                // It may have been the link.
                Setback::Failed if strikes < LAST_STRIKE => {
                    self.spool.set_strikes(&mut waiting, strikes);
                }
                Setback::Denied | Setback::Refused if !self.is_with_taker() => log::warning(cause),
                _ => self.give_up(&waiting, &cause),
            }
        }
        Ok(())
    }

    fn note_arrival(&self, waiting: &Waiting) -> Result<()> {
        self.spool.remove(waiting)?;
        log::info(format_args!("Sent the waiting report of run {}", waiting.id));
        Ok(())
    }

    fn give_up(&self, waiting: &Waiting, cause: &Error) {
        log::warning(format_args!("{cause}; dropping the report of run {}", waiting.id));
        self.spool.remove(waiting).unwrap_or_else(log::warning);
    }
}

fn check_time() -> Result<()> {
    let end = wait::check_stop().doing(|| "Could not send report")?;
    if end.is_some_and(|end| end < Instant::now() + TIME_FOR_ONE) {
        fail!("Could not send report: gave up because {}", signals::stop_reason());
    }
    Ok(())
}
