//! Model providers, and reading a conversation afterwards.
