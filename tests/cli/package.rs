//! `package`, against stand-in tools. The lab runs the real ones.

use std::fs;

use crate::support::{Background, Ran, Scratch, Value, eventually, json, resource, shell};

/// Every tool has a stand-in in every test, so none can reach this machine's own.
const TOOLS: &str = "apk apt-cache apt-get apt-mark debconf-set-selections dnf dpkg dpkg-deb \
                     dpkg-query opkg pip pip2 pip3 rpm tdnf yum";

pub struct Host(pub Scratch);

impl Host {
    /// `arms` are those of a shell `case` on the whole command line. What they leave out succeeds
    /// and prints nothing.
    pub fn new(arms: &str) -> Self {
        let scratch = Scratch::new();
        let record = r#"line="${0##*/} $*"; printf '%s\n' "$line" >>calls"#;
        scratch.program("tool", &format!("{record}\ncase $line in\n{arms}\nesac"));
        for tool in TOOLS.split(' ') {
            fs::hard_link(scratch.path("bin/tool"), scratch.path(&format!("bin/{tool}"))).unwrap();
        }
        Self(scratch)
    }

    /// dpkg's list is the file `db`, and `apt-get` puts `next` in its place.
    pub fn debian(installed: &[&str], next: &[&str], arms: &str) -> Self {
        let host = Self::new(&format!("{arms}\ndpkg-query*) cat db;;\napt-get*) cp next db;;"));
        let row = |package: &&str| {
            format!("install ok installed\t{}\t\n", package.replace('=', "\tall\t"))
        };
        host.0.write("db", installed.iter().map(row).collect::<String>());
        host.0.write("next", next.iter().map(row).collect::<String>());
        host
    }

    pub fn apply(&self, resources: &[Value], flags: &[&str]) -> Ran {
        self.0.write("calls", "");
        self.0.apply_with_stand_ins(resources, flags)
    }

    pub fn calls(&self, start: &str) -> Vec<String> {
        self.0
            .read("calls")
            .lines()
            .filter(|call| call.starts_with(start))
            .map(str::to_owned)
            .collect()
    }
}

pub fn package(provider: &str, name: &str, mut parameters: Value) -> Value {
    parameters["provider"] = provider.into();
    resource("Package", name, parameters)
}

#[test]
fn twenty_converged_packages_cost_one_process_and_latest_one_more() {
    let rows: Vec<String> = (0..20).map(|n| format!("p{n}=1")).collect();
    let policy =
        r#"apt-cache*) for n in $(seq 0 19); do printf 'p%s:\n  Candidate: 1\n' $n; done;;"#;
    let host = Host::debian(&rows.iter().map(String::as_str).collect::<Vec<_>>(), &[], policy);
    for (ensure, processes) in [("installed", 1), (">=1 <2", 1), ("latest", 2)] {
        let packages: Vec<_> =
            (0..20).map(|n| package("apt", &format!("p{n}"), json!({"ensure": ensure}))).collect();
        host.apply(&packages, &[]).exits(0);
        assert_eq!(host.calls("").len(), processes, "{ensure}");
    }
}

#[test]
fn the_list_is_read_again_after_a_command() {
    let host = Host::debian(&["a=1"], &["a=1", "b=1"], "");
    let resources = [
        package("apt", "a", json!({})),
        shell("x", "cp next db", json!({})),
        package("apt", "b", json!({})),
    ];
    host.apply(&resources, &[]).exits(2).never_says("Package[b]");
    assert_eq!(host.calls("").len(), 2);
}

#[test]
fn a_list_that_cannot_be_read_is_not_an_empty_one() {
    let host = Host::new("*) echo damaged >&2; exit 2;;");
    for provider in ["apt", "dnf", "tdnf", "apk", "opkg", "pip"] {
        host.apply(&[package(provider, "a", json!({"ensure": "absent"}))], &[])
            .exits(4)
            .says("damaged");
    }
}

