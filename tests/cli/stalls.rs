//! Commands and output that nobody attends to.
