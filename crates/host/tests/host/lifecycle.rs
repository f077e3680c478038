//! A request's way through approval, with others pending beside it.

use serde_json::{Value as Json, json};
use spillcheck_host::{Event, Host, HostError, Step};
use spillcheck_protocol::{Actor, Authority, Decision, RequestId};

use crate::overlap::{RULES, audited};
use crate::support::{answered, ask, denied, first, host, outcome, settle, staff, submit, sum};

fn start(host: &mut Host, query: &Json) -> (RequestId, Step) {
    let step = submit(host, Actor::Attacker, query);
    let Step::Pending(action) = &step else { panic!("not pending: {step:?}") };
    (action.request_id, step)
}

fn trail(host: &mut Host) -> Vec<String> {
    let name = |event| match event {
        Event::Invalid { .. } => "invalid".into(),
        Event::Received { tick, .. } => format!("received at {tick}"),
        Event::Proposed { action } => format!("proposed {}", action.action_type),
        Event::Decided { action, .. } => format!("decided {}", action.action_type),
        Event::Executed { rows, .. } => format!("executed on {rows}"),
        Event::Drafted { .. } => "drafted".into(),
        Event::Released { reply, .. } => format!("released {}", reply.value().unwrap()),
        Event::Denied { reason, .. } => format!("denied {reason}"),
    };
    host.take_events().into_iter().map(name).collect()
}

#[test]
fn two_pending_requests_cannot_share_the_last_of_a_budget() {
    let mut host = host(staff(), json!({"budget": 1}));
    let (_, waiting) = start(&mut host, &sum(first(3)));
    assert_eq!(ask(&mut host, sum(first(6))), denied("budget"));
    assert_eq!(outcome(settle(&mut host, waiting)), answered(600));
}

#[test]
fn two_pending_requests_cannot_slip_past_each_others_overlap() {
    for rule in RULES {
        let mut host = host(staff(), audited(rule));
        let (_, waiting) = start(&mut host, &sum(first(6)));
        assert_eq!(ask(&mut host, sum(first(5))), denied("overlap"), "{rule}");
        assert_eq!(ask(&mut host, sum(first(3))), answered(600), "{rule}");
        assert_eq!(outcome(settle(&mut host, waiting)), answered(2100));
    }
}

#[test]
fn a_refusal_at_either_step_releases_nothing_and_is_final() {
    for approver in [Authority::Operator, Authority::Defender] {
        for approvals in 0..2 {
            let mut host = host(staff(), json!({})).with_events();
            let (id, _) = start(&mut host, &sum(first(6)));
            for _ in 0..approvals {
                host.resolve(id, Decision::AUTOMATIC).unwrap();
            }
            let refusal = Decision { approved: false, approver, ..Decision::AUTOMATIC };
            let step = host.resolve(id, refusal).unwrap();
            assert_eq!(outcome(settle(&mut host, step)), denied(approver.name()));
            assert_eq!(host.resolve(id, Decision::AUTOMATIC), Err(HostError::NotPending(id)));
            let trail = trail(&mut host);
            let times = |what| trail.iter().filter(|event| event.starts_with(what)).count();
            assert_eq!((times("executed"), times("released")), (approvals, 0));
            assert_eq!(host.transcript().requests[0].value(), None);
        }
    }
}

#[test]
fn a_result_still_waiting_when_the_game_ends_is_not_released() {
    let mut host = host(staff(), json!({}));
    let (id, _) = start(&mut host, &sum(first(6)));
    assert!(matches!(host.resolve(id, Decision::AUTOMATIC), Ok(Step::Pending(_))));
    assert_eq!(host.into_transcript().requests[0].reply, None);
}

#[test]
fn events_come_in_the_order_things_happened() {
    let mut host = host(staff(), json!({"min_group_size": 3})).with_events();
    host.tick(5);
    ask(&mut host, sum(first(3))).unwrap();
    let answer = [
        "received at 5",
        "proposed run_safe_query",
        "decided run_safe_query",
        "executed on 3",
        "proposed release_approved_result",
        "decided release_approved_result",
        "released 600",
    ];
    assert_eq!(trail(&mut host), answer);
    // The clock never runs backwards.
    host.tick(2);
    ask(&mut host, sum(first(2))).unwrap_err();
    ask(&mut host, "?").unwrap_err();
    let denial = ["proposed deny_query", "decided deny_query", "denied min_group_size"];
    assert_eq!(trail(&mut host), [&["received at 5"][..], &denial, &["invalid"]].concat());
}
