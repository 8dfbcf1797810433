use crate::error::Error;
use crate::resource::Type;

pub static TYPE: Type = Type::new("file", |_| Err(Error::unsupported("the resource type 'file'")));
