//! Work of several steps that fails or is killed.
