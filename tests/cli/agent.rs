use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use crate::server::*;
use crate::support::*;

const CACHE: &str = "vardir/client_data/catalog/node.test.json";

fn count() -> Value {
    shell("count", "echo x >>count", json!({}))
}

fn has_error(report: &Value) -> bool {
    report["logs"].as_array().unwrap().iter().any(|entry| entry["level"] == "err")
}

#[test]
fn a_run_uses_one_connection_and_leaves_the_files_that_monitoring_reads() {
    let (server, scratch) = Server::with_node(&[count()]);
    // A loaded machine may outwait the default.
    let keeps_alive = "--http_keepalive_timeout=1h";
    server.test(&scratch, &["--job-id", "j1", keeps_alive]).exits(2);
    let report = &server.reports()[0];
    assert_eq!(
        [&report["status"], &report["job_id"], &report["report_format"]],
        [&json!("changed"), &json!("j1"), &json!(12)]
    );
    assert!(scratch.read("publicdir/last_run_summary.yaml").contains("\nchanges:\n  total: 1\n"));
    assert!(scratch.read("vardir/state/last_run_report.yaml").contains("\nstatus: changed\n"));
    assert_eq!(
        [scratch.read("vardir/state/classes.txt"), scratch.read("vardir/state/resources.txt")],
        ["main\n", "exec[count]\n"]
    );
    assert!(!scratch.has("vardir/state/agent_catalog_run.lock"));

    server.state().asked.clear();
    server.test(&scratch, &[keeps_alive]).exits(2).says("(corrective)");
    assert_eq!((server.requests("").len(), server.state().connections), (4, 2));
}

