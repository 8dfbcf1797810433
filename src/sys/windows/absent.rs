//! What only Unix has. No type that Windows offers gets this far.

pub(super) fn absent<T>(what: &str) -> std::io::Result<T> {
    Err(crate::base::error::Error::unsupported(format_args!("{what} on Windows")).into())
}

pub mod identity {
    use crate::sys::data::Credentials;

    pub fn acting_as<T>(
        _: &Credentials,
        _: impl FnOnce() -> std::io::Result<T>,
    ) -> std::io::Result<T> {
        super::absent("acting as another user")
    }
}

pub mod interfaces {
    pub use crate::sys::data::{Binding, Space};

    pub fn bindings() -> Vec<Binding> {
        Vec::new()
    }

    pub fn space(_: &std::path::Path) -> Option<Space> {
        None
    }
}

pub mod kernel {
    pub fn is_mount_point(_: &std::path::Path) -> Option<bool> {
        None
    }

    pub fn nf_tables_revision() -> Option<u32> {
        None
    }
}

pub mod processes {
    pub struct Process {
        pub pid: i32,
        pub parent: i32,
    }

    impl Process {
        pub fn arguments(&self) -> Vec<String> {
            Vec::new()
        }
    }

    pub fn all() -> Vec<Process> {
        Vec::new()
    }

    pub fn own_unit() -> Option<String> {
        None
    }

    pub fn terminate(_pid: i32) -> std::io::Result<()> {
        super::absent("signals")
    }
}

pub mod changes {
    use std::io;

    pub use crate::sys::data::{Interest, Notice, WatchId};
    use crate::sys::wait::Watch;

    pub struct Notifier;

    impl Notifier {
        pub fn new() -> io::Result<Self> {
            super::absent("watch")
        }

        pub fn watch(&self, _: &std::path::Path, _: Interest) -> io::Result<WatchId> {
            super::absent("watch")
        }

        pub fn watches(&self) -> Vec<Watch> {
            Vec::new()
        }

        pub fn read(&self, _: &mut dyn FnMut(Notice)) -> bool {
            false
        }
    }

    pub fn file_in_memory() -> io::Result<std::fs::File> {
        super::absent("watch")
    }

    pub fn mark_as_repair() {}

    pub fn is_repair(_pid: i32) -> bool {
        false
    }
}
