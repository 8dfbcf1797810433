use crate::error::Error;
use crate::resource::Type;

pub static TYPE: Type = Type::new("ini_subsetting", |_| Err(Error::unsupported("the resource type 'ini_subsetting'")));
