//! A Puppet server and CA inside the test process, over real TLS.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
    PublicKeyData, date_time_ymd,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateSigningRequestDer, PrivatePkcs8KeyDer};

use crate::support::*;

/// The years between which a certificate or a CRL is valid.
pub type Years = (i32, i32);
pub const CURRENT: Years = (2020, 2090);
pub const PAST: Years = (2001, 2002);
pub const FUTURE: Years = (2080, 2090);
pub const INTERMEDIATE: u64 = 2;
pub const SERVER: u64 = 3;
pub const NODE: u64 = 4;

/// A root and an intermediate, as `puppetserver ca setup` makes.
pub struct Ca {
    root: CertifiedIssuer<'static, KeyPair>,
    intermediate: CertifiedIssuer<'static, KeyPair>,
}

fn parameters(
    name: &str,
    alt_names: &[&str],
    serial: u64,
    (from, until): Years,
) -> CertificateParams {
    let mut parameters =
        CertificateParams::new(alt_names.iter().map(ToString::to_string).collect::<Vec<_>>())
            .unwrap();
    parameters.distinguished_name.push(DnType::CommonName, name);
    (parameters.not_before, parameters.not_after) =
        (date_time_ymd(from, 1, 1), date_time_ymd(until, 1, 1));
    parameters.serial_number = Some(serial.into());
    parameters
}

impl Ca {
    pub fn new() -> Arc<Self> {
        let authority = |name: &str, serial: u64| {
            let mut parameters = parameters(name, &[], serial, CURRENT);
            parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
            parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
            parameters
        };
        let root = CertifiedIssuer::self_signed(authority("Root", 1), KeyPair::generate().unwrap())
            .unwrap();
        let intermediate = CertifiedIssuer::signed_by(
            authority("CA", INTERMEDIATE),
            KeyPair::generate().unwrap(),
            &root,
        )
        .unwrap();
        Arc::new(Self { root, intermediate })
    }

    pub fn bundle(&self) -> String {
        self.intermediate.pem() + &self.root.pem()
    }

    pub fn crls(&self, revoked: &[u64], (from, until): Years) -> String {
        let entry = |serial: &u64| rcgen::RevokedCertParams {
            serial_number: (*serial).into(),
            revocation_time: date_time_ymd(from, 1, 1),
            reason_code: None,
            invalidity_date: None,
        };
        let list = rcgen::CertificateRevocationListParams {
            this_update: date_time_ymd(from, 1, 1),
            next_update: date_time_ymd(until, 1, 1),
            crl_number: 1.into(),
            issuing_distribution_point: None,
            revoked_certs: revoked.iter().map(entry).collect(),
            key_identifier_method: rcgen::KeyIdMethod::Sha256,
        };
        [&self.intermediate, &self.root]
            .map(|issuer| list.signed_by(issuer).unwrap().pem().unwrap())
            .concat()
    }

    pub fn issue(
        &self,
        name: &str,
        alt_names: &[&str],
        serial: u64,
        years: Years,
        key: &impl PublicKeyData,
    ) -> rcgen::Certificate {
        parameters(name, alt_names, serial, years).signed_by(key, &self.intermediate).unwrap()
    }

    /// Fills a scratch folder's ssldir as if it had enrolled, and returns its key.
    pub fn enrol(&self, scratch: &Scratch, name: &str, serial: u64, years: Years) -> KeyPair {
        let key = KeyPair::generate().unwrap();
        scratch.write("ssldir/certs/ca.pem", self.bundle());
        scratch.write("ssldir/crl.pem", self.crls(&[], CURRENT));
        scratch.write("ssldir/private_keys/node.test.pem", key.serialize_pem());
        scratch.write(
            "ssldir/certs/node.test.pem",
            self.issue(name, &[name, "localhost"], serial, years, &key).pem(),
        );
        key
    }
}

/// The P-256 point in a certificate request.
struct RequestedKey(Vec<u8>);

impl PublicKeyData for RequestedKey {
    fn der_bytes(&self) -> &[u8] {
        &self.0
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &rcgen::PKCS_ECDSA_P256_SHA256
    }
}

#[derive(Clone)]
pub struct Asked {
    /// Such as `GET /puppet-ca/v1/certificate/ca`, with any query.
    pub line: String,
    /// Whole lines, in lower case.
    pub headers: Vec<String>,
    pub body: Vec<u8>,
}

