//! SRV records, from Windows' resolver.

use std::ffi::CStr;
use std::io;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{DNS_ERROR_RCODE_NAME_ERROR, DNS_INFO_NO_RECORDS};
use windows_sys::Win32::NetworkManagement::Dns::{
    DNS_QUERY_TREAT_AS_FQDN, DNS_RECORDA, DNS_TYPE_SRV, DnsFree, DnsFreeRecordList, DnsQuery_UTF8,
};

pub use crate::sys::data::SrvRecord;

/// Empty if the name has none. It blocks, so it is for `wait::in_background`.
pub fn srv_records(name: &str) -> io::Result<Vec<SrvRecord>> {
    let name = std::ffi::CString::new(name)?;
    let mut list: *mut DNS_RECORDA = null_mut();
    // SAFETY: the name is NUL-terminated, and `list` is live.
    let code = unsafe {
        let (name, options) = (name.as_ptr().cast(), DNS_QUERY_TREAT_AS_FQDN);
        DnsQuery_UTF8(name, DNS_TYPE_SRV, options, null_mut(), &mut list, null_mut())
    };
    let mut records = Vec::new();
    // SAFETY: the list is null or Windows' own, and is freed once, after it has been read. A
    // record's type says which member of its union is there.
    unsafe {
        let mut next = list;
        while let Some(record) = next.as_ref() {
            if record.wType == DNS_TYPE_SRV && !record.Data.SRV.pNameTarget.is_null() {
                let data = &record.Data.SRV;
                let target = CStr::from_ptr(data.pNameTarget.cast()).to_string_lossy();
                records.push(SrvRecord {
                    priority: data.wPriority,
                    weight: data.wWeight,
                    port: data.wPort,
                    target: target.trim_end_matches('.').to_owned(),
                });
            }
            next = record.pNext;
        }
        if !list.is_null() {
            DnsFree(list.cast(), DnsFreeRecordList);
        }
    }
    if code != DNS_ERROR_RCODE_NAME_ERROR && code != DNS_INFO_NO_RECORDS as u32 {
        super::check_code(code)?;
    }
    Ok(records)
}
