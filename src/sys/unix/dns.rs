//! SRV records, from libc's resolver, which hands over the answer as it came.

use std::ffi::{c_char, c_int};
use std::io::{self, Read, Write};
use std::net::{IpAddr, TcpStream};
use std::time::Duration;

pub use crate::sys::data::SrvRecord;

const INTERNET: u16 = 1;
const SRV: u16 = 33;
const HEADER: usize = 12;
const LONGEST_NAME: usize = 255;
const IS_ANSWER: u8 = 0x80;
const IS_TRUNCATED: u8 = 0x02;
const NO_SUCH_NAME: u8 = 3;
/// As many as libc uses.
const MOST_NAME_SERVERS: usize = 3;
const TCP_PATIENCE: Duration = Duration::from_secs(5);

// Before 2.34, glibc keeps it in a library of its own.
#[cfg_attr(target_env = "gnu", link(name = "resolv"))]
unsafe extern "C" {
    fn res_query(
        name: *const c_char,
        class: c_int,
        kind: c_int,
        answer: *mut u8,
        room: c_int,
    ) -> c_int;
}

/// Empty if the name has none. It blocks, so it is for `wait::in_background`.
pub fn srv_records(name: &str) -> io::Result<Vec<SrvRecord>> {
    let query = query(name)?;
    let mut answer = ask_libc(name)?;
    // musl before 1.2.4 does not turn to TCP by itself.
    if answer[2] & IS_TRUNCATED != 0 {
        answer = ask_over_tcp(&query).map_err(|cause| {
            io::Error::other(format!("the answer is too long for UDP, and TCP failed: {cause}"))
        })?;
    }
    parse(&answer)
}

/// At least a header.
fn ask_libc(name: &str) -> io::Result<Vec<u8>> {
    let name = super::c_string(name)?;
    let mut answer = vec![0; u16::MAX.into()];
    // SAFETY: the name is NUL-terminated, and the buffer is passed with its own length.
    let length = unsafe {
        let room = answer.len() as c_int;
        res_query(name.as_ptr(), INTERNET.into(), SRV.into(), answer.as_mut_ptr(), room)
    };
    if answer[2] & IS_ANSWER == 0 {
        return Err(io::Error::other("no name server answered"));
    }
    // An answer with no records counts as a failure, and only its header tells why it has none.
    answer.truncate(usize::try_from(length).unwrap_or(0).max(HEADER));
    Ok(answer)
}

fn query(name: &str) -> io::Result<Vec<u8>> {
    let [high, low] = crate::sys::random()?;
    // Recursion is wanted, and there is one question.
    let mut query = vec![high, low, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.') {
        if !(1..64).contains(&label.len()) || name.len() > LONGEST_NAME - 2 {
            return Err(io::Error::other("that is not a domain name; check srv_domain"));
        }
        query.push(label.len() as u8);
        query.extend(label.as_bytes());
    }
    query.extend([0, 0, SRV as u8, 0, INTERNET as u8]);
    Ok(query)
}

fn name_servers(resolv_conf: &str) -> Vec<IpAddr> {
    let address =
        |line: &str| line.strip_prefix("nameserver")?.split_whitespace().next()?.parse().ok();
    let mut found: Vec<IpAddr> = resolv_conf.lines().filter_map(address).collect();
    if found.is_empty() {
        found.push([127, 0, 0, 1].into());
    }
    found.truncate(MOST_NAME_SERVERS);
    found
}

fn ask_over_tcp(query: &[u8]) -> io::Result<Vec<u8>> {
    let resolv_conf = std::fs::read("/etc/resolv.conf").unwrap_or_default();
    let mut answer = Err(io::ErrorKind::NotFound.into());
    for server in name_servers(&String::from_utf8_lossy(&resolv_conf)) {
        answer = TcpStream::connect_timeout(&(server, 53).into(), TCP_PATIENCE)
            .and_then(|stream| exchange(stream, query));
        if answer.is_ok() {
            break;
        }
    }
    answer
}

fn exchange(mut stream: TcpStream, query: &[u8]) -> io::Result<Vec<u8>> {
    stream.set_read_timeout(Some(TCP_PATIENCE))?;
    stream.write_all(&[&(query.len() as u16).to_be_bytes(), query].concat())?;
    let mut length = [0; 2];
    stream.read_exact(&mut length)?;
    let mut answer = vec![0; u16::from_be_bytes(length).into()];
    stream.read_exact(&mut answer)?;
    if !answer.starts_with(&query[..2]) {
        return Err(io::Error::other("the answer is to another question"));
    }
    Ok(answer)
}

/// All of the records or an error, since a part may lack the servers that should come first.
fn parse(message: &[u8]) -> io::Result<Vec<SrvRecord>> {
    let malformed = || io::Error::other("the name server's answer is malformed");
    let header = message.get(..HEADER).ok_or_else(malformed)?;
    match header[3] & 0xf {
        _ if header[2] & IS_TRUNCATED != 0 => Err(malformed()),
        0 => Reader { message, at: 4 }.records().ok_or_else(malformed),
        NO_SUCH_NAME => Ok(Vec::new()),
        code => Err(io::Error::other(format!("the name server failed or refused (code {code})"))),
    }
}

