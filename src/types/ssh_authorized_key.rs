use crate::error::Error;
use crate::resource::Type;

pub static TYPE: Type =
    Type::new("ssh_authorized_key", |_| Err(Error::unsupported("the resource type 'ssh_authorized_key'")));
