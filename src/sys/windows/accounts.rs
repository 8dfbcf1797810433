//! Whom this process runs as.

use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};

use windows_sys::Win32::Security::{
    AdjustTokenPrivileges, GetTokenInformation, LookupPrivilegeValueW, SE_PRIVILEGE_ENABLED,
    SE_RESTORE_NAME, TOKEN_ADJUST_PRIVILEGES, TOKEN_ELEVATION, TOKEN_INFORMATION_CLASS,
    TOKEN_PRIVILEGES, TOKEN_QUERY, TOKEN_USER, TokenElevation, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{buffer, check, security};

/// Windows has no such numbers: this process and every file have 0.
pub fn effective_uid() -> u32 {
    0
}

pub fn effective_gid() -> u32 {
    0
}

fn token(access: u32) -> io::Result<OwnedHandle> {
    let mut token = null_mut();
    // SAFETY: `token` is a live value, and the new handle has no other owner.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), access, &mut token))?;
        Ok(OwnedHandle::from_raw_handle(token))
    }
}

fn token_information(class: TOKEN_INFORMATION_CLASS, size: u32) -> io::Result<Vec<u64>> {
    let (token, mut answer) = (token(TOKEN_QUERY)?, buffer(size));
    // SAFETY: the buffer is as long as is said.
    check(unsafe {
        GetTokenInformation(token.as_raw_handle(), class, answer.as_mut_ptr().cast(), size, &mut 0)
    })?;
    Ok(answer)
}

/// Whether it has an administrator's rights in force.
pub fn is_root() -> bool {
    token_information(TokenElevation, size_of::<TOKEN_ELEVATION>() as u32)
        .is_ok_and(|answer| answer[0] != 0)
}

pub(super) fn own_sid() -> io::Result<String> {
    const ROOM: u32 = 256;
    let answer = token_information(TokenUser, ROOM)?;
    // SAFETY: the buffer holds this struct, and the SID that it points to.
    unsafe { security::spelled((*answer.as_ptr().cast::<TOKEN_USER>()).User.Sid) }
}

/// Does the work with the right to give a file to another owner, if we have it. Commands must not
/// inherit it in force.
pub(super) fn restoring<T>(work: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let token = token(TOKEN_ADJUST_PRIVILEGES)?;
    let switch = |attributes: u32| {
        let mut change = TOKEN_PRIVILEGES { PrivilegeCount: 1, ..Default::default() };
        change.Privileges[0].Attributes = attributes;
        // SAFETY: `change` is a live value, and the former state is not asked for.
        unsafe {
            LookupPrivilegeValueW(null(), SE_RESTORE_NAME, &mut change.Privileges[0].Luid);
            AdjustTokenPrivileges(token.as_raw_handle(), 0, &change, 0, null_mut(), null_mut());
        }
    };
    switch(SE_PRIVILEGE_ENABLED);
    let result = work();
    switch(0);
    result
}
