//! Connections that die, servers that fail, and redirects.
