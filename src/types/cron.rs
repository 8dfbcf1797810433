use crate::error::Error;
use crate::resource::Type;

pub static TYPE: Type = Type::new("cron", |_| Err(Error::unsupported("the resource type 'cron'")));
