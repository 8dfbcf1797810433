//! Running a command. While it runs it dies with us, with all that it started; what outlasts it
//! lives on.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
};
use windows_sys::Win32::System::Pipes::{
    CreatePipe, PIPE_NOWAIT, PeekNamedPipe, SetNamedPipeHandleState,
};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW};

use super::absent::absent;
use super::launch::{self, Process, Start, quoted};
use super::{check, system_path};
use crate::base::text::MIB;
pub use crate::sys::data::{Credentials, Exit, Launch};
use crate::sys::{self, SERVICE_NAME};

const PIPE_ROOM: u32 = 256 << 10;
/// A write that does not wait is refused whole if it does not fit.
const LARGEST_WRITE: usize = 32 << 10;
const END_MILLISECONDS: u32 = 800;

/// Our end of one of a command's streams. It never blocks.
pub struct Pipe(File);

pub struct Child {
    process: Process,
    line: String,
    pub stdin: Option<Pipe>,
    pub stdout: Option<Pipe>,
    pub stderr: Option<Pipe>,
}

/// The reading and the writing end.
pub(super) fn pipe() -> io::Result<(File, File)> {
    pipe_with_room(PIPE_ROOM)
}

/// A standard input that holds all of `input` already, and our end of it.
fn loaded_with(input: &[u8]) -> io::Result<(File, Option<Pipe>)> {
    let size = u32::try_from(input.len()).unwrap_or(u32::MAX);
    let (reader, writer) = pipe_with_room(size.saturating_add(PIPE_ROOM))?;
    let mut writer = Pipe(writer);
    writer.write_all(input)?;
    Ok((reader, Some(writer)))
}

fn pipe_with_room(room: u32) -> io::Result<(File, File)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: both are live values, and the new handles have no other owner.
    unsafe {
        check(CreatePipe(&mut reader, &mut writer, null(), room))?;
        Ok((File::from_raw_handle(reader), File::from_raw_handle(writer)))
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut waiting = 0;
        // SAFETY: the handle is open, and only the count is asked for.
        let is_open = unsafe {
            PeekNamedPipe(
                self.0.as_raw_handle(),
                null_mut(),
                0,
                null_mut(),
                &mut waiting,
                null_mut(),
            )
        };
        match (is_open, waiting) {
            (0, _) => Ok(0),
            (_, 0) => Err(io::ErrorKind::WouldBlock.into()),
            _ => self.0.read(buffer),
        }
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the handle is open, and the mode is a live value.
        check(unsafe {
            SetNamedPipeHandleState(self.0.as_raw_handle(), &PIPE_NOWAIT, null(), null())
        })?;
        self.0.write(&bytes[..bytes.len().min(LARGEST_WRITE)])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Launch<'_> {
    pub fn start(&self) -> io::Result<Child> {
        if self.credentials.uid.or(self.credentials.gid).is_some() {
            return absent("running a command as another user");
        }
        let named = std::path::absolute(self.program)?;
        let is_batch = named
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("bat") || it.eq_ignore_ascii_case("cmd"));
        let mut line = format!("\"{}\"", named.display());
        for word in &self.arguments[1..] {
            let text = word.to_string_lossy();
            if is_batch
                && !self.is_verbatim
                && text.contains(['%', '!', '"', '&', '|', '<', '>', '^', '\r', '\n'])
            {
                return Err(io::Error::other(
                    "cmd.exe would take part of an argument to a batch file for a command",
                ));
            }
            line = format!(
                "{line} {}",
                if self.is_verbatim { text.into_owned() } else { quoted(word) }
            );
        }
        let (program, line) = match is_batch {
            true => (system_path()[0].join("cmd.exe"), format!("cmd.exe /d /s /c \"{line}\"")),
            false => (named, line),
        };

        let (their_stdin, stdin) = match self.input {
            Some(input) => loaded_with(input)?,
            None => (File::open("NUL")?, None),
        };
        let (stdout, their_stdout) = pipe()?;
        let (stderr, their_stderr) =
            if self.combines_output { None } else { Some(pipe()?) }.unzip();
        let dies_with_us = if self.must_finish { 0 } else { JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE };
        let start = Start {
            program: &program,
            line: line.as_str().into(),
            environment: self.environment,
            cwd: self.cwd,
            streams: [&their_stdin, &their_stdout, their_stderr.as_ref().unwrap_or(&their_stdout)]
                .map(File::as_handle),
            // A console of its own, so that Ctrl-C lets it finish.
            flags: CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP,
            job_limits: dies_with_us | JOB_OBJECT_LIMIT_BREAKAWAY_OK,
        };
        Ok(Child {
            process: start.launch()?,
            line,
            stdin,
            stdout: Some(Pipe(stdout)),
            stderr: stderr.map(Pipe),
        })
    }
}

/// Such as `net stop poppet` or `Restart-Service poppet`.
fn stops_our_service(line: &str) -> bool {
    let line = line.to_lowercase();
    let mut words = line.split([' ', '\t', '"', '\'', ';', '&']);
    let is_us = |word: &str| {
        word.rsplit(['\\', '/'])
            .next()
            .is_some_and(|name| name.trim_end_matches(".exe") == SERVICE_NAME)
    };
    words.clone().any(is_us)
        && words.any(|word| matches!(word.trim_end_matches("-service"), "stop" | "restart"))
}

impl Child {
    pub fn try_wait(&mut self) -> io::Result<Option<Exit>> {
        let Some(code) = launch::wait_for(&self.process.handle, 0)? else { return Ok(None) };
        self.process.set_free()?;
        Ok(Some(Exit::Code(code as i32)))
    }

    /// Its job object ends it with the run, at work or not.
    pub fn set_at_work(&self, _is_at_work: bool) {}

    /// Ends the command and all that it started.
    pub fn end(self) {
        self.process.end();
        let _ = launch::wait_for(&self.process.handle, END_MILLISECONDS);
    }

    /// Whether this command seems to be what asked the agent to stop. Windows does not say who did.
    pub fn asked_for_the_stop(&self, input: &[u8]) -> bool {
        // Splitting at quotes gives the quoted paths, and at spaces too gives the others.
        let words = self.line.split('"').flat_map(|part| part.split(' ').chain([part]));
        let is_script = |word: &&str| {
            [".bat", ".cmd", ".ps1"].iter().any(|end| word.to_lowercase().ends_with(end))
        };
        let scripts = words
            .filter(is_script)
            .filter_map(|path| sys::read_optional(path.as_ref(), MIB).ok()?);
        let mut texts = scripts.chain([self.line.clone().into(), input.to_vec()]);
        texts.any(|text| String::from_utf8_lossy(&text).lines().any(stops_our_service))
    }

    /// Lets the command outlive the agent.
    pub fn release(self) {
        let _ = self.process.set_free();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_stop_of_our_own_service_is_taken_for_one() {
        let ours = [
            "net stop poppet",
            "Restart-Service -Name 'poppet'",
            r#""C:\a b\poppet.exe" service restart"#,
        ];
        let others = [
            r"msiexec /i C:\poppet\a.msi /norestart",
            r"C:\poppet\tool.exe stop",
            "net stop spooler",
        ];
        assert_eq!(
            (ours.map(super::stops_our_service), others.map(super::stops_our_service)),
            ([true; 3], [false; 3])
        );
    }
}