#[test]
fn noop_changes_nothing_and_names_the_latest_version() {
    let host = Host::debian(&["a=1"], &[], r"apt-cache*) printf 'a:\n  Candidate: 2\n';;");
    host.apply(
        &[package("apt", "a", json!({"ensure": "latest"})), package("apt", "b", json!({}))],
        &["--noop"],
    )
    .exits(0)
    .says("current_value '1', should be '2' (noop)")
    .says("current_value 'purged', should be 'present' (noop)");
    assert_eq!(host.calls("apt-get"), [""; 0]);
}

#[test]
fn tdnf_installs_as_dnf_does() {
    let host = Host::new("'rpm -qa'*) echo b 0 1 1 noarch;;\n'rpm -q'*) exit 1;;");
    host.apply(&[package("tdnf", "a", json!({}))], &[]);
    assert_eq!(host.calls("tdnf"), ["tdnf -y install a"]);
}

#[test]
fn a_name_is_never_an_option_or_an_order() {
    let host = Host::debian(&[], &[], "");
    for (name, parameters, why) in [
        ("--force", json!({}), "start with a dash"),
        ("a hold\nb", json!({"mark": "hold"}), "control character"),
        ("a", json!({"source": "-x"}), "start with a dash"),
        ("bash-", json!({}), "a pattern or an order"),
        ("?installed", json!({}), "a pattern or an order"),
    ] {
        host.apply(&[package("apt", name, parameters)], &[]).exits(4).says(why);
        assert_eq!(host.calls("apt-get"), [""; 0]);
    }
    host.apply(
        &[package("rpm", "a", json!({"source": "/%{name}.rpm", "allow_virtual": false}))],
        &[],
    )
    .exits(4)
    .says("macro");
}

#[test]
fn a_held_lock_is_waited_for() {
    let locked_once =
        "apt-get*) mkdir tried && { echo 'E: Could not get lock /x'; exit 100; }; cp next db;;";
    let host = Host::debian(&[], &["a=1"], locked_once);
    host.apply(&[package("apt", "a", json!({}))], &[]).exits(2).says("created");
    assert_eq!(host.calls("apt-get").len(), 2);
}

#[test]
fn the_wait_for_a_lock_is_bounded_for_the_whole_run() {
    let host = Host::debian(&[], &[], "apt-get*) echo 'E: Could not get lock /x'; exit 100;;");
    let packages = ["a", "b"].map(|name| package("apt", name, json!({})));
    host.apply(&packages, &["--package_lock_timeout", "1"])
        .exits(4)
        .says("past package_lock_timeout (1s)");
    assert_eq!(host.calls("apt-get").iter().filter(|call| call.ends_with(" b")).count(), 1);
}

#[test]
fn a_hold_survives_a_failed_install() {
    let host = Host::debian(&[], &[], "apt-get*) exit 100;;\n'dpkg --set'*) cat >>selections;;");
    host.0.write("db", "hold ok installed\ta\tall\t1\t\n");
    host.apply(&[package("apt", "a", json!({"ensure": "2"}))], &[]).exits(4).says("returned 100");
    assert_eq!(host.0.read("selections"), "a install\na hold\n");
}

