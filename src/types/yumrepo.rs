use crate::error::Error;
use crate::resource::Type;

pub static TYPE: Type = Type::new("yumrepo", |_| Err(Error::unsupported("the resource type 'yumrepo'")));