#[test]
fn the_cache_is_used_on_failure_and_never_written_under_noop() {
    let (server, scratch) = Server::with_node(&[count()]);
    server.test(&scratch, &["--noop"]).exits(0).says("(noop)");
    assert!(!scratch.has(CACHE));
    server.test(&scratch, &[]).exits(2);
    assert!(scratch.has(CACHE));
    server.on("/catalog/", "500 Oops", r#"{"message": "Syntax error at line 3"}"#);
    server
        .test(&scratch, &[])
        .exits(1)
        .says(&format!("localhost:{}: Error 500 on SERVER: Syntax error at line 3", server.port));
    assert_eq!(server.reports()[2]["status"], "failed");
    server.test(&scratch, &["--usecacheonfailure"]).exits(2);
    assert_eq!(
        (&server.reports()[3]["cached_catalog_status"], scratch.read("count")),
        (&json!("on_failure"), "x\nx\n".into())
    );
}

#[test]
fn the_server_may_choose_the_environment_unless_strict() {
    let (server, scratch) = Server::with_node(&[count()]);
    server.state().environment = Some("staging");
    server
        .test(&scratch, &["--strict_environment_mode"])
        .exits(1)
        .says("strict_environment_mode is set");
    assert!(!scratch.has("count"));
    server.test(&scratch, &[]).exits(2).says("restarting agent run with environment 'staging'");
    server
        .test(&scratch, &[])
        .exits(2)
        .says("Using environment 'staging'")
        .never_says("restarting");
}

#[test]
fn a_failed_hook_fails_the_run() {
    let (server, scratch) = Server::with_node(&[count()]);
    server
        .test(&scratch, &["--prerun_command", "false", "--postrun_command", "touch after"])
        .exits(1)
        .says("prerun_command");
    assert!(!scratch.has("count") && scratch.has("after"));
    server.test(&scratch, &["--postrun_command", "false"]).exits(1).says("postrun_command");
    assert_eq!(server.reports()[1]["status"], "failed");
}

#[test]
fn from_cron_only_trouble_is_printed() {
    let (server, scratch) = Server::with_node(&[count()]);
    let cron = ["agent", "--onetime", "--no-daemonize"];
    assert_eq!(server.run(&scratch, &cron).exits(0).all(), "");
    assert!(scratch.has("count"));
    server.state().resources = vec![shell("bad", "false", json!({}))];
    let ran = server.run(&scratch, &[&cron[..], &["--logdest", "run.jsonl"]].concat()).exits(1);
    assert!(ran.stdout.is_empty() && ran.stderr.contains("Exec[bad]"));
    let levels: Vec<Value> = scratch
        .read("run.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["level"].clone())
        .collect();
    assert_eq!(levels, ["err", "notice"]);
}

#[test]
fn a_static_catalog_needs_no_metadata_request() {
    let (server, scratch) = Server::with_node(&[]);
    let (path, source) = (scratch.path("motd"), "puppet:///modules/m/motd");
    let checksum = json!({"type": "md5", "value": "{md5}900150983cd24fb0d6963f7d28e17f72"});
    let catalog = json!({
        "environment": "production", "code_id": "v7",
        "resources": [resource("File", &path, json!({"source": source, "checksum": "md5"}))],
        "metadata": {&path: {
            "type": "file", "source": source, "checksum": checksum,
            "content_uri": "puppet:///modules/m/files/motd",
        }},
    });
    server.on("/catalog/", "200 OK", catalog.to_string());
    server.on("/static_file_content/modules/m/files/motd?code_id=v7&", "200 OK", "abc");
    server.test(&scratch, &[]).exits(2);
    assert_eq!((scratch.read("motd"), server.requests("/file_metadata/").len()), ("abc".into(), 0));
}

fn with_served_file() -> (Server, Server, Scratch, String) {
    let (first, scratch) = Server::with_node(&[]);
    let second = Server::start(&first.ca);
    let resources = [
        resource("File", &scratch.path("conf"), json!({"content": "c", "notify": "Exec[restart]"})),
        resource(
            "File",
            &scratch.path("motd"),
            json!({
                "source": "puppet:///modules/m/motd", "checksum": "md5", "before": "Exec[restart]",
            }),
        ),
        shell("restart", "echo x >>restarts", json!({"refreshonly": true})),
    ];
    for server in [&first, &second] {
        server.state().resources = resources.to_vec();
        server.on(
            "/file_metadata/",
            "200 OK",
            json!({"type": "file", "checksum": {"value": "{md5}900150983cd24fb0d6963f7d28e17f72"}})
                .to_string(),
        );
        server.on("/file_content/", "200 OK", "abc");
    }
    first.on("/file_content/", "502 Bad Gateway", "");
    let list = format!("localhost:{},localhost:{}", first.port, second.port);
    (first, second, scratch, list)
}

#[test]
fn a_lost_server_is_replaced_and_every_change_is_reported() {
    let (first, second, scratch, list) = with_served_file();
    first.test(&scratch, &["--server_list", &list]).exits(2).never_says("Error:");
    let report = &second.reports()[0];
    assert!(!first.requests("/file_content/").is_empty());
    assert!(first.reports().is_empty() && !has_error(report));
    assert_eq!(
        report["resource_statuses"][format!("File[{}]", scratch.path("conf"))]["changed"],
        true
    );
    assert_eq!((scratch.read("motd"), scratch.read("restarts")), ("abc".into(), "x\n".into()));
}

#[test]
fn a_file_of_records_is_backed_up_once_across_a_failover() {
    let (first, second, scratch, list) = with_served_file();
    let target = scratch.write("hosts", "# as it was\n");
    for (server, ip) in [(&first, "10.0.0.1"), (&second, "10.0.0.2")] {
        let entry = resource("Host", "a", json!({"ip": ip, "target": target}));
        server.state().resources.insert(0, entry);
    }
    let bucket = scratch.path("bucket");
    first
        .test(&scratch, &["--server_list", &list, "--clientbucketdir", &bucket])
        .exits(2)
        .says("ip changed '10.0.0.1' to '10.0.0.2'");
    let kept = std::process::Command::new("find")
        .args([&bucket, "-name", "contents", "-exec", "cat", "{}", "+"])
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&kept.stdout), "# as it was\n");
}

