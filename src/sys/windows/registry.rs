//! The registry.

use std::io;
use std::ptr::{null, null_mut};

use windows_sys::Win32::Foundation::{ERROR_FILE_NOT_FOUND, ERROR_MORE_DATA, ERROR_NO_MORE_ITEMS};
use windows_sys::Win32::Storage::FileSystem::DELETE;
use windows_sys::Win32::System::Registry::{
    self as reg, HKEY, KEY_QUERY_VALUE, KEY_READ, KEY_SET_VALUE,
};

use super::{check_code, has_code, wide};
pub use crate::sys::data::{Data, Hive, Key};

const LONGEST_NAME: u32 = 16_384;

struct Open(HKEY);

impl Drop for Open {
    fn drop(&mut self) {
        // SAFETY: it is open, and closed once.
        unsafe { reg::RegCloseKey(self.0) };
    }
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if has_code(&error, ERROR_FILE_NOT_FOUND) => Ok(None),
        result => result.map(Some),
    }
}

fn decode(kind: u32, bytes: Vec<u8>) -> Data {
    let text = String::from_utf16_lossy(
        &bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect::<Vec<_>>(),
    );
    let mut strings = text.split('\0').map(str::to_owned);
    match kind {
        reg::REG_SZ => Data::String(strings.next().unwrap_or_default()),
        reg::REG_EXPAND_SZ => Data::Expand(strings.next().unwrap_or_default()),
        reg::REG_MULTI_SZ => Data::Array(
            text.trim_end_matches('\0').split_terminator('\0').map(str::to_owned).collect(),
        ),
        reg::REG_DWORD => {
            bytes.try_into().map_or(Data::Other, |bytes| Data::Dword(u32::from_le_bytes(bytes)))
        }
        reg::REG_QWORD => {
            bytes.try_into().map_or(Data::Other, |bytes| Data::Qword(u64::from_le_bytes(bytes)))
        }
        reg::REG_BINARY => Data::Binary(bytes),
        _ => Data::Other,
    }
}

