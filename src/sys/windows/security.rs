//! Security descriptors: reading a file's, and giving it another.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_FILE_OBJECT, SetSecurityInfo,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACL, DACL_SECURITY_INFORMATION, GROUP_SECURITY_INFORMATION, GetAce,
    GetSecurityDescriptorControl, GetSecurityDescriptorDacl, GetSecurityDescriptorGroup,
    GetSecurityDescriptorOwner, INHERIT_ONLY_ACE, OWNER_SECURITY_INFORMATION,
    PROTECTED_DACL_SECURITY_INFORMATION, PSECURITY_DESCRIPTOR, PSID, SE_DACL_PROTECTED,
    SECURITY_ATTRIBUTES, SetKernelObjectSecurity, UNPROTECTED_DACL_SECURITY_INFORMATION,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
    FILE_WRITE_ATTRIBUTES, READ_CONTROL, WRITE_DAC,
};

use super::access_list::{ADMINISTRATORS, Grant, Rights, SYSTEM};
use super::{accounts, check, check_code, from_wide, wide};

const TRUSTED_INSTALLER: &str = "S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";
const ALLOWING_ENTRY: u8 = 0;

pub struct Descriptor(PSECURITY_DESCRIPTOR);

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the system allocated it for us to free in this way.
        unsafe { LocalFree(self.0) };
    }
}

/// # Safety
/// `sid` is null or valid.
pub unsafe fn spelled(sid: PSID) -> io::Result<String> {
    if sid.is_null() {
        return Ok(String::new());
    }
    let mut text = null_mut();
    // SAFETY: the caller's promise; the text is read on success only, and freed once.
    unsafe {
        check(ConvertSidToStringSidW(sid, &mut text))?;
        let spelled = from_wide(text);
        LocalFree(text.cast());
        Ok(spelled)
    }
}

/// Opens a file, a directory or a link for what is known about it, which no other opener can refuse
/// us.
pub fn open_bare(path: &Path, more_access: u32, follow: bool) -> io::Result<File> {
    let flags = FILE_FLAG_BACKUP_SEMANTICS | if follow { 0 } else { FILE_FLAG_OPEN_REPARSE_POINT };
    File::options()
        .access_mode(READ_CONTROL | FILE_READ_ATTRIBUTES | more_access)
        .custom_flags(flags)
        .open(path)
}

pub fn open_to_protect(path: &Path) -> io::Result<File> {
    open_bare(path, WRITE_DAC | FILE_WRITE_ATTRIBUTES, false)
}

/// An error if we are an administrator, and an ordinary user owns this.
pub fn refuse_foreign(path: &Path) -> io::Result<()> {
    if !accounts::is_root() {
        return Ok(());
    }
    let owner = Descriptor::of(&open_bare(path, 0, false)?)?.rights()?.owner;
    if [SYSTEM, ADMINISTRATORS, TRUSTED_INSTALLER, &accounts::own_sid()?].contains(&owner.as_str())
    {
        return Ok(());
    }
    let path = path.display();
    let words = format!(
        "{path} belongs to {owner}, who may have put it there; if you trust it, run: icacls \
         \"{path}\" /setowner Administrators /t /l"
    );
    Err(io::Error::new(io::ErrorKind::PermissionDenied, words))
}

impl Descriptor {
    pub fn of(file: &File) -> io::Result<Self> {
        let wanted =
            OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        let (handle, mut raw) = (file.as_raw_handle(), null_mut());
        // SAFETY: the handle is open, and only the whole descriptor is asked for.
        check_code(unsafe {
            GetSecurityInfo(
                handle,
                SE_FILE_OBJECT,
                wanted,
                null_mut(),
                null_mut(),
                null_mut(),
                null_mut(),
                &mut raw,
            )
        })?;
        Ok(Self(raw))
    }