#[test]
fn sensitive_options_stay_out_of_the_output() {
    let host = Host::debian(&[], &[], r#"apt-get*) echo "$*"; exit 100;;"#);
    let mut secretive = package("apt", "a", json!({"install_options": [{"--token": "hunter2"}]}));
    secretive["sensitive_parameters"] = json!(["install_options"]);
    host.apply(&[secretive], &["--debug"]).exits(4).says("returned 100").never_says("hunter2");
    assert!(host.calls("apt-get")[0].ends_with("--token=hunter2 install a"));
}

#[test]
fn a_refresh_reinstalls_only_when_asked_to() {
    let host = Host::debian(&["a=1", "b=1"], &["a=1", "b=1"], "");
    let resources = [
        shell("x", "true", json!({"notify": ["Package[a]", "Package[b]"]})),
        package("apt", "a", json!({"reinstall_on_refresh": true})),
        package("apt", "b", json!({})),
    ];
    host.apply(&resources, &[]).exits(2);
    assert!(
        matches!(&host.calls("apt-get")[..], [only] if only.ends_with("install a=1 --reinstall"))
    );
}

#[test]
fn what_a_provider_cannot_do_is_said() {
    let host = Host::new("'rpm -qa'*) echo a 0 1 1 noarch;;");
    host.apply(&[package("dpkg", "a", json!({"ensure": "1"}))], &[])
        .exits(1)
        .says("cannot choose a version");
    host.apply(&[package("pip", "a", json!({"ensure": "purged"}))], &[])
        .exits(1)
        .says("cannot purge");
    host.apply(&[package("apt", "a", json!({"ensure": "absent", "mark": "hold"}))], &[])
        .exits(1)
        .says("\"mark\"");
    host.apply(&[package("dpkg", "a", json!({}))], &[]).exits(4).says("needs a source");
    host.apply(&[package("gem", "a", json!({}))], &[])
        .exits(4)
        .says("does not support the provider 'gem'");
    host.apply(&[package("dnf", "a", json!({"mark": "hold"}))], &[])
        .exits(0)
        .says("dnf has no use for mark");
}

#[test]
fn one_name_may_be_managed_once_for_each_provider() {
    let host =
        Host::debian(&["a=1"], &[], "'pip2 list'*) exit 2;;\n'pip2 freeze --all') echo A==1;;");
    let (python, system) =
        (package("pip2", "a", json!({})), package("apt", "system a", json!({"name": "a"})));
    host.apply(&[python, system.clone()], &[]).exits(0);
    host.apply(&[package("apt", "a", json!({})), system], &[])
        .exits(1)
        .says("Duplicate declaration");
}

#[test]
fn a_provider_may_be_installed_by_a_later_resource() {
    let host = Host::new("'opkg list-installed') echo 'a - 1';;");
    fs::rename(host.0.path("bin/opkg"), host.0.path("opkg")).unwrap();
    let wanted = package("opkg", "a", json!({}));
    host.apply(std::slice::from_ref(&wanted), &[]).exits(4).says("opkg is not installed");
    host.apply(&[wanted, shell("x", "mv opkg bin", json!({}))], &[])
        .exits(2)
        .never_says("Package[a]");
    assert_eq!(host.calls(""), ["opkg list-installed"]);
}

#[test]
fn yum_picks_its_action_by_the_version() {
    let host = Host::new(
        "'rpm -qa'*) cat db;;\n'yum list'*) printf 'a.i686 3-1 r\\na.i686 4-1 r\\n';;\nyum*) cp \
         next db;;",
    );
    for (ensure, version, call) in [
        ("1-1", "1", "downgrade a-1-1.i686"),
        ("3", "3", "update a-3-*.i686"),
        (">2-1 <4", "3", "update a-3-1.i686"),
    ] {
        host.0.write("db", "a 0 2 1 i686\n");
        host.0.write("next", format!("a 0 {version} 1 i686\n"));
        host.apply(&[package("yum", "a.i686", json!({"ensure": ensure}))], &[]).exits(2);
        assert_eq!(host.calls("yum -y"), [format!("yum -y {call}")]);
    }
    host.apply(&[package("yum", "a", json!({"ensure": "9"}))], &[])
        .exits(4)
        .says("got version 3-1 instead");
}

#[test]
fn apk_installs_upgrades_and_removes() {
    let host = Host::new(
        r"'apk info -v') cat db;;
        'apk version'*) echo 'a-1.0-r0  < 2.0-r0 ';;
        'apk policy'*) printf 'a policy:\n  1.9-r0:\n  1.10-r1:\n  2.0-r0:\n';;
        apk*) cp next db;;",
    );
    for (ensure, next, call, message) in [
        (
            "latest",
            "a-2.0-r0",
            "apk add --update-cache --upgrade a",
            "changed '1.0-r0' to '2.0-r0'",
        ),
        (
            ">1.1 <2",
            "a-1.10-r1",
            "apk add --update-cache a=1.10-r1",
            "changed '1.0-r0' to '>1.1 <2'",
        ),
        ("purged", "", "apk del --purge a", "purged"),
        ("absent", "a-1.0-r0", "apk del a", "a 1.0-r0 is still installed"),
    ] {
        host.0.write("db", "a-1.0-r0\n");
        host.0.write("next", next);
        let code = if message.ends_with("still installed") { 4 } else { 2 };
        host.apply(&[package("apk", "a", json!({"ensure": ensure}))], &[])
            .exits(code)
            .says(message);
        assert_eq!(host.calls(call), [call]);
    }
}