struct Reader<'a> {
    message: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    fn records(mut self) -> Option<Vec<SrvRecord>> {
        let (questions, answers) = (self.number()?, self.number()?);
        let mut records = Vec::new();
        if answers == 0 {
            return Some(records);
        }
        self.at = HEADER;
        for _ in 0..questions {
            self.name()?;
            self.bytes(4)?;
        }
        for _ in 0..answers {
            self.name()?;
            let (kind, class, _lifetime) = (self.number()?, self.number()?, self.bytes(4)?);
            let length = usize::from(self.number()?);
            let end = self.at + length;
            // Aliases come before the records that they lead to.
            if (kind, class) == (SRV, INTERNET) {
                let (priority, weight, port) = (self.number()?, self.number()?, self.number()?);
                records.push(SrvRecord { priority, weight, port, target: self.name()? });
            } else {
                self.bytes(length)?;
            }
            if self.at != end {
                return None;
            }
        }
        Some(records)
    }

    fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.message.get(self.at..self.at + count)?;
        self.at += count;
        Some(bytes)
    }

    fn number(&mut self) -> Option<u16> {
        Some(u16::from_be_bytes(self.bytes(2)?.try_into().ok()?))
    }

    fn name(&mut self) -> Option<String> {
        let (mut name, mut resume_at) = (Vec::new(), None);
        // Pointers may go round in a circle.
        for _ in 0..LONGEST_NAME {
            match self.bytes(1)?[0] {
                0 if name.len() < LONGEST_NAME => {
                    self.at = resume_at.unwrap_or(self.at);
                    name.pop();
                    return Some(String::from_utf8_lossy(&name).into_owned());
                }
                length @ 1..64 => {
                    name.extend(self.bytes(length.into())?);
                    name.push(b'.');
                }
                high @ 0xc0.. => {
                    let low = self.bytes(1)?[0];
                    resume_at.get_or_insert(self.at);
                    self.at = u16::from_be_bytes([high & 0x3f, low]).into();
                }
                _ => return None,
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;

    /// An alias, a record whose target ends in a pointer, and one whose target is the root.
    const ANSWER: &[u8] = b"id\x81\x80\0\x01\0\x03\0\0\0\0\x02_x\x04test\0\0\x21\0\x01\
        \xc0\x0c\0\x05\0\x01\0\0\0\0\0\x04\x01y\xc0\x0f\
        \xc0\x25\0\x21\0\x01\0\0\0\0\0\x0a\0\x01\0\x02\x1f\xcc\x01a\xc0\x0f\
        \xc0\x25\0\x21\0\x01\0\0\0\0\0\x07\0\0\0\0\0\0\0";

    fn with(at: usize, byte: u8) -> Vec<u8> {
        let mut answer = ANSWER.to_vec();
        answer[at] = byte;
        answer
    }

    #[test]
    fn records_are_read_past_aliases_and_through_pointers() {
        let records = parse(ANSWER).unwrap();
        let fields: Vec<_> =
            records.iter().map(|it| (it.priority, it.weight, it.port, &*it.target)).collect();
        assert_eq!(fields, [(1, 2, 8140, "a.test"), (0, 0, 0, "")]);
    }

    #[test]
    fn no_records_is_not_a_failure_but_a_refusal_is() {
        assert!(parse(&with(3, 0x83)[..HEADER]).unwrap().is_empty());
        assert!(parse(&with(7, 0)[..HEADER]).unwrap().is_empty());
        assert!(parse(&with(3, 0x85)).is_err_and(|cause| cause.to_string().contains("code 5")));
    }

    #[test]
    fn a_damaged_answer_gives_no_records_at_all() {
        for length in 0..ANSWER.len() {
            assert!(parse(&ANSWER[..length]).is_err(), "{length}");
        }
        // Marked as truncated; a pointer to itself, to its own label, to nowhere; a wrong length.
        for (at, byte) in [(2, 0x83), (62, 61), (62, 59), (62, 0xff), (52, 9)] {
            assert!(parse(&with(at, byte)).is_err(), "{at} {byte}");
        }
    }

    #[test]
    fn fuzz_parse() {
        crate::base::chance::fuzz(&[ANSWER], |answer| drop(parse(answer)));
        for at in 0..ANSWER.len() {
            (0..=u8::MAX).for_each(|byte| drop(parse(&with(at, byte))));
        }
    }

    #[test]
    fn only_a_domain_name_is_asked_for() {
        assert_eq!(query("_x.test").unwrap()[HEADER..], ANSWER[HEADER..25]);
        for name in ["", "a..b", &"a".repeat(64), &["a"; 128].join(".")] {
            assert!(query(name).is_err(), "{name}");
        }
    }

    #[test]
    fn tcp_goes_to_the_servers_that_libc_uses() {
        let shown = |text| format!("{:?}", name_servers(text));
        let text = "#nameserver 192.0.2.9\nnameserver\t192.0.2.1 # a\r\nnameserver ::1\n";
        assert_eq!([shown(text), shown("")], ["[192.0.2.1, ::1]", "[127.0.0.1]"]);
    }

    #[test]
    fn an_answer_over_tcp_must_be_whole_and_ours() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        for (sent, is_good) in [("\0\x03id!", true), ("\0\x04id!", false), ("\0\x03no!", false)] {
            let stream = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            let (mut server, _) = listener.accept().unwrap();
            server.write_all(sent.as_bytes()).unwrap();
            server.shutdown(std::net::Shutdown::Write).unwrap();
            assert_eq!(exchange(stream, b"id?").ok(), is_good.then(|| b"id!".to_vec()));
        }
    }
}
