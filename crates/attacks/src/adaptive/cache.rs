use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Once it is this full, it starts again.
const CAPACITY: usize = 512;

/// Values that follow from their keys alone, so that no result depends on which game came first.
pub(super) struct Cache<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Cache<K, V> {
    pub fn get(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = entries.get(key).cloned().unwrap_or_else(|| {
            if entries.len() >= CAPACITY {
                entries.clear();
            }
            entries.entry(key.clone()).or_default().clone()
        });
        drop(entries);
        entry.get_or_init(make).clone()
    }
}
