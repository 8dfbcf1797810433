//! What `check` finds in a catalog alone. The lab has its comparisons with the Ruby agent.

use serde_json::{Value, json};

use crate::support::*;

/// The resources that it flags, and its findings.
fn hazards(resources: Value, flags: &[&str]) -> (Vec<String>, Value) {
    let scratch = Scratch::new();
    let catalog = scratch.write("catalog.json", json!({"resources": resources}).to_string());
    let ran = scratch.run(&[&["check", "--json", "--catalog", &catalog], flags].concat());
    let findings: Value = serde_json::from_str(&ran.stdout).unwrap();
    ran.exits(if findings["safe"] == true { 0 } else { 2 });
    let all = findings["hazards"].as_array().unwrap().iter();
    (all.map(|it| it["resource"].as_str().unwrap().to_owned()).collect(), findings)
}

fn name(resource: &Value) -> String {
    format!("{}[{}]", resource["type"], resource["title"]).replace('"', "")
}

#[test]
fn whatever_keeps_the_ruby_agent_running_is_flagged() {
    let links = Scratch::new();
    let link = links.write("puppet", "");
    std::fs::remove_file(&link).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_poppet"), &link).unwrap();
    let file = |path, content| resource("File", path, json!({"content": content}));
    let cron = |title, command| resource("Cron", title, json!({"command": command}));
    let running = |title| resource("Service", title, json!({"ensure": "running"}));
    let flagged = [
        running("puppet"),
        running("puppet-run.timer"),
        running("nightly.timer"),
        resource("Service", "agent", json!({"name": "openvox-agent", "enable": true})),
        cron("direct", "sleep 9; /opt/no/such/puppet agent --onetime"),
        cron("wrapped", "/usr/local/bin/converge >/dev/null"),
        file("/etc/cron.d/a", "0 * * * * root puppet agent -t\n"),
        resource("Exec", "/bin/systemctl enable --now puppet.service", json!({})),
    ];
    let harmless = [
        running("puppetserver"),
        running("puppetdb"),
        running("poppet"),
        resource("Service", "puppet-agent", json!({"ensure": "stopped", "enable": false})),
        resource("Cron", "gone", json!({"command": "puppet agent -t", "ensure": "absent"})),
        cron("unlock", "puppet agent --enable"),
        cron("ask", "puppet agent --verbose --configprint vardir"),
        cron("ours", &format!("{link} agent -t")),
        file("/usr/local/bin/converge", "#!/bin/sh\nexec puppet agent -t\n"),
        file("/etc/systemd/system/nightly.service", "ExecStart=/opt/no/such/puppet agent -t\n"),
        file("/etc/cron.d/b", "# 0 * * * * root puppet agent -t\n"),
        file("/etc/motd", "Run puppet agent -t\n"),
    ];
    let (found, findings) = hazards(json!([&flagged[..], &harmless].concat()), &[]);
    assert_eq!(found, flagged.iter().map(name).collect::<Vec<_>>());
    assert_eq!(findings["verdict"], "not_safe");
}

#[test]
fn a_package_named_after_poppet_is_flagged_and_the_ruby_agents_keeps_ruby() {
    let package = |title, parameters| resource("Package", title, parameters);
    let named = json!([
        package("poppet-agent", json!({})),
        package("server", json!({"name": "poppetserver"})),
        package("poppet", json!({})),
        package("poppet-bolt", json!({"ensure": "absent"})),
    ]);
    assert_eq!(hazards(named, &[]).0, ["Package[poppet-agent]", "Package[server]"]);
    let (_, findings) = hazards(json!([package("puppet-agent", json!({}))]), &[]);
    assert_eq!(findings["verdict"], "safe_while_ruby_stays");
    assert_eq!(findings["reasons"], json!(["Package[puppet-agent]"]));
    let (_, findings) = hazards(json!([package("vim", json!({}))]), &[]);
    assert_eq!(findings["verdict"], "safe_with_no_ruby");
    assert_eq!(findings["not_compared"].as_array().unwrap().len(), 1);
}

#[test]
fn whatever_runs_ruby_keeps_it() {
    let exec = |title, parameters| resource("Exec", title, parameters);
    let needing = [
        resource("File", "/a", json!({"content": "#!/usr/bin/env ruby\n"})),
        resource("File", "/b", json!({"content": "", "validate_cmd": "/usr/bin/ruby -c %"})),
        resource("Cron", "c", json!({"command": "ruby /srv/job.rb"})),
        exec("/bin/d", json!({"unless": [["/usr/bin/puppet", "lookup", "key"]]})),
        exec("/opt/puppetlabs/puppet/bin/gem list", json!({})),
        resource("Package", "puppetserver", json!({})),
    ];
    let others = [
        resource("File", "/e", json!({"content": "#!/bin/sh\n# not ruby\n"})),
        exec("/bin/rm -r /usr/lib/ruby", json!({})),
        exec("/usr/bin/puppet config print", json!({})),
    ];
    let (_, findings) = hazards(json!([&needing[..], &others].concat()), &[]);
    assert_eq!(findings["verdict"], "safe_while_ruby_stays");
    assert_eq!(findings["ruby_also_for"], json!(needing.iter().map(name).collect::<Vec<_>>()));
}

#[test]
fn the_first_releases_keys_are_kept() {
    let (_, findings) = hazards(json!([]), &[]);
    let keys = "safe node environment supported unsupported ruby missing_facts differing_facts \
                differing_resources";
    for key in keys.split(' ') {
        assert!(findings.get(key).is_some(), "{key}");
    }
    assert_eq!(findings["ruby"], json!({"resources": {}, "functions": [], "facts": []}));
}

#[test]
fn a_deferred_must_not_read_early_what_the_run_makes() {
    let call =
        |name, argument| json!({"__ptype": "Deferred", "name": name, "arguments": [argument]});
    let reader = |title, path: &str| {
        resource("File", title, json!({"content": call("chomp", call("file", json!(path)))}))
    };
    let catalog = json!([
        resource("File", "/k/managed", json!({"content": "a"})),
        resource("File", "/k/guarded", json!({"mode": "0600"})),
        resource("Exec", "/bin/make", json!({"creates": "/k/made"})),
        resource("Exec", "/bin/echo >/k/written", json!({})),
        reader("/a", "/k/managed"),
        reader("/b", "/k/made/key"),
        reader("/c", "/k/written"),
        reader("/d", "/k/guarded"),
        reader("/e", "/k/made-elsewhere"),
    ]);
    let (found, _) = hazards(catalog.clone(), &["--follow_puppet", "7"]);
    assert_eq!(found, ["File[/a]", "File[/b]", "File[/c]"]);
    assert_eq!(hazards(catalog, &["--follow_puppet", "8"]).1["safe"], true);
}