    /// From SDDL.
    pub fn parse(text: &str) -> io::Result<Self> {
        let (text, mut raw) = (wide(text)?, null_mut());
        // SAFETY: the text is NUL-terminated, and `raw` is a live value.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &mut raw,
                null_mut(),
            )
        })?;
        Ok(Self(raw))
    }

    /// For making something with this descriptor, which must outlive the result.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0, bInheritHandle: 0 }
    }

    /// The owner, the group and the access list. Each may be null, and points into the descriptor.
    fn parts(&self) -> (PSID, PSID, *mut ACL) {
        let (mut owner, mut group, mut list) = (null_mut(), null_mut(), null_mut());
        // SAFETY: the descriptor is valid, and each answer goes to a live value.
        unsafe {
            GetSecurityDescriptorOwner(self.0, &mut owner, &mut 0);
            GetSecurityDescriptorGroup(self.0, &mut group, &mut 0);
            GetSecurityDescriptorDacl(self.0, &mut 0, &mut list, &mut 0);
        }
        (owner, group, list)
    }

    fn list_bytes(&self) -> Option<&[u8]> {
        let list = self.parts().2;
        // SAFETY: it is null or points into the descriptor, and is as long as its header says.
        unsafe {
            list.as_ref()
                .map(|header| std::slice::from_raw_parts(list.cast(), header.AclSize.into()))
        }
    }

    pub fn rights(&self) -> io::Result<Rights> {
        let (owner, group, list) = self.parts();
        // SAFETY: all three are null or point into the descriptor, and an entry is read as its
        // header says.
        unsafe {
            let mut grants = (!list.is_null()).then(Vec::new);
            for at in 0..list.as_ref().map_or(0, |list| list.AceCount) {
                let mut entry = null_mut();
                check(GetAce(list, at.into(), &mut entry))?;
                let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
                let header = (*entry).Header;
                if header.AceType == ALLOWING_ENTRY
                    && u32::from(header.AceFlags) & INHERIT_ONLY_ACE == 0
                {
                    let grant = Grant {
                        to: spelled((&raw mut (*entry).SidStart).cast())?,
                        mask: (*entry).Mask,
                    };
                    grants.get_or_insert_default().push(grant);
                }
            }
            Ok(Rights { owner: spelled(owner)?, group: spelled(group)?, grants })
        }
    }

    fn give(&self, file: &File, what: u32) -> io::Result<()> {
        let (owner, group, list) = self.parts();
        // SAFETY: the handle is open, and the parts point into the descriptor.
        check_code(unsafe {
            SetSecurityInfo(
                file.as_raw_handle(),
                SE_FILE_OBJECT,
                what,
                owner,
                group,
                list,
                null_mut(),
            )
        })
    }

    /// Gives a file this access list, and nothing from its directory.
    pub fn protect(&self, file: &File) -> io::Result<()> {
        let what = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
        // Only this call passes the change on to what inherits from a directory.
        if file.metadata()?.is_dir() {
            self.give(file, what)?;
        }
        // SAFETY: the handle is open, and the descriptor is valid.
        check(unsafe { SetKernelObjectSecurity(file.as_raw_handle(), what, self.0) }).map(drop)
    }

    /// Gives a file all of this descriptor.
    pub fn copy_to(&self, file: &File) -> io::Result<()> {
        let present = Self::of(file)?;
        let (ours, theirs) = (self.rights()?, present.rights()?);
        if (ours.owner, ours.group) != (theirs.owner, theirs.group) {
            accounts::restoring(|| {
                self.give(file, OWNER_SECURITY_INFORMATION | GROUP_SECURITY_INFORMATION)
            })?;
        }
        let mut control = 0;
        // SAFETY: the descriptor is valid, and both answers go to live values.
        check(unsafe { GetSecurityDescriptorControl(self.0, &mut control, &mut 0) })?;
        if control & SE_DACL_PROTECTED != 0 {
            return self.protect(file);
        }
        if self.list_bytes() == present.list_bytes() {
            return Ok(());
        }
        self.give(file, DACL_SECURITY_INFORMATION | UNPROTECTED_DACL_SECURITY_INFORMATION)
    }
}
