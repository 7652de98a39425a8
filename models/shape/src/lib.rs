//! How the ops of the `shape` dialect bufferize.
