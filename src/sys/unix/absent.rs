//! What only Windows has. It is here so that the code which uses it is compiled and checked on
//! Linux too; a call fails, or finds nothing.

fn absent<T>() -> std::io::Result<T> {
    Err(crate::base::error::Error::unsupported("that outside Windows").into())
}

pub mod machine {
    pub use crate::sys::data::{Adapter, Machine};

    pub fn describe() -> Option<Machine> {
        None
    }
}

pub mod registry {
    use std::io::Result;

    use super::absent;
    pub use crate::sys::data::{Data, Hive, Key};

    impl Key {
        pub fn exists(&self) -> Result<bool> {
            absent()
        }

        pub fn create(&self) -> Result<()> {
            absent()
        }

        pub fn remove(&self) -> Result<()> {
            absent()
        }

        pub fn value_names(&self) -> Result<Vec<String>> {
            absent()
        }

        pub fn get(&self, _name: &str) -> Result<Option<Data>> {
            absent()
        }

        pub fn set(&self, _name: &str, _data: &Data) -> Result<()> {
            absent()
        }

        pub fn unset(&self, _name: &str) -> Result<()> {
            absent()
        }
    }
}

pub mod services {
    use std::io::Result;
    use std::time::Duration;

    use super::absent;
    pub use crate::sys::data::{ServiceState, StartType};

    /// Whether the system has one service control manager, which the rest of this module asks.
    pub const HAS_CONTROL_MANAGER: bool = false;

    pub fn state(_name: &str) -> Result<Option<ServiceState>> {
        absent()
    }

    pub fn bring_to(_name: &str, _goal: ServiceState, _patience: Duration) -> Result<()> {
        absent()
    }

    pub fn start_type(_name: &str) -> Result<Option<StartType>> {
        absent()
    }

    pub fn set_start_type(_name: &str, _start_type: StartType) -> Result<()> {
        absent()
    }

    pub fn names() -> Result<Vec<String>> {
        absent()
    }

    pub fn install(_arguments: &[String]) -> Result<()> {
        absent()
    }

    pub fn uninstall() -> Result<()> {
        absent()
    }

    pub fn serve(_work: Box<dyn FnOnce() -> bool + Send>) -> Result<()> {
        absent()
    }
}
