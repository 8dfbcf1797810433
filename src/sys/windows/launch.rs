//! CreateProcess. A process starts inside a job, with its three standard handles and no others.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{
    HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT,
};
use windows_sys::Win32::System::JobObjects::{
    CreateJobObjectW, JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation,
    SetInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::Threading::{
    CREATE_UNICODE_ENVIRONMENT, CreateProcessW, DeleteProcThreadAttributeList,
    EXTENDED_STARTUPINFO_PRESENT, GetExitCodeProcess, InitializeProcThreadAttributeList,
    PROC_THREAD_ATTRIBUTE_HANDLE_LIST, PROC_THREAD_ATTRIBUTE_JOB_LIST, PROCESS_INFORMATION,
    STARTF_USESTDHANDLES, STARTUPINFOEXW, UpdateProcThreadAttribute, WaitForSingleObject,
};

use super::{buffer, check, wide};

/// The exit code of a process that we end: Windows's own for that.
const ENDED: u32 = 0xC000_013A;

pub struct Start<'a> {
    pub program: &'a Path,
    pub line: OsString,
    /// As `NAME=value`.
    pub environment: &'a [OsString],
    pub cwd: Option<&'a Path>,
    pub streams: [BorrowedHandle<'a>; 3],
    pub flags: u32,
    pub job_limits: u32,
}

pub struct Process {
    pub handle: OwnedHandle,
    job: OwnedHandle,
}

/// A word as the C runtime will read it back.
pub fn quoted(word: &OsStr) -> String {
    let word = word.to_string_lossy();
    if !word.is_empty() && !word.contains([' ', '\t', '\n', '"']) {
        return word.into_owned();
    }
    let (mut text, mut backslashes) = (String::from('"'), 0);
    for c in word.chars() {
        // Backslashes count double only before a quote.
        text += &"\\".repeat(if c == '"' { backslashes + 1 } else { 0 });
        text.push(c);
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
    }
    text + &"\\".repeat(backslashes) + "\""
}

fn set_limits(job: &OwnedHandle, flags: u32) -> io::Result<()> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = flags;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the job is open, and the struct is passed with its own size.
    check(unsafe {
        SetInformationJobObject(job.as_raw_handle(), class, (&raw const limits).cast(), size)
    })
    .map(drop)
}

impl Start<'_> {
    pub fn launch(&self) -> io::Result<Process> {
        // SAFETY: it takes only null pointers, and the new handle has no other owner.
        let job = unsafe { OwnedHandle::from_raw_handle(check(CreateJobObjectW(null(), null()))?) };
        set_limits(&job, self.job_limits)?;
        let (program, mut line, cwd) =
            (wide(self.program)?, wide(&self.line)?, self.cwd.map(wide).transpose()?);
        let mut variables = self.environment.to_vec();
        variables.sort_by_key(|variable| variable.to_ascii_uppercase());
        let mut environment = variables.iter().map(wide).collect::<io::Result<Vec<_>>>()?.concat();
        environment.extend([0, 0]);
        let copies = self
            .streams
            .iter()
            .map(BorrowedHandle::try_clone_to_owned)
            .collect::<io::Result<Vec<_>>>()?;
        let (handles, jobs) =
            ([0, 1, 2].map(|at| copies[at].as_raw_handle()), [job.as_raw_handle()]);

        let (mut start, mut made, mut size) =
            (STARTUPINFOEXW::default(), PROCESS_INFORMATION::default(), 0);
        let info = &mut start.StartupInfo;
        (info.cb, info.dwFlags) = (size_of::<STARTUPINFOEXW>() as u32, STARTF_USESTDHANDLES);
        [info.hStdInput, info.hStdOutput, info.hStdError] = handles;
        // SAFETY: the strings are NUL-terminated, the list has the size that it asked for, and all
        // that it points to outlives it. The two new handles have no other owner.
        unsafe {
            for handle in handles {
                check(SetHandleInformation(handle, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT))?;
            }
            InitializeProcThreadAttributeList(null_mut(), 2, 0, &mut size);
            let mut room = buffer(size as u32);
            start.lpAttributeList = room.as_mut_ptr().cast();
            check(InitializeProcThreadAttributeList(start.lpAttributeList, 2, 0, &mut size))?;
            let add = |name: u32, list: &[HANDLE]| {
                let (value, size) = (list.as_ptr().cast(), size_of_val(list));
                check(UpdateProcThreadAttribute(
                    start.lpAttributeList,
                    0,
                    name as _,
                    value,
                    size,
                    null_mut(),
                    null(),
                ))
            };
            // In the job from birth, so that our death at no moment leaves it behind.
            let created = add(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &handles)
                .and_then(|_| add(PROC_THREAD_ATTRIBUTE_JOB_LIST, &jobs))
                .and_then(|_| {
                    check(CreateProcessW(
                        program.as_ptr(),
                        line.as_mut_ptr(),
                        null(),
                        null(),
                        1,
                        self.flags | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                        environment.as_ptr().cast(),
                        cwd.as_ref().map_or(null(), Vec::as_ptr),
                        (&raw const start).cast(),
                        &mut made,
                    ))
                });
            DeleteProcThreadAttributeList(start.lpAttributeList);
            created?;
            drop(OwnedHandle::from_raw_handle(made.hThread));
            Ok(Process { handle: OwnedHandle::from_raw_handle(made.hProcess), job })
        }
    }
}

/// The exit code, if the process ends within this time.
pub fn wait_for(process: &OwnedHandle, milliseconds: u32) -> io::Result<Option<u32>> {
    let mut code = 0;
    // SAFETY: the handle is open, and `code` is a live value.
    unsafe {
        if WaitForSingleObject(process.as_raw_handle(), milliseconds) == WAIT_TIMEOUT {
            return Ok(None);
        }
        check(GetExitCodeProcess(process.as_raw_handle(), &mut code))?;
    }
    Ok(Some(code))
}

impl Process {
    /// Ends all that is in its job.
    pub fn end(&self) {
        // SAFETY: the job is open.
        unsafe { TerminateJobObject(self.job.as_raw_handle(), ENDED) };
    }

    /// Lets what is in its job outlive us.
    pub fn set_free(&self) -> io::Result<()> {
        set_limits(&self.job, 0)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_word_stays_one_word() {
        let quoted = ["a\\b", "", "a b\\", r#"say "\"hi"#].map(|word| super::quoted(word.as_ref()));
        assert_eq!(quoted, ["a\\b", r#""""#, r#""a b\\""#, r#""say \"\\\"hi""#]);
    }
}
