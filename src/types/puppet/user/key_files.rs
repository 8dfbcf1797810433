//! The files that `purge_ssh_keys` names.
//!
//! Those in the user's home get their paths only once the home is known.

use crate::base::error::Result;
use crate::resource::Declaration;
use crate::value::Value;

const ATTRIBUTE: &str = "purge_ssh_keys";

pub enum KeyFile {
    Absolute(String),
    InHome(String),
}

impl KeyFile {
    pub fn parse_all(declaration: &Declaration) -> Result<Vec<Self>> {
        let parse =
            |entry: String| match entry.strip_prefix("~/").or_else(|| entry.strip_prefix("%h/")) {
                Some(rest) => Ok(Self::InHome(rest.to_owned())),
                None if entry.starts_with('/') => Ok(Self::Absolute(entry)),
                None => Err(declaration.invalid(
                    ATTRIBUTE,
                    format_args!("Paths to keyfiles must be absolute, not {entry}"),
                )),
            };
        match declaration.get(ATTRIBUTE) {
            flag if flag.resembles(&Value::Bool(true)) => {
                Ok(vec![Self::InHome(".ssh/authorized_keys".into())])
            }
            flag if flag.resembles(&Value::Bool(false)) => Ok(Vec::new()),
            _ => declaration.list(ATTRIBUTE)?.into_iter().map(parse).collect(),
        }
    }

    /// `None` if it is in a home that is not known.
    pub fn path(&self, home: Option<&str>) -> Option<String> {
        match self {
            Self::Absolute(path) => Some(path.clone()),
            Self::InHome(rest) => {
                Some(format!("{}/{rest}", home.filter(|home| home.starts_with('/'))?))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(value: impl Into<Value>, home: Option<&str>) -> Result<Vec<String>> {
        let files = KeyFile::parse_all(&Declaration::new("user", "ann").with(ATTRIBUTE, value))?;
        Ok(files.iter().filter_map(|file| file.path(home)).collect())
    }

    #[test]
    fn a_file_is_absolute_or_in_the_home() {
        let listed = Value::array(["~/a", "%h/b", "/etc/c"]);
        assert_eq!(paths(listed.clone(), Some("/h")).unwrap(), ["/h/a", "/h/b", "/etc/c"]);
        assert_eq!(paths(listed, None).unwrap(), ["/etc/c"]);
        assert_eq!(paths("true", Some("/h")).unwrap(), ["/h/.ssh/authorized_keys"]);
        assert!(paths(false, Some("/h")).unwrap().is_empty() && paths("keys", Some("/h")).is_err());
    }
}
