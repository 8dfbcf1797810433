use crate::error::Error;
use crate::resource::Type;

pub static FILE: Type = Type::new("concat_file", |_| Err(Error::unsupported("the resource type 'concat_file'")));
pub static FRAGMENT: Type =
    Type::new("concat_fragment", |_| Err(Error::unsupported("the resource type 'concat_fragment'")));
