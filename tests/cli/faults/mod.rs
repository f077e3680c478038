//! Input and output that must not lose a result or show a password.
