//! Reports that could not be sent.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::mpsc;

use crate::server::*;
use crate::support::*;

const SPOOL: &str = "vardir/state/report_spool";
const BUSY: &str = "503 Service Unavailable";

fn node() -> (Server, Scratch) {
    Server::with_node(&[])
}

/// A run whose report goes by this job id, and finds no server for it.
fn unsent(server: &Server, scratch: &Scratch, job: &str, flags: &[&str]) -> Ran {
    server.on("/report/", BUSY, "");
    let ran = server.test(scratch, &[&["--job-id", job], flags].concat());
    drop(server.state().overrides.remove(0));
    server.state().asked.clear();
    ran
}

/// The job ids of the reports that a run offered.
fn offered(server: &Server, scratch: &Scratch, job: &str) -> (String, Ran) {
    server.state().asked.clear();
    let ran = server.test(scratch, &["--job-id", job]);
    let reports = server.reports();
    let jobs: Vec<_> = reports.iter().map(|it| it["job_id"].as_str().unwrap_or("none")).collect();
    (jobs.join(" "), ran)
}

fn answer_job(server: &Server, job: &str, status: &'static str) {
    let field = format!(r#""job_id":"{job}""#);
    server.state().overrides.push(Box::new(move |asked| {
        String::from_utf8_lossy(&asked.body).contains(&field).then(|| (status, Vec::new()))
    }));
}

fn waiting(scratch: &Scratch) -> u64 {
    let status: Value = serde_json::from_str(&scratch.run(&["status", "--json"]).stdout).unwrap();
    status["reports_waiting"].as_u64().unwrap()
}

fn files(scratch: &Scratch) -> Vec<PathBuf> {
    let entries = fs::read_dir(scratch.path(SPOOL)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[test]
fn reports_wait_privately_and_go_once_each_in_order_to_their_own_environment() {
    let (server, scratch) = node();
    unsent(&server, &scratch, "a", &["--environment", "other"]).says("waits for the next run");
    unsent(&server, &scratch, "b", &["--noop"]);
    assert_eq!(waiting(&scratch), 2);
    scratch.run(&["status"]).says("2 waiting to be sent");
    scratch.run(&["status", "--prometheus"]).says("\npoppet_reports_waiting 2\n");
    let mode = |path: &PathBuf| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&scratch.root.join(SPOOL)), mode(&files(&scratch)[0])), (0o700, 0o600));

    assert_eq!(offered(&server, &scratch, "c").0, "a b c");
    let lines: Vec<_> = server.requests("/report/").into_iter().map(|it| it.line).collect();
    assert!(lines[0].ends_with("=other") && lines[1].ends_with("=production"), "{lines:?}");
    assert_eq!(offered(&server, &scratch, "d").0, "d");
    assert!(waiting(&scratch) == 0 && !scratch.has(SPOOL));
}

#[test]
fn a_full_spool_gives_up_reports_with_no_change_first() {
    let (server, scratch) = node();
    let run = |job: &str, changes: bool| {
        let notice = resource("Notify", "x", json!({}));
        server.state().resources = if changes { vec![notice] } else { Vec::new() };
        let flags = ["--report_spool_size", "12k", "--exclude_unchanged_resources"];
        unsent(&server, &scratch, job, &flags)
    };
    run("a", true);
    run("b", false);
    run("c", false).never_says("dropping");
    run("d", false).says("which has no change");
    run("e", true);
    assert_eq!(waiting(&scratch), 3);
    run("f", true).says("which has no change");
    run("g", false).says("the report is not kept").never_says("dropping");
    run("h", true).says("which has changes");
    assert_eq!(offered(&server, &scratch, "i").0, "e f h i");
}

#[test]
fn a_report_beyond_the_bound_costs_no_other_and_zero_keeps_none() {
    let (server, scratch) = node();
    unsent(&server, &scratch, "a", &["--exclude_unchanged_resources"]);
    server.state().resources = vec![resource("Notify", &"x".repeat(9000), json!({}))];
    unsent(&server, &scratch, "b", &["--report_spool_size", "8kB"]).says("allows 8192");
    assert_eq!(waiting(&scratch), 1);
    unsent(&server, &scratch, "c", &["--report_spool_size", "0"]);
    assert!(!scratch.has(SPOOL));
    server.test(&scratch, &["--report_spool_size", "lots"]).exits(1).says("expected a size");
}

