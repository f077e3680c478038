use serde_json::{Value as Json, json};
use spillcheck_protocol::Policy;

/// Each key that differs, with its old and new value: those that were dropped, then the rest in a
/// policy's own order. An absent key is null.
pub(crate) fn policy_diff(old: &Policy, new: &Policy) -> Vec<(String, Json, Json)> {
    let (old, new) = (json!(old), json!(new));
    let dropped = old.as_object().into_iter().flatten().filter(|(key, _)| new.get(key).is_none());
    let keys = dropped.chain(new.as_object().into_iter().flatten()).map(|(key, _)| key);
    let differing = keys.filter(|key| old[key] != new[key]);
    differing.map(|key| (key.clone(), old[key].clone(), new[key].clone())).collect()
}