/// A status, with any more header lines after it, and a body.
pub type Answer = (&'static str, Vec<u8>);
/// In place of a status: the request is read, and gets no answer.
pub const HANG_UP: &str = "";
type Override = Box<dyn FnMut(&Asked) -> Option<Answer> + Send>;

#[derive(Default)]
pub struct State {
    pub resources: Vec<Value>,
    pub environment: Option<&'static str>,
    pub crls: String,
    pub holds_requests: bool,
    pub overrides: Vec<Override>,
    pub asked: Vec<Asked>,
    pub connections: usize,
    requested_key: Option<RequestedKey>,
}

pub struct Server {
    pub ca: Arc<Ca>,
    pub port: String,
    state: Arc<Mutex<State>>,
}

impl Server {
    /// A server with these resources, and a node that is enrolled with it.
    pub fn with_node(resources: &[Value]) -> (Self, Scratch) {
        let (server, scratch) = (Self::start(&Ca::new()), Scratch::new());
        server.ca.enrol(&scratch, "node.test", NODE, CURRENT);
        server.state().resources = resources.to_vec();
        (server, scratch)
    }

    pub fn start(ca: &Arc<Ca>) -> Self {
        Self::start_as(ca, &["localhost", "puppet.test"], CURRENT)
    }

    pub fn start_as(ca: &Arc<Ca>, names: &[&str], years: Years) -> Self {
        let key = KeyPair::generate().unwrap();
        let chain = vec![ca.issue("localhost", names, SERVER, years, &key).der().clone()];
        #[expect(deprecated, reason = "it picks ring, which is the only provider here")]
        let tls = rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into());
        let (tls, listener) = (Arc::new(tls.unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
        let state = Arc::new(Mutex::new(State { crls: ca.crls(&[], CURRENT), ..State::default() }));
        let server = Self {
            ca: ca.clone(),
            port: listener.local_addr().unwrap().port().to_string(),
            state: state.clone(),
        };
        let ca = ca.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (tls, state, ca) = (
                    rustls::ServerConnection::new(tls.clone()).unwrap(),
                    state.clone(),
                    ca.clone(),
                );
                state.lock().unwrap().connections += 1;
                std::thread::spawn(move || {
                    converse(rustls::StreamOwned::new(tls, socket), |asked| {
                        state.lock().unwrap().answer(&ca, asked)
                    })
                });
            }
        });
        server
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Gives this answer to each request whose line holds `part`.
    pub fn on(&self, part: &'static str, status: &'static str, body: impl Into<Vec<u8>>) {
        let body = body.into();
        self.state().overrides.insert(
            0,
            Box::new(move |asked| asked.line.contains(part).then(|| (status, body.clone()))),
        );
    }

    pub fn requests(&self, part: &str) -> Vec<Asked> {
        self.state().asked.iter().filter(|asked| asked.line.contains(part)).cloned().collect()
    }

    pub fn reports(&self) -> Vec<Value> {
        self.requests("/report/")
            .iter()
            .map(|asked| serde_json::from_slice(&asked.body).unwrap())
            .collect()
    }

    pub fn command(&self, scratch: &Scratch, words: &[&str]) -> std::process::Command {
        // A loaded machine may need longer for a probe than the default allows.
        let settings = "server = localhost\nserver_list_timeout = 2m\n";
        scratch.write("confdir/puppet.conf", format!("{settings}serverport = {}\n", self.port));
        scratch.command(words)
    }

    pub fn run(&self, scratch: &Scratch, words: &[&str]) -> Ran {
        self.command(scratch, words).output().unwrap().into()
    }

    /// `agent --test`.
    pub fn test(&self, scratch: &Scratch, flags: &[&str]) -> Ran {
        self.run(scratch, &[&["agent", "--test"], flags].concat())
    }
}

/// Answers HTTP requests until the caller hangs up.
pub fn converse(stream: impl Read + Write, mut answer: impl FnMut(Asked) -> Answer) -> Option<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<String> = stream
            .by_ref()
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let length = head
            .iter()
            .find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.unwrap_or(0)];
        stream.read_exact(&mut body).ok()?;
        let line = head.first()?.trim_end_matches(" HTTP/1.1").to_owned();
        let headers = head[1..].iter().map(|header| header.to_lowercase()).collect();
        let (status, body) = answer(Asked { line, headers, body });
        if status == HANG_UP {
            return None;
        }
        let sent = if head[0].starts_with("HEAD") { &[][..] } else { &body };
        stream
            .get_mut()
            .write_all(
                &[
                    format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\n\r\n", body.len())
                        .as_bytes(),
                    sent,
                ]
                .concat(),
            )
            .ok()?;
    }
}

/// Serves each connection on loopback in a thread of its own. Returns the port.
pub fn listen(serve: impl Fn(TcpStream) + Send + Sync + 'static) -> String {
    let (listener, serve) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(serve));
    let port = listener.local_addr().unwrap().port().to_string();
    std::thread::spawn(move || {
        listener
            .incoming()
            .flatten()
            .map(|socket| (socket, serve.clone()))
            .for_each(|(socket, serve)| drop(std::thread::spawn(move || serve(socket))))
    });
    port
}

impl State {
    fn answer(&mut self, ca: &Ca, asked: Asked) -> Answer {
        self.asked.push(asked.clone());
        if let Some(answer) = self.overrides.iter_mut().find_map(|rule| rule(&asked)) {
            return answer;
        }
        let has = |part: &str| asked.line.contains(part);
        let signed = self.requested_key.as_ref().filter(|_| !self.holds_requests);
        let body = if has("/status/") || has("/report/") || has("/facts/") {
            "running".to_owned()
        } else if has("/certificate/ca") {
            ca.bundle()
        } else if has("/certificate_revocation_list/") {
            self.crls.clone()
        } else if has("PUT /puppet-ca/v1/certificate_request/") {
            let der = CertificateSigningRequestDer::from_pem_slice(&asked.body).unwrap();
            let point =
                der.windows(4).position(|bytes| bytes == [0x03, 0x42, 0x00, 0x04]).unwrap() + 3;
            self.requested_key = Some(RequestedKey(der[point..point + 65].to_vec()));
            String::new()
        } else if let (true, Some(key)) = (has("/certificate/node.test"), signed) {
            ca.issue("node.test", &["node.test"], NODE, CURRENT, key).pem()
        } else if has("/file_metadatas/plugin") {
            json!([{"relative_path": ".", "type": "directory"}]).to_string()
        } else if has("/catalog/") {
            let environment = self.environment.or(asked.line.rsplit('=').next());
            let catalog = json!({
                "environment": environment, "version": 1, "classes": ["main"],
                "resources": self.resources,
            });
            catalog.to_string()
        } else {
            return ("404 Not Found", Vec::new());
        };
        ("200 OK", body.into())
    }
}