#[test]
fn opkg_installs_upgrades_and_removes() {
    let host = Host::new(
        "'opkg list-installed') cat db;;\n'opkg list-upgradable') echo 'a - 1 - 2';;\n'opkg \
         update') echo feed down; exit 1;;\nopkg*) cp next db;;",
    );
    host.0.write("db", "");
    for (ensure, next, call, message) in [
        ("present", "a - 1", "opkg --force-overwrite install a", "created"),
        ("latest", "a - 2", "opkg --force-overwrite install a", "changed '1' to '2'"),
        ("absent", "", "opkg remove a", "removed"),
    ] {
        host.0.write("next", next);
        host.apply(&[package("opkg", "a", json!({"ensure": ensure}))], &[]).exits(2).says(message);
        assert_eq!(host.calls(call), [call]);
    }
}

#[test]
fn a_purge_spares_what_is_declared_under_any_name() {
    let host =
        Host::debian(&["titled=1", "renamed=1", "stray=1"], &[], "'pip list'*) echo PyYAML==6;;");
    host.0.write("db", host.0.read("db") + "install ok installed\tpostfix\tall\t1\tmta\n");
    let resources = [
        package("apt", "titled", json!({})),
        package("dpkg", "other title", json!({"name": "renamed"})),
        package("apt", "mta", json!({"allow_virtual": true})),
        package("pip", "pyyaml", json!({})),
        resource("Resources", "package", json!({"purge": true})),
    ];
    let ran = host
        .apply(&resources, &["--noop"])
        .exits(0)
        .says("Package[stray]/ensure: current_value '1', should be 'absent'");
    assert_eq!(ran.all().matches("(noop)").count(), 1, "{}", ran.all());
}

#[test]
fn a_package_that_a_guard_removes_is_seen_to_be_gone() {
    let host = Host::debian(&["a=1", "b=1"], &["a=1", "b=1"], "");
    let guard = "echo 'install ok installed\ta\tall\t1\t' >db";
    let catalog = [
        package("apt", "a", json!({})),
        shell("guarded", "exit 1", json!({"unless": guard, "require": "Package[a]"})),
        package("apt", "b", json!({"require": "Exec[guarded]"})),
    ];
    host.apply(&catalog, &[]).exits(2).says("Package[b]/ensure: created");
}

#[test]
fn apk_looks_for_the_latest_in_each_resources_own_repository() {
    let host = Host::new(
        r"'apk info -v') printf 'a-1-r0\nb-1-r0\n';;
        'apk version'*'--repository /edge --allow-untrusted')
            printf 'a-1-r0  < 2-r0 \nb-1-r0  < 2-r0 \n';;",
    );
    let options = json!(["--repository", "/edge", "--no-scripts", "--allow-untrusted"]);
    let packages = [
        package("apk", "a", json!({"ensure": "latest", "install_options": options})),
        package("apk", "b", json!({"ensure": "latest"})),
    ];
    host.apply(&packages, &["--noop"]).exits(0).says("should be '2-r0'").never_says("Package[b]");
}

#[test]
fn apk_gets_a_sensitive_repository_in_a_private_file() {
    let host = Host::new(
        r#"'apk info -v') cat db;;
        'apk add --repositories-file'*)
            cat "$3" >listed; stat -c %a "${3%/*}" >mode; echo a-1-r0 >db;;"#,
    );
    host.0.write("db", "");
    let system = host.0.write("repositories", "/main");
    let options = json!(["-X", "https://ann:hunter2@h/r", "--repositories-file", system]);
    let mut secretive = package("apk", "a", json!({"install_options": options}));
    secretive["sensitive_parameters"] = json!(["install_options"]);
    host.apply(&[secretive], &[]).exits(2);
    assert_eq!(host.0.read("listed"), "https://ann:hunter2@h/r\n/main\n");
    assert_eq!(host.0.read("mode"), "700\n");
    assert!(!host.0.read("calls").contains("hunter2"));
}

