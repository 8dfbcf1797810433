//! A scratch folder to run the binary in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

pub use serde_json::{Value, json};

pub struct Scratch {
    pub root: PathBuf,
}

pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Scratch {
    pub fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name =
            format!("poppet-test-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let root = std::env::temp_dir().join(name);
        match fs::create_dir(&root) {
            Ok(()) => Self { root },
            // Left by a test that was killed, and had this process id.
            Err(cause) if cause.kind() == std::io::ErrorKind::AlreadyExists => Self::new(),
            Err(cause) => panic!("{}: {cause}", root.display()),
        }
    }

    pub fn path(&self, name: &str) -> String {
        self.root.join(name).to_str().unwrap().to_owned()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(name);
        fs::create_dir_all(Path::new(&path).parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        fs::symlink_metadata(self.path(name)).is_ok()
    }

    /// The binary, with all of its own folders inside the scratch folder.
    pub fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_poppet"));
        command.args(words).args(["--certname", "node.test"]).current_dir(&self.root);
        // Only the lab may run Puppet's own code.
        if !words.contains(&"--ruby") {
            command.args(["--ruby", "none"]);
        }
        // Whatever Ruby agent this machine has.
        if !words.contains(&"--follow_puppet") {
            command.args(["--follow_puppet", "7"]);
        }
        command.env("HOME", &self.root).env_remove("NOTIFY_SOCKET").env_remove("NO_COLOR");
        for name in ["https_proxy", "http_proxy", "no_proxy"] {
            command.env_remove(name).env_remove(name.to_uppercase());
        }
        for folder in ["confdir", "vardir", "ssldir", "publicdir", "rundir", "logdir"] {
            command.arg(format!("--{folder}")).arg(self.root.join(folder));
        }
        command
    }

    pub fn run(&self, words: &[&str]) -> Ran {
        self.command(words).output().unwrap().into()
    }

    /// `apply --detailed-exitcodes` of these resources, ready to be started.
    pub fn apply_command(&self, resources: &[Value], flags: &[&str]) -> Command {
        let catalog = self.write("catalog.json", json!({"resources": resources}).to_string());
        self.command(&[&["apply", "--detailed-exitcodes", "--catalog", &catalog], flags].concat())
    }

    pub fn apply(&self, resources: &[Value], flags: &[&str]) -> Ran {
        self.apply_command(resources, flags).output().unwrap().into()
    }

    /// A script in `bin`.
    pub fn program(&self, name: &str, script: &str) {
        self.executable(&format!("bin/{name}"), script);
    }

    /// Another process writes the script. Were it open here, a process that another test is
    /// starting could inherit it, and running it would fail with "Text file busy".
    pub fn executable(&self, name: &str, script: &str) {
        let write = r#"mkdir -p "${1%/*}"; printf '#!/bin/sh\n%s\n' "$2" >"$1"; chmod 755 "$1""#;
        let status =
            Command::new("sh").args(["-ec", write, "sh", &self.path(name), script]).status();
        assert!(status.unwrap().success());
    }

    /// A script in `bin`, which records each call in `calls`.
    pub fn stand_in(&self, name: &str, script: &str) {
        self.program(name, &format!("echo {name} \"$@\" >>{}\n{script}", self.path("calls")));
    }

    pub fn apply_with_stand_ins(&self, resources: &[Value], flags: &[&str]) -> Ran {
        self.apply_command(resources, flags)
            .env("PATH", self.path("bin") + ":/usr/bin:/bin")
            .output()
            .unwrap()
            .into()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

/// One resource of a catalog.
pub fn resource(type_name: &str, title: &str, parameters: Value) -> Value {
    json!({"type": type_name, "title": title, "parameters": parameters})
}

/// An exec that the shell runs in the scratch folder.
pub fn shell(title: &str, script: &str, mut parameters: Value) -> Value {
    parameters["command"] = script.into();
    parameters["provider"] = "shell".into();
    resource("Exec", title, parameters)
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Ran {
    pub fn all(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.all().contains(words), "{words:?} is not in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.all().contains(words), "{words:?} is in:\n{}", self.all());
        self
    }
}

/// Waits for something that must happen. The limit only keeps a broken build from hanging.
#[track_caller]
pub fn eventually(mut has_happened: impl FnMut() -> bool) {
    let started = std::time::Instant::now();
    while !has_happened() {
        assert!(started.elapsed().as_secs() < 120, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Panics if there is no such process.
#[track_caller]
pub fn signal(pid: u32, name: &str) {
    let status = Command::new("sh").args(["-c", &format!("kill -{name} {pid}")]).status();
    assert!(status.unwrap().success());
}

/// Waits for the end of the process that wrote its id to this file. A zombie has ended.
#[track_caller]
pub fn eventually_ends(scratch: &Scratch, pid_file: &str) {
    let pid: u32 = scratch.read(pid_file).trim().parse().unwrap();
    eventually(|| match fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat.contains(") Z "),
        Err(_) => true,
    });
}

/// A process in the background, with its output in the scratch folder's `log`. It is killed when
/// dropped.
pub struct Background(pub std::process::Child);

impl Background {
    pub fn start(scratch: &Scratch, mut command: Command) -> Self {
        let log = fs::File::options().create(true).append(true).open(scratch.path("log")).unwrap();
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub fn signal(&self, name: &str) {
        signal(self.0.id(), name);
    }

    /// The process that it has started for its run.
    pub fn run(&self) -> Option<u32> {
        let children = fs::read_to_string(format!("/proc/{0}/task/{0}/children", self.0.id()));
        children.unwrap().trim().parse().ok()
    }

    /// The run outlives it for a moment, so this waits for both.
    pub fn kill_and_await_run(&mut self, scratch: &Scratch) {
        scratch.write("run", self.run().unwrap().to_string());
        self.signal("KILL");
        assert_eq!(self.exit_code(), None);
        eventually_ends(scratch, "run");
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually(|| self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