#[test]
fn with_report_off_nothing_is_sent_or_kept() {
    let (server, scratch) = node();
    unsent(&server, &scratch, "a", &[]);
    server.test(&scratch, &["--no-report"]).exits(0);
    assert_eq!((server.reports().len(), waiting(&scratch)), (0, 1));
}

#[test]
fn a_report_that_is_refused_for_good_blocks_nothing() {
    for (status, expected) in
        [("400 Bad", "a b c"), ("413 Large", "a b c"), ("403 No", "a b a c"), ("404 No", "a b a c")]
    {
        let (server, scratch) = node();
        unsent(&server, &scratch, "a", &[]);
        unsent(&server, &scratch, "b", &[]);
        answer_job(&server, "a", status);
        let (jobs, ran) = offered(&server, &scratch, "c");
        ran.exits(0).says("dropping the report");
        assert_eq!((&*jobs, waiting(&scratch)), (expected, 0));
    }
}

#[test]
fn a_runs_own_report_is_dropped_once_the_server_that_refused_it_has_taken_another() {
    let (server, scratch) = node();
    for job in ["a", "d"] {
        answer_job(&server, job, "400 Bad");
    }
    offered(&server, &scratch, "a").1.says("Error 400");
    assert_eq!((&*offered(&server, &scratch, "b").0, waiting(&scratch)), ("a b", 0));
    let busy = ["--report_server", "localhost", "--report_port", "1", "--job-id", "c"];
    server.test(&scratch, &busy);
    assert_eq!((&*offered(&server, &scratch, "d").0, waiting(&scratch)), ("c d", 0));
}

#[test]
fn many_refused_reports_leave_the_others_in_order() {
    for (status, expected) in [("400 Bad", "a b c d e f"), ("404 No", "a b c d a b c e f")] {
        let (server, scratch) = node();
        for job in ["a", "b", "c", "d", "e"] {
            unsent(&server, &scratch, job, &[]);
        }
        for job in ["a", "b", "c"] {
            answer_job(&server, job, status);
        }
        assert_eq!((&*offered(&server, &scratch, "f").0, waiting(&scratch)), (expected, 0));
    }
}

#[test]
fn what_one_server_refused_is_offered_to_the_next_that_takes_a_report() {
    let (first, scratch) = node();
    let second = Server::start(&first.ca);
    unsent(&first, &scratch, "a", &[]);
    answer_job(&first, "a", "400 Bad");
    answer_job(&first, "b", BUSY);
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    first.test(&scratch, &["--server_list", &list, "--job-id", "b"]).exits(0);
    let jobs: Vec<_> = second.reports().iter().map(|report| report["job_id"].clone()).collect();
    assert_eq!(jobs, ["b", "a"]);
}

#[test]
fn a_server_that_takes_no_report_loses_none_and_is_not_sent_them_all() {
    for status in ["400 Bad", "403 No", "404 No", "429 Slow", "500 Broken", "502 Gone", HANG_UP] {
        let (server, scratch) = node();
        server.on("/report/", status, "");
        for job in ["a", "b", "c", "d", "e", "f", "g"] {
            offered(&server, &scratch, job);
            assert!(server.reports().len() <= 3, "{status}");
        }
        server.state().overrides.clear();
        assert_eq!(offered(&server, &scratch, "h").0, "a b c d e f g h", "{status}");
    }
}

#[test]
fn a_report_that_breaks_the_server_is_overtaken_and_in_the_end_given_up() {
    for status in ["500 Broken", HANG_UP] {
        let (server, scratch) = node();
        answer_job(&server, "a", status);
        let runs = ["a", "b", "c", "d", "e", "f", "g"].map(|job| offered(&server, &scratch, job).0);
        assert_eq!(runs, ["a", "a", "a", "a b a c d", "a e a", "a f a", "g"]);
    }
}