#[test]
fn opkg_fetches_missing_lists_once_for_latest_but_not_under_noop() {
    let host = Host::new(
        "'opkg list-installed') cat db;;\n'opkg update') echo 'b - 1 - 2' >lists;;\n'opkg \
         list-upgradable') cat lists;;\nopkg*) echo 'b - 2' >db;;",
    );
    host.0.write("db", "a - 1\nb - 1\n");
    host.0.write("lists", "");
    let packages = ["a", "b"].map(|name| package("opkg", name, json!({"ensure": "latest"})));
    host.apply(&packages, &["--noop"]).exits(0).says("opkg has no lists");
    assert_eq!(host.calls("opkg update").len(), 0);
    host.apply(&packages, &[]).exits(2).says("changed '1' to '2'");
    assert_eq!(host.calls("opkg update").len(), 1);
}

#[test]
fn dnf_is_never_left_to_ask() {
    let host = Host::new("'rpm -qa'*) echo a 0 1 1 noarch;;");
    host.apply(&[package("dnf", "a", json!({"ensure": "latest"}))], &[]).exits(0);
    assert_eq!(host.calls("dnf"), ["dnf check-update -y"]);
}

#[test]
fn a_tool_finishes_when_the_agent_is_killed() {
    let slow =
        "'apk add'*) touch begun; until test -e go; do sleep 0.01; done; echo a; touch done;;";
    let host = Host::new(slow);
    let mut command = host.0.apply_command(&[package("apk", "a", json!({}))], &[]);
    command.env("PATH", host.0.path("bin"));
    let mut agent = Background::start(&host.0, command);
    eventually(|| host.0.has("begun"));
    agent.kill_and_await_run(&host.0);
    host.0.write("go", "");
    eventually(|| host.0.has("done"));
}

#[test]
fn triggers_that_a_killed_install_left_are_run_by_the_next_run() {
    let arms = "apt-get*) cp pending db; kill -9 $$;;
        'dpkg --force-confold --configure -a') cp next db;;";
    let host = Host::debian(&["b=1"], &["a=1", "b=1"], arms);
    host.0.write("pending", host.0.read("db") + "install ok triggers-awaited\ta\tall\t1\t\n");
    let packages = ["b", "a"].map(|name| package("apt", name, json!({})));
    host.apply(&packages, &[]).exits(4);
    host.apply(&packages, &["--noop"]).exits(0).says("Package[a]/ensure: would finish");
    assert_eq!(host.calls("dpkg "), [""; 0]);
    host.apply(&packages, &[]).exits(2).says("Package[a]/ensure: finished").never_says("[b]");
    host.apply(&packages, &[]).exits(0);
}

#[test]
fn a_value_that_puppet_does_not_check_fails_only_its_resource() {
    let host = Host::debian(&["a=1"], &[], "");
    for parameters in [json!({"install_only": "x"}), json!({"uninstall_options": [1]})] {
        host.apply(&[package("apt", "a", parameters)], &[]).exits(4).says("does not support");
    }
}

#[test]
fn a_mark_on_an_absent_package_is_no_error_where_nothing_can_hold() {
    let absent = package("dnf", "a", json!({"ensure": "absent", "mark": "hold"}));
    Host::new("").apply(&[absent], &[]).exits(0).says("no use for mark");
}

#[test]
fn a_half_configured_package_that_is_to_go_is_not_configured_first() {
    let arms = "apt-get*) cp pending db; kill -9 $$;;\n'dpkg '*' --remove a') cp next db;;";
    let host = Host::debian(&[], &[], arms);
    host.0.write("pending", "install ok half-configured\ta\tall\t1\t\n");
    host.apply(&[package("apt", "a", json!({}))], &[]).exits(4);
    host.apply(&[package("apt", "a", json!({"ensure": "absent"}))], &[]).exits(2);
    assert_eq!(host.calls("dpkg ")[0], "dpkg --force-remove-reinstreq --remove a");
}