#[test]
fn a_refresh_held_up_by_the_only_server_comes_next_run() {
    let (first, second, scratch, _) = with_served_file();
    first.test(&scratch, &[]).exits(6).says("Error 502");
    assert!(!scratch.has("restarts"));
    first.run(&scratch, &["status"]).exits(2).says("Owed refresh: Exec[restart]");
    second.test(&scratch, &[]).exits(2);
    second.test(&scratch, &[]).exits(0);
    assert_eq!(scratch.read("restarts"), "x\n");
}

#[test]
fn an_older_server_is_probed_as_master_and_retry_after_is_honoured() {
    let (server, scratch) = Server::with_node(&[count()]);
    server.on("/simple/server", "404 Not Found", "");
    let mut is_busy = true;
    let once = move |asked: &Asked| {
        (asked.line.contains("/catalog/") && std::mem::take(&mut is_busy))
            .then(|| ("503 Busy\r\nRetry-After: 1", Vec::new()))
    };
    server.state().overrides.push(Box::new(once));
    server
        .test(&scratch, &["--server_list", &format!("localhost:{}", server.port)])
        .exits(2)
        .says("asking again in 1 seconds");
    assert_eq!(
        (server.requests("/simple/master").len(), server.requests("/catalog/").len()),
        (1, 2)
    );
}

