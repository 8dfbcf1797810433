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
        fs::create_dir(&root).unwrap();
        Self { root }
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
        command
            .env("HOME", &self.root)
            .env_remove("https_proxy")
            .env_remove("http_proxy")
            .env_remove("no_proxy");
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
        let path = self.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        assert!(Command::new("chmod").args(["755", &path]).status().unwrap().success());
    }

    /// A script in `bin`, which records each call in `calls`.
    pub fn stand_in(&self, name: &str, script: &str) {
        self.program(name, &format!("echo {name} \"$@\" >>{}\n{script}", self.path("calls")));
    }

    pub fn apply_with_stand_ins(&self, resources: &[Value], flags: &[&str]) -> Ran {
        self.apply_command(resources, flags).env("PATH", self.path("bin")).output().unwrap().into()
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

/// A process in the background, with its output in the scratch folder's `log`. It is killed when
/// dropped.
pub struct Background(pub std::process::Child);

impl Background {
    pub fn start(scratch: &Scratch, mut command: Command) -> Self {
        let log = fs::File::options().create(true).append(true).open(scratch.path("log")).unwrap();
        Self(command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub fn signal(&self, name: &str) {
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", self.0.id())])
                .status()
                .unwrap()
                .success()
        );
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
