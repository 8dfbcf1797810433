//! The plain data in which both platforms speak. Each platform module passes on the types that it
//! uses, so callers never name this one.

#![expect(dead_code, reason = "each platform makes and reads only some of it")]

use std::ffi::OsString;
use std::net::IpAddr;
use std::path::Path;

use super::lock::PidLock;
use crate::base::time::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Directory,
    Link,
    Fifo,
    Socket,
    CharacterDevice,
    BlockDevice,
}

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub kind: FileKind,
    /// The permission bits, with setuid, setgid and sticky.
    pub mode: u32,
    /// The bits of `mode` that mean nothing for this file. Only Windows has such.
    pub idle_bits: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub links: u64,
    /// The device and the inode.
    pub identity: (u64, u64),
    pub atime: Timestamp,
    pub mtime: Timestamp,
    pub ctime: Timestamp,
}

/// Whom a command runs as. What is `None` is inherited.
#[derive(Clone, Debug, Default)]
pub struct Credentials {
    pub uid: Option<u32>,
    pub gid: Option<u32>,
    pub groups: Option<Vec<u32>>,
}

/// How the system says who may use a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PermissionModel {
    /// Every file has a mode, which a new one must be given and a copy can take from its source.
    Modes,
    /// A new file inherits its directory's list. A mode only stands for a list, so one is set only
    /// where it is asked for.
    AccessLists,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Posix,
    PowerShell,
}

/// A command line, split as far as the system needs.
pub enum CommandLine<'a> {
    Words(Vec<&'a str>),
    /// For `/bin/sh -c`.
    Script(&'a str),
    /// The program splits its own arguments, so they must not be quoted again.
    Verbatim {
        program: &'a str,
        arguments: &'a str,
    },
}

pub struct Launch<'a> {
    pub program: &'a Path,
    /// Starts with the program's own name.
    pub arguments: &'a [OsString],
    /// On Windows: those after the first are one line already, which must not be quoted again.
    pub is_verbatim: bool,
    /// As `NAME=value`.
    pub environment: &'a [OsString],
    pub cwd: Option<&'a Path>,
    pub umask: Option<u32>,
    pub credentials: &'a Credentials,
    /// It is all in place before the command starts, so our death cannot cut it short.
    pub input: Option<&'a [u8]>,
    pub combines_output: bool,
    /// It outlives a run that dies, until `deadline`.
    pub must_finish: bool,
    pub deadline: Option<std::time::Instant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

pub struct Zone {
    /// Seconds east of UTC.
    pub offset: i64,
    pub name: String,
}

pub struct SrvRecord {
    pub priority: u16,
    pub weight: u16,
    pub port: u16,
    /// Without the final dot.
    pub target: String,
}

pub struct Uname {
    pub system: String,
    pub node: String,
    pub release: String,
    pub machine: String,
}

#[derive(Clone)]
pub struct Names {
    pub hostname: String,
    pub domain: Option<String>,
}

impl Names {
    pub fn fqdn(&self) -> String {
        match &self.domain {
            Some(domain) => format!("{}.{domain}", self.hostname),
            None => self.hostname.clone(),
        }
    }
}

pub struct Binding {
    pub interface: String,
    /// The address and its netmask; `None` for the entry that only says that the interface exists.
    pub address: Option<(IpAddr, IpAddr)>,
}

#[derive(Clone, Copy, Default)]
pub struct Space {
    pub size: u64,
    pub used: u64,
    pub available: u64,
}

pub enum Attempt {
    Taken(PidLock),
    HeldBy(Option<i32>),
}

/// What the daemon tells the system's service manager.
#[derive(Clone, Copy)]
pub enum News {
    Ready,
    Reloading,
    /// It was asked to pause, and no run is going on.
    Paused,
    Stopping,
    Alive,
    Status(&'static str),
}

/// What Windows says of the host, for the facts.
#[derive(Default)]
pub struct Machine {
    /// Major, minor and build.
    pub version: [u32; 3],
    pub is_server: bool,
    /// As `DOMAIN\name`.
    pub user: Option<String>,
    pub memory_total: u64,
    pub memory_available: u64,
    pub uptime_seconds: u64,
    pub processor_packages: u32,
    pub processor_cores: u32,
    pub processor_threads: u32,
    pub adapters: Vec<Adapter>,
}

/// A network interface that is up.
#[derive(Default)]
pub struct Adapter {
    pub name: String,
    pub mac: Vec<u8>,
    pub mtu: u32,
    pub dhcp_server: Option<IpAddr>,
    pub has_gateway: bool,
    /// Each with its netmask.
    pub addresses: Vec<(IpAddr, IpAddr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hive {
    LocalMachine,
    ClassesRoot,
    Users,
}

/// A key in the Windows registry, which need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Key {
    pub hive: Hive,
    /// As 32-bit programs see the registry.
    pub is_32_bit: bool,
    /// Below the hive, with backslashes.
    pub path: String,
}

impl Key {
    pub fn of_machine(path: &str) -> Self {
        Self { hive: Hive::LocalMachine, is_32_bit: false, path: path.into() }
    }

    /// A string value, if there is one that can be read.
    pub fn text(&self, name: &str) -> Option<String> {
        if let Ok(Some(Data::String(text))) = self.get(name) { Some(text) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Data {
    String(String),
    Expand(String),
    Array(Vec<String>),
    Dword(u32),
    Qword(u64),
    Binary(Vec<u8>),
    /// Of a type that cannot be asked for, or too short for its own.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServiceState {
    Stopped,
    Starting,
    Stopping,
    Running,
    Continuing,
    Pausing,
    Paused,
}

impl ServiceState {
    pub fn name(self) -> &'static str {
        ["stopped", "starting", "stopping", "running", "continuing", "pausing", "paused"]
            [self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StartType {
    Automatic,
    Delayed,
    Manual,
    Disabled,
}

/// What is to be heard of a file or a directory. Each includes [`Self::Place`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interest {
    /// That it is moved or gone.
    Place,
    Attributes,
    Content,
    /// New names in a directory.
    Arrivals,
    /// Names in a directory that are removed or given to something else.
    Removals,
}

/// The same for all paths that lead to one file.
pub type WatchId = i32;

/// A change that the system tells of.
pub enum Notice<'a> {
    Written(WatchId),
    Entry {
        directory: WatchId,
        name: &'a std::ffi::OsStr,
        has_arrived: bool,
    },
    /// Something that is watched has changed in another way, a mount has, or notices were lost.
    Anything,
}