#[test]
fn a_proxy_carries_the_run_and_plain_downloads() {
    let (server, scratch) = Server::with_node(&[]);
    server.state().resources =
        vec![resource("File", &scratch.path("web"), json!({"source": "http://files.test/a b"}))];
    let port = server.port.clone();
    let proxy = listen(move |mut caller| {
        let mut start = [0; 7];
        caller.peek(&mut start).unwrap();
        if &start != b"CONNECT" {
            converse(caller, |asked| ("200 OK", asked.line.into()));
            return;
        }
        let head: Vec<String> = BufReader::new(&caller)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        if !head.contains(&"Proxy-Authorization: Basic dTpw".to_owned()) {
            return caller.write_all(b"HTTP/1.1 407 Who\r\n\r\n").unwrap();
        }
        caller.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let mut upstream = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
        let (mut from, mut to) = (caller.try_clone().unwrap(), upstream.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let _ = std::io::copy(&mut upstream, &mut caller);
    });
    let flags =
        ["--server", "puppet.test", "--http_proxy_host", "127.0.0.1", "--http_proxy_port", &proxy];
    server
        .test(&scratch, &flags)
        .exits(1)
        .says(&format!("the proxy 127.0.0.1:{proxy} failed: it answered 407"));
    server
        .test(
            &scratch,
            &[&flags[..], &["--http_proxy_user", "u", "--http_proxy_password", "p"]].concat(),
        )
        .exits(2);
    assert_eq!(scratch.read("web"), "GET http://files.test:80/a%20b");
}

#[test]
fn a_fact_file_is_known_by_its_content_and_fetched_only_when_that_changes() {
    let (server, scratch) = Server::with_node(&[count()]);
    let publish = |checksum: &str, ruby: &str| {
        let checksum = json!({"value": checksum});
        let file =
            json!({"relative_path": "facter/root_home.rb", "type": "file", "checksum": checksum});
        server.on("/file_metadatas/plugins?", "200 OK", json!([file]).to_string());
        server.on("/file_content/plugins/facter/root_home.rb", "200 OK", ruby);
    };
    publish(
        "{sha256}b2a39009a0fbef4741c1e5416325cd3eb7f6178a5d108f126ed10274b56004e1",
        "Facter.add(:role) {}",
    );
    let lack = "missing, since Ruby is turned off: root_home.rb (role).";
    server.test(&scratch, &["--noop"]).exits(0).says(lack);
    server.test(&scratch, &[]).exits(2).says(lack);
    assert_eq!(server.requests("/file_content/plugins/").len(), 1);
    scratch.run(&["facts", "root_home", "--value-only"]).exits(0).never_says("/");
    scratch.run(&["status"]).exits(1).says("Missing fact: root_home.rb");

    publish(
        "{sha256}ce9d80687805b4f2bcf4e72611a3e905e366268a56a46a749eb3de7f38721c88",
        "Facter.add(:tier) {}",
    );
    server.test(&scratch, &[]).exits(2).says("root_home.rb (tier).");
    server
        .test(&scratch, &["--accepted_missing_facts", "root_home.rb"])
        .exits(2)
        .never_says("tier");

    // With no listing, the last one stands, unless that is too unsure.
    server.on("/file_metadatas/plugins?", "403 Forbidden", "no");
    server.test(&scratch, &[]).exits(2).says("Error 403").says("root_home.rb (tier).");
    let strict = ["--accepted_missing_facts", "root_home", "--refuse_missing_facts"];
    server.test(&scratch, &strict).exits(1).says("Error 403");

    // A check that got further would start any Ruby agent on this machine: the lab tests that.
    let ran =
        scratch.run(&["check", "--server", "localhost", "--serverport", &server.port.to_string()]);
    ran.exits(1).says("Error 403").never_says("Verdict");
}

#[test]
fn with_no_server_to_take_over_the_run_carries_on_and_reports() {
    let (first, _, scratch, _) = with_served_file();
    first.state().resources.push(count());
    first
        .test(
            &scratch,
            &[
                "--server_list",
                &format!("localhost:{},localhost:1", first.port),
                "--usecacheonfailure",
            ],
        )
        .exits(6)
        .says("Error 502");
    assert_eq!((scratch.read("count"), first.reports().len()), ("x\n".into(), 1));
}

#[test]
fn the_lost_servers_catalog_never_meets_the_next_servers_files() {
    let (first, second, scratch, list) = with_served_file();
    second.on("/catalog/", "500 Oops", "");
    first
        .test(&scratch, &["--server_list", &list, "--usecacheonfailure"])
        .exits(1)
        .says("Error 500");
    assert!(second.requests("/file_content/").is_empty());
    let conf = format!("File[{}]", scratch.path("conf"));
    assert_eq!(second.reports()[0]["resource_statuses"][conf]["changed"], true);
}

#[test]
fn a_proxy_that_cannot_be_used_matters_only_when_it_is_needed() {
    let (server, scratch) = Server::with_node(&[]);
    let run = |host: &str| {
        Ran::from(
            server
                .command(&scratch, &["agent", "--test", "--server", host])
                .env("https_proxy", "socks5://127.0.0.1:1")
                .output()
                .unwrap(),
        )
    };
    run("localhost").exits(0);
    run("puppet.test").exits(1).says("only http:// proxies are supported");
}

#[test]
fn the_cache_and_the_report_go_by_node_name_fact_with_no_catalog_from_the_server() {
    let (server, scratch) = Server::with_node(&[count()]);
    let run = |flags: &[&str]| {
        let mut command = server
            .command(&scratch, &[&["agent", "--test", "--node_name_fact=own"], flags].concat());
        Ran::from(command.env("FACTER_own", "other.test").output().unwrap())
    };
    run(&[]).exits(2);
    assert!(scratch.has("vardir/client_data/catalog/other.test.json") && !scratch.has(CACHE));

    run(&["--use_cached_catalog"]).exits(2).says("Using cached catalog");
    assert_eq!(server.reports()[1]["host"], "other.test");
    run(&["--usecacheonfailure", "--serverport=1"]).says("Using cached catalog");
    assert!(scratch.read("vardir/state/last_run_report.yaml").contains("\nhost: other.test\n"));

    // Without the fact, the name is that of the last run.
    server.test(&scratch, &["--node_name_fact=own", "--use_cached_catalog"]).exits(2);
    assert_eq!(scratch.read("count").lines().count(), 4);
}

#[test]
fn the_server_is_told_which_checksums_to_choose_from() {
    let (server, scratch) = Server::with_node(&[count()]);
    for (flag, sent) in [
        ("--digest_algorithm=sha224", "checksum_type=sha224.sha256.sha384.sha512.md5"),
        ("--supported_checksum_types=md5lite, mtime", "checksum_type=md5lite.mtime"),
    ] {
        server.test(&scratch, &[flag]).exits(2);
        let body = server.requests("/catalog/").pop().unwrap().body;
        assert!(String::from_utf8(body).unwrap().split('&').any(|field| field == sent), "{sent}");
    }
}
