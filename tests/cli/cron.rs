//! `cron`, with a stand-in for `crontab` that keeps its table in the file `tab`.

use crate::support::*;

fn host(tab: impl AsRef<[u8]>) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("tab", tab);
    scratch.program("crontab", "case $1 in -l) cat tab ;; -) cat >tab.$$; mv tab.$$ tab ;; esac");
    scratch
}

fn job(name: &str) -> Value {
    resource("Cron", name, json!({"command": format!("/bin/{name}")}))
}

fn secret_job() -> Value {
    let parameters =
        json!({"command": "/bin/backup -p hunter2", "environment": "KEY=swordfish", "minute": 1});
    let mut job = resource("Cron", "backup", parameters);
    job["sensitive_parameters"] = json!(["command", "environment"]);
    job
}

#[test]
fn a_crontab_with_bare_cr_or_in_utf16_is_refused_with_the_cause() {
    let wide: Vec<u8> = "\u{feff}@daily a\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (tab, cause) in [(b"@daily a\r@daily b\r".to_vec(), "CR"), (wide, "UTF-16")] {
        let scratch = host(&tab);
        scratch.apply_with_stand_ins(&[job("new")], &[]).exits(4).says("crontab of").says(cause);
        assert_eq!(std::fs::read(scratch.path("tab")).unwrap(), tab);
    }
}

#[test]
fn two_runs_keep_each_others_jobs() {
    const JOBS: usize = 15;
    let scratch = host("");
    let runs = ["a", "b"].map(|run| {
        let jobs: Vec<_> = (0..JOBS).map(|n| job(&format!("{run}{n}"))).collect();
        let catalog = scratch.write(run, json!({"resources": jobs}).to_string());
        let mut command = scratch.command(&["apply", "--catalog", &catalog]);
        command.env("PATH", scratch.path("bin"));
        Background::start(&scratch, command)
    });
    for mut run in runs {
        assert_eq!(run.exit_code(), Some(0), "{}", scratch.read("log"));
    }
    assert_eq!(scratch.read("tab").matches("/bin/").count(), 2 * JOBS);
}

#[test]
fn a_refusal_quotes_no_line_of_another_job() {
    let scratch = host("# Puppet Name: old\nKEY=swordfish\n@daily /bin/backup -p hunter2\n");
    scratch.program("crontab", "test $1 = -l && exec cat tab; echo bad line: >&2; cat >&2; exit 1");
    let ran = scratch.apply_with_stand_ins(&[job("new")], &["--debug"]).exits(6).says("bad line");
    ran.never_says("hunter2").never_says("swordfish");
}

#[test]
fn a_purged_copy_of_a_sensitive_job_does_not_show_it_in_its_title() {
    let scratch = host("2 * * * * /bin/backup -p hunter2\n3 * * * * /bin/backup -p hunter1\n");
    let catalog = [resource("Resources", "cron", json!({"purge": true})), secret_job()];
    let ran = scratch.apply_with_stand_ins(&catalog, &["--debug"]).exits(2);
    ran.says("Cron[unmanaged:redacted-2]/ensure: removed").never_says("hunter");
    assert!(!scratch.read("vardir/state/last_run_report.yaml").contains("hunter"));
    assert_eq!(scratch.read("tab").matches("/bin/backup").count(), 1);
}

#[test]
fn a_value_with_a_stray_line_fails_its_job_alone() {
    for parameters in [json!({"environment": "A=1\n@daily b"}), json!({"minute": "1-2\n3"})] {
        let scratch = host("");
        let catalog = [resource("Cron", "stray", parameters), job("other")];
        scratch.apply_with_stand_ins(&catalog, &[]).exits(6).says("Refusing the value");
        assert_eq!(scratch.read("tab").matches("Puppet Name").count(), 1);
    }
}

#[test]
fn every_job_is_listed_with_its_own_schedule() {
    let scratch = host("1 * * * mon-fri a\n2 * * * * a\n# Puppet Name: b\n1,2-5 * * * * b\n");
    let listed = scratch.command(&["resource", "cron"]).env("PATH", scratch.path("bin")).output();
    let listed = Ran::from(listed.unwrap()).exits(0).never_says("absent").stdout;
    let job = |title: &str| listed.split("cron { ").find(|it| it.starts_with(title)).unwrap();
    assert!(job("'unmanaged:a-1'").contains("['mon-fri']"), "{listed}");
    assert!(job("'unmanaged:a-2'").contains("['2']"), "{listed}");
    assert!(job("'b'").contains("['1', '2-5']"), "{listed}");
}