fn encode(data: &Data) -> io::Result<(u32, Vec<u8>)> {
    let bytes = |text: &String| {
        wide(text).map(|units| units.into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
    };
    Ok(match data {
        Data::String(text) => (reg::REG_SZ, bytes(text)?),
        Data::Expand(text) => (reg::REG_EXPAND_SZ, bytes(text)?),
        Data::Array(texts) => (
            reg::REG_MULTI_SZ,
            texts
                .iter()
                .chain([&String::new()])
                .map(bytes)
                .collect::<io::Result<Vec<_>>>()?
                .concat(),
        ),
        Data::Dword(number) => (reg::REG_DWORD, number.to_le_bytes().into()),
        Data::Qword(number) => (reg::REG_QWORD, number.to_le_bytes().into()),
        Data::Binary(bytes) => (reg::REG_BINARY, bytes.clone()),
        Data::Other => (reg::REG_NONE, Vec::new()),
    })
}

impl Key {
    fn root(&self) -> HKEY {
        match self.hive {
            Hive::LocalMachine => reg::HKEY_LOCAL_MACHINE,
            Hive::ClassesRoot => reg::HKEY_CLASSES_ROOT,
            Hive::Users => reg::HKEY_USERS,
        }
    }

    fn view(&self) -> u32 {
        if self.is_32_bit { reg::KEY_WOW64_32KEY } else { reg::KEY_WOW64_64KEY }
    }

    fn open(&self, access: u32) -> io::Result<Open> {
        let (path, mut key) = (wide(&self.path)?, null_mut());
        // SAFETY: the path is NUL-terminated, and `key` is a live value.
        check_code(unsafe {
            reg::RegOpenKeyExW(self.root(), path.as_ptr(), 0, access | self.view(), &mut key)
        })?;
        Ok(Open(key))
    }

    pub fn exists(&self) -> io::Result<bool> {
        Ok(if_found(self.open(KEY_QUERY_VALUE))?.is_some())
    }

    /// With any missing keys above it.
    pub fn create(&self) -> io::Result<()> {
        let (path, access, mut key) = (wide(&self.path)?, KEY_READ | self.view(), null_mut());
        // SAFETY: the path is NUL-terminated, and `key` is a live value.
        check_code(unsafe {
            reg::RegCreateKeyExW(
                self.root(),
                path.as_ptr(),
                0,
                null(),
                0,
                access,
                null(),
                &mut key,
                null_mut(),
            )
        })?;
        drop(Open(key));
        Ok(())
    }

    /// It fails if there are keys below it.
    pub fn remove(&self) -> io::Result<()> {
        let (key, path, mut below) = (self.open(KEY_READ | DELETE)?, wide(&self.path)?, 0);
        let none = null_mut();
        // SAFETY: the key is open, and only one count is asked for.
        check_code(unsafe {
            reg::RegQueryInfoKeyW(
                key.0,
                null_mut(),
                none,
                none,
                &mut below,
                none,
                none,
                none,
                none,
                none,
                none,
                null_mut(),
            )
        })?;
        if below > 0 {
            return Err(io::Error::other("it has keys below it; remove those first"));
        }
        // SAFETY: the path is NUL-terminated.
        check_code(unsafe { reg::RegDeleteKeyExW(self.root(), path.as_ptr(), self.view(), 0) })
    }

    /// A key that does not exist has none.
    pub fn value_names(&self) -> io::Result<Vec<String>> {
        let Some(key) = if_found(self.open(KEY_QUERY_VALUE))? else { return Ok(Vec::new()) };
        let (mut names, mut name) = (Vec::new(), vec![0; LONGEST_NAME as usize]);
        loop {
            let (at, mut length) = (names.len() as u32, LONGEST_NAME);
            // SAFETY: the key is open, the buffer is as long as is said, and only the name is asked
            // for.
            match unsafe {
                reg::RegEnumValueW(
                    key.0,
                    at,
                    name.as_mut_ptr(),
                    &mut length,
                    null(),
                    null_mut(),
                    null_mut(),
                    null_mut(),
                )
            } {
                ERROR_NO_MORE_ITEMS => return Ok(names),
                code => check_code(code)?,
            }
            names.push(String::from_utf16_lossy(&name[..length as usize]));
        }
    }

    /// The name of the default value is empty.
    pub fn get(&self, name: &str) -> io::Result<Option<Data>> {
        if_found(self.open(KEY_QUERY_VALUE).and_then(|key| {
            let (name, mut kind, mut size) = (wide(name)?, 0, 256);
            loop {
                let mut bytes = vec![0; size as usize];
                // SAFETY: the key is open, the name is NUL-terminated, and the buffer is as long as
                // is said.
                match unsafe {
                    reg::RegQueryValueExW(
                        key.0,
                        name.as_ptr(),
                        null(),
                        &mut kind,
                        bytes.as_mut_ptr(),
                        &mut size,
                    )
                } {
                    ERROR_MORE_DATA => continue,
                    code => check_code(code)?,
                }
                bytes.truncate(size as usize);
                return Ok(decode(kind, bytes));
            }
        }))
    }

    pub fn set(&self, name: &str, data: &Data) -> io::Result<()> {
        let key = if_found(self.open(KEY_SET_VALUE))?
            .ok_or_else(|| io::Error::other("its key does not exist"))?;
        let (name, (kind, bytes)) = (wide(name)?, encode(data)?);
        let start = if bytes.is_empty() { null() } else { bytes.as_ptr() };
        // SAFETY: the key is open, the name is NUL-terminated, and the data is as long as is said.
        check_code(unsafe {
            reg::RegSetValueExW(key.0, name.as_ptr(), 0, kind, start, bytes.len() as u32)
        })
    }

    pub fn unset(&self, name: &str) -> io::Result<()> {
        let (key, name) = (self.open(KEY_SET_VALUE)?, wide(name)?);
        // SAFETY: the key is open, and the name is NUL-terminated.
        check_code(unsafe { reg::RegDeleteValueW(key.0, name.as_ptr()) })
    }
}
