//! The versions of OpenSSH, from saz-ssh. Its releases disagree most on what the major one is.

use super::host::{Host, ask_with_errors, capture};
use crate::facts::Facts;

#[derive(Clone, Copy)]
pub enum Client {
    /// Asks the server's program, and is then like [`Server::Unconfined`].
    FromServer,
    /// Like [`Server::FullOnly`].
    FullUpToSpace,
    /// The other two facts are confined to a full version of `true`, so they are never given.
    FullUpToComma,
}

#[derive(Clone, Copy)]
pub enum Server {
    /// On any kernel. The major version of 9.2p1 is 9.2.
    Unconfined,
    /// The other two facts are confined to a full version of `true`, so they are never given.
    FullOnly,
    /// The major version of 9.2p1 is 9, and 9.2 has none.
    MajorIfPortable,
    /// The major version of both is 9.
    MajorAlways,
}

const CLIENT: [&str; 3] =
    ["ssh_client_version_full", "ssh_client_version_major", "ssh_client_version_release"];
const SERVER: [&str; 3] =
    ["ssh_server_version_full", "ssh_server_version_major", "ssh_server_version_release"];

pub fn client(host: &Host, release: Client) -> Facts {
    match release {
        Client::FromServer => facts(host, "sshd", CLIENT, Server::Unconfined),
        Client::FullUpToSpace => facts(host, "ssh", CLIENT, Server::FullOnly),
        Client::FullUpToComma => {
            let mut facts = facts(host, "ssh", CLIENT, Server::MajorAlways);
            facts.truncate(1);
            facts
        }
    }
}

pub fn server(host: &Host, release: Server) -> Facts {
    facts(host, "sshd", SERVER, release)
}

fn facts(host: &Host, program: &str, names: [&'static str; 3], release: Server) -> Facts {
    if !host.is_linux() && !matches!(release, Server::Unconfined) {
        return Vec::new();
    }
    let said = ask_with_errors(program, &["-V"]).unwrap_or_default();
    names.into_iter().zip(parse(&said, release).map(Into::into)).collect()
}

/// The full version, the major one and the release.
fn parse(said: &str, release: Server) -> [Option<String>; 3] {
    // An sshd that has no -V names its version in its complaint.
    let Some(banner) = said.lines().find_map(|line| line.strip_prefix("OpenSSH_")) else {
        return [None, None, None];
    };
    let ends: &[char] = match release {
        Server::Unconfined | Server::FullOnly => &[' '],
        Server::MajorIfPortable | Server::MajorAlways => &[' ', ','],
    };
    let full = banner.trim_end().split(ends).next().unwrap_or_default();
    // A version of another shape, such as that of Windows, is passed on whole.
    let start = |pattern| Some(capture(pattern, full).unwrap_or(full).to_owned());
    let major = match release {
        Server::FullOnly => return [Some(full.to_owned()), None, None],
        Server::Unconfined => start(r"\A(\d+\.\d+)"),
        Server::MajorIfPortable => major_if_portable(full),
        Server::MajorAlways => start(r"\A(\d+)\."),
    };
    [Some(full.to_owned()), major, start(r"\A(\d+(?:\.\d+){1,2})")]
}

/// What a vendor has put after the patch level stays.
fn major_if_portable(full: &str) -> Option<String> {
    let portable = capture(r"\A(\d+(?:\.\d+){1,2}p\d+)", full)?;
    Some([portable.split('.').next()?, full.strip_prefix(portable)?].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(said: &str, release: Server) -> String {
        parse(said, release).map(|it| it.unwrap_or("-".into())).join(" ")
    }

    #[test]
    fn each_release_has_its_own_major_version() {
        let said = "OpenSSH_9.2p1 Debian-2+deb12u10, OpenSSL 3.0.17 1 Jul 2025";
        assert_eq!(shown(said, Server::Unconfined), "9.2p1 9.2 9.2");
        assert_eq!(shown(said, Server::FullOnly), "9.2p1 - -");
        assert_eq!(shown(said, Server::MajorIfPortable), "9.2p1 9 9.2");
        assert_eq!(shown(said, Server::MajorAlways), "9.2p1 9 9.2");
    }

    #[test]
    fn older_releases_keep_a_comma() {
        let said = "unknown option -- V\r\nOpenSSH_6.6.1p1, OpenSSL 1.0.1e-fips 11 Feb 2013\n\
                    usage: sshd [-46DdeiqTt] [-b bits] [-C connection_spec]";
        assert_eq!(shown(said, Server::Unconfined), "6.6.1p1, 6.6 6.6.1");
        assert_eq!(shown(said, Server::MajorIfPortable), "6.6.1p1 6 6.6.1");
    }

    #[test]
    fn a_version_may_lack_a_patch_level_or_have_a_suffix() {
        let plain = "OpenSSH_9.2, OpenSSL 3.0.17 1 Jul 2025";
        assert_eq!(shown(plain, Server::MajorIfPortable), "9.2 - 9.2");
        assert_eq!(shown(plain, Server::MajorAlways), "9.2 9 9.2");
        let patched = "OpenSSH_7.5p1-hpn14v12, OpenSSL 1.0.2n  7 Dec 2017";
        assert_eq!(shown(patched, Server::MajorIfPortable), "7.5p1-hpn14v12 7-hpn14v12 7.5");
    }

    #[test]
    fn another_ssh_has_no_version() {
        assert_eq!(shown("Dropbear v2022.83", Server::MajorAlways), "- - -");
    }
}
