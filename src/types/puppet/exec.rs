//! `exec`: its table, and how Linux starts a command. All the rest is in `shared::exec`.

use crate::base::error::Result;
use crate::process::Command;
use crate::resource::{Attribute, Declaration, Resource, Type};
use crate::types::shared::exec::{self, Line, Provider};

pub static TYPE: Type = Type {
    doc: "Runs a command, unless creates, onlyif, unless or refreshonly holds it back. A refresh \
          runs it again, with the same guards. The guards run under noop too. It comes after the \
          files that are its cwd and its programs, and after its user.",
    attributes: &[
        Attribute::parameter(
            "command",
            "A command line, or an array of a program and its arguments; by default, the title.",
        ),
        Attribute::property("returns", "The exit codes that mean success. Default: 0."),
        Attribute::parameter(
            "path",
            "Where programs are looked for. Without it they must be given with their full paths.",
        ),
        Attribute::parameter("cwd", "The directory to run in."),
        Attribute::parameter(
            "environment",
            "Variables, each as NAME=value. HOME, USER and LOGNAME are not set otherwise.",
        ),
        Attribute::parameter("user", "The user to run as, with that user's groups."),
        Attribute::parameter("group", "The group to run as."),
        Attribute::parameter("umask", "The umask, in octal."),
        Attribute::parameter(
            "timeout",
            "Seconds for each try and each guard; 0 for no limit. Default: 300.",
        ),
        Attribute::parameter("tries", "How many times to try. Default: 1."),
        Attribute::parameter("try_sleep", "Seconds between tries. Default: 0."),
        Attribute::parameter("logoutput", "true, false or on_failure (the default)."),
        Attribute::parameter("creates", "It does not run if any of these paths exists."),
        Attribute::parameter("onlyif", "It runs only if all of these commands succeed."),
        Attribute::parameter("unless", "It runs only if all of these commands fail."),
        Attribute::parameter("refreshonly", "Whether it runs only when refreshed."),
        Attribute::parameter("refresh", "Another command for a refresh."),
    ],
    providers: &[
        (POSIX.name, "The default. A line gets a shell only if it has shell syntax."),
        (SHELL.name, "Always runs /bin/sh -c."),
    ],
    differences: &[
        "A timeout ends the command and all that it started, with KILL if TERM is ignored. Ruby \
         sends TERM to one process.",
        "A guard that times out or is ended by a signal fails the resource. Ruby reports the \
         resource as in sync.",
        "A refresh command that exits with a code outside returns fails the refresh. Ruby ignores \
         its exit code.",
        "A Sensitive command or guard reaches its shell in a variable, where other users cannot \
         read it. Ruby gives it as an argument. Each program's own arguments can be read in both.",
        "Output past 16 MiB is dropped, with a warning.",
    ],
    refreshable: true,
    observes_by_running: true,
    identity: |_| None,
    ..Type::new("exec", parse)
};

const POSIX: Provider =
    Provider { name: "posix", command: |line| Ok(line.direct()), has_shell: false };
const SHELL: Provider = Provider { name: "shell", command: in_shell, has_shell: true };

fn in_shell(line: &Line) -> Result<Command> {
    Ok(match line {
        Line::Text(text) => Command::shell(text),
        Line::Words(words) => Command::new("/bin/sh").arg("-c").args(words),
    })
}

fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let is_shell = declaration.text("provider")?.as_deref() == Some(SHELL.name);
    exec::parse(declaration, if is_shell { &SHELL } else { &POSIX })
}
