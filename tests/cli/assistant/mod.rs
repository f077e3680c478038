//! An assistant as the target.
