//! How Windows starts the command of an `exec`. All the rest is in `shared::exec`.

use crate::base::error::{Result, fail};
use crate::process::Command;
use crate::resource::{Declaration, Resource};
use crate::types::shared::exec::{self, Line, Provider};
use crate::types::shared::parameters::refuse_attributes;

pub const PROVIDERS: &[(&str, &str)] = &[
    (WINDOWS.name, "The default. It starts the program with no shell."),
    (
        POWERSHELL.name,
        "Runs a script in Windows PowerShell, whose exit code is that of the last program in it.",
    ),
];

const WINDOWS: Provider =
    Provider { name: "windows", command: |line| Ok(line.direct()), has_shell: false };
const POWERSHELL: Provider =
    Provider { name: "powershell", command: in_powershell, has_shell: true };

/// The script comes on standard input, where it needs no quoting and other users cannot see it.
const POWERSHELL_RUNNER: &str = "try { [Console]::OutputEncoding = New-Object Text.UTF8Encoding; \
                                 & ([ScriptBlock]::Create((New-Object IO.StreamReader \
                                 ([Console]::OpenStandardInput())).ReadToEnd())) | Out-Default } \
                                 catch { [Console]::Error.WriteLine($_); exit 1 }; exit \
                                 $LASTEXITCODE";

fn in_powershell(line: &Line) -> Result<Command> {
    let Line::Text(script) = line else { fail!("A command for powershell must be a string") };
    Ok(Command::powershell().args(["-Command", POWERSHELL_RUNNER]).input(script.as_str()))
}

pub fn parse(declaration: &Declaration) -> Result<Box<dyn Resource>> {
    let declaration = &*declaration.unless_false(&["user", "group"]);
    refuse_attributes(declaration, &["user", "group", "umask"], "Windows")?;
    let is_powershell = declaration.text("provider")?.as_deref() == Some(POWERSHELL.name);
    exec::parse(declaration, if is_powershell { &POWERSHELL } else { &WINDOWS })
}