#[test]
fn a_damaged_file_is_dropped_and_one_of_a_later_format_is_left() {
    let (server, scratch) = node();
    for job in ["a", "b", "c"] {
        unsent(&server, &scratch, job, &[]);
    }
    let files = files(&scratch);
    let edit = |at: usize, old: &str, new: &str| {
        fs::write(&files[at], fs::read_to_string(&files[at]).unwrap().replace(old, new)).unwrap();
    };
    edit(0, "unchanged", "unchanger");
    edit(1, "spooled report 1", "spooled report 2");
    let (jobs, ran) = offered(&server, &scratch, "d");
    ran.exits(0).says("is damaged").says("a later poppet");
    assert_eq!((&*jobs, files[0].exists(), files[1].exists()), ("c d", false, true));
}

#[test]
fn the_rest_of_a_backlog_goes_to_the_next_server() {
    let (first, scratch) = node();
    let second = Server::start(&first.ca);
    unsent(&first, &scratch, "a", &[]);
    unsent(&first, &scratch, "b", &[]);
    answer_job(&first, "b", BUSY);
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    first.test(&scratch, &["--server_list", &list, "--job-id", "c"]).exits(0);
    let jobs = |server: &Server| -> Vec<Value> {
        server.reports().iter().map(|report| report["job_id"].clone()).collect()
    };
    assert_eq!(jobs(&first), ["a", "b"]);
    assert_eq!(jobs(&second), ["b", "c"]);
}

/// Starts a run, and returns once the server has its first report, which it answers only when the
/// sender is dropped.
fn held_up(server: &Server, scratch: &Scratch, job: &str) -> (Background, mpsc::Sender<()>) {
    let ((arrive, arrived), (release, released)) = (mpsc::channel(), mpsc::channel());
    server.state().overrides.push(Box::new(move |asked| {
        if asked.line.contains("/report/") && arrive.send(()).is_ok() {
            let _ = released.recv();
        }
        None
    }));
    let command = server.command(scratch, &["agent", "--test", "--job-id", job]);
    let agent = Background::start(scratch, command);
    eventually(|| arrived.try_recv().is_ok());
    (agent, release)
}

#[test]
fn a_run_waits_for_another_process_to_finish_sending() {
    let (server, scratch) = node();
    unsent(&server, &scratch, "a", &[]);
    let lock = fs::File::create(scratch.path(&format!("{SPOOL}/sending.lock"))).unwrap();
    lock.lock().unwrap();
    let command = server.command(&scratch, &["agent", "--test", "--job-id", "b"]);
    let mut agent = Background::start(&scratch, command);
    eventually(|| scratch.read("log").contains("Waiting for another process"));
    assert!(server.reports().is_empty());
    lock.unlock().unwrap();
    assert_eq!(agent.exit_code(), Some(0));
    assert_eq!((server.reports().len(), waiting(&scratch)), (2, 0));
}

#[test]
fn a_stop_during_a_backlog_keeps_all_that_has_no_answer() {
    let (server, scratch) = node();
    unsent(&server, &scratch, "a", &[]);
    let (mut agent, release) = held_up(&server, &scratch, "b");
    agent.signal("TERM");
    agent.exit_code();
    drop(release);
    assert_eq!(offered(&server, &scratch, "c").0, "a b c");
}

#[test]
fn a_run_that_is_killed_while_it_sends_has_its_report_sent_again_as_it_was() {
    let odd = "é: 'a'\n\t\"1\" \u{1}";
    let (server, scratch) = Server::with_node(&[resource("Notify", "1", json!({"message": odd}))]);
    let (mut agent, release) = held_up(&server, &scratch, "007");
    signal(agent.run().unwrap(), "KILL");
    drop(release);
    agent.exit_code();
    let [first, again, death] = &server.reports()[..] else { panic!("{}", scratch.read("log")) };
    assert_eq!((first, &death["status"]), (again, &json!("failed")));
    assert_eq!(offered(&server, &scratch, "b").0, "b");
}
