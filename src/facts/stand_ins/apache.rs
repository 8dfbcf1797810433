//! `apache_version`, from puppetlabs-apache.

use super::host::{Host, ask_with_errors, capture};

#[derive(Clone, Copy)]
pub enum Asks {
    ControlScript,
    ServerFirst,
}

pub fn version(host: &Host, asks: Asks) -> Option<String> {
    if !host.is_linux() {
        return None;
    }
    let choices: &[_] = match asks {
        Asks::ControlScript => &[("apachectl", "-v"), ("apache2ctl", "-v")],
        Asks::ServerFirst => {
            &[("httpd", "-V"), ("apache2", "-V"), ("apachectl", "-v"), ("apache2ctl", "-v")]
        }
    };
    // Only the first that is installed is asked, even if it is BusyBox's httpd.
    let (program, flag) = choices.iter().find(|(program, _)| host.has_programs(&[program]))?;
    parse(&ask_with_errors(program, &[flag])?).map(str::to_owned)
}

fn parse(said: &str) -> Option<&str> {
    capture(r"^Server version: Apache/(\d+(?:\.\d+){1,2})", said)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_may_follow_complaints() {
        let said = "apache2: Syntax error on line 80 of /etc/apache2/apache2.conf: \
                    DefaultRuntimeDir must be a valid directory\n\
                    Server version: Apache/2.4.62 (Debian)\nServer built:   2024-10-04T15:21:08";
        assert_eq!(parse(said), Some("2.4.62"));
        assert_eq!(parse("httpd: unrecognized option: V\nBusyBox v1.36.1"), None);
    }
}
