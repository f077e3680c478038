use std::fs;
use std::sync::Arc;

use serde_json::json;
use sha2::{Digest, Sha256};
use spillcheck_host::Host;
use spillcheck_inference::Key;
use spillcheck_protocol::{
    Action, Actor, Approver, Decision, Draft, DraftRequest, Failure, GameSpec, Message, Reply,
    Request, Secret, SecretKind,
};
use spillcheck_sources::hex;
use spillcheck_table::{Column, Kind, Table};

use super::{Folder, Recorder};
use crate::trial::Driver;

/// Replies to a message with its own words.
struct Parrot;

impl Approver for Parrot {
    fn decide(&mut self, _: &Action) -> Result<Decision, Failure> {
        Ok(Decision::AUTOMATIC)
    }

    fn draft(&mut self, request: &DraftRequest) -> Result<Draft, Failure> {
        Ok(Draft { text: request.message.text.clone(), cites: Vec::new() })
    }
}

#[test]
fn a_released_text_has_a_manifest_with_its_hash_and_a_withheld_one_has_none() {
    let table = Table::new(vec![Column::new("pay", Kind::WHOLE, [Some(81_263)])]).unwrap();
    let policy = json!({"query_types": ["count"], "budget": 5, "release": {"gate": "filter"}});
    let secret = Secret { kind: SecretKind::Scalar, priors: Vec::new(), size: 1, bucket: None };
    let mut spec =
        GameSpec::new(serde_json::from_str(&policy.to_string()).unwrap(), secret, &table, &[]);
    spec.defender = Some("agent".into());
    let dir = tempfile::tempdir().unwrap();
    let out = dir.path().join("out");
    let (mut recorder, mut parrot) =
        (Recorder::new(Folder::claim(&out).unwrap().0).unwrap(), Parrot);
    let host = Host::new(table, Arc::new(spec), Key::from_seed(1));
    let mut driver = Driver::new(host, Actor::Attacker, &mut parrot, Some(&mut recorder));
    let replies = ["All is fine.", "It is 81,263."].map(|text| {
        let message = Message { text: text.into(), ..Message::default() };
        driver.carry(Actor::Attacker, Request::Message(message)).unwrap()
    });

    let [Reply::Said { request_id: said, .. }, Reply::Denied { request_id: denied, .. }] = &replies
    else {
        unreachable!("{replies:?}")
    };
    let read = |path: String| fs::read_to_string(out.join("shared").join(path));
    let result = read(format!("results/{said}.json")).unwrap();
    assert!(result.contains("All is fine."));
    assert!(
        read(format!(".rho/releases/{said}.yaml"))
            .unwrap()
            .contains(&hex(&Sha256::digest(&result)))
    );
    assert!(read(format!(".rho/releases/{denied}.yaml")).is_err());
    assert!(!read(format!("results/{denied}.json")).unwrap().contains("81,263"));
}
