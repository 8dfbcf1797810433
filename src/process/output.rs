//! How a command ended, and what it printed.

use super::Exit;

/// For each of a command's two outputs.
pub const OUTPUT_LIMIT: usize = 16 << 20;

pub struct Output {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Output past [`OUTPUT_LIMIT`] was dropped. Only where the outputs are combined; otherwise
    /// that is an error.
    pub truncated: bool,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.exit == Exit::Code(0)
    }

    /// `None` if a signal ended it.
    pub fn code(&self) -> Option<i32> {
        if let Exit::Code(code) = self.exit { Some(code) } else { None }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn outcome(&self) -> String {
        outcome(self.exit)
    }
}

/// "returned 1", or "was ended by signal 9".
pub(super) fn outcome(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("returned {}", code.cast_unsigned()),
        Exit::Signal(signal) => format!("was ended by signal {signal}"),
    }
}
