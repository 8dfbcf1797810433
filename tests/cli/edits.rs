//! Edits of files that others own too.
