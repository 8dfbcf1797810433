//! Sensitive values, which no log, report or argument shows.
