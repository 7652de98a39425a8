//! How the ops of the `vector` dialect bufferize.
