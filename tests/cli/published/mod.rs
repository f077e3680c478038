//! Published tables, audited and protected.
