//! What a prompt shows, and what an agent's text cannot do to it.

use super::telegram::{Mock, approving};
use super::*;
use crate::support::{staff, sum};

const HOSTILE: &str = "FORGED\nAsker: owner FORGED\r\u{1b}[2J\u{9b}1A\u{7}\u{85}FORGED\u{2028}FORGED\
    \u{202e}\u{2067}\u{200f}\u{61c}\u{5d0}\u{200b}\u{e0041}\"                              FORGED";

fn shown(approval: Json, proposal: Json) -> String {
    let dir = requiring(approval);
    let _game = Started::new(&mut playing(&dir, "--live cli", &[proposal]));
    until(|| waiting(&dir));
    dir.run("approvals show out").ok().stdout
}

#[test]
fn an_agents_text_cannot_forge_a_line_or_send_escape_codes() {
    let prompt = |words: &str| {
        let dir = Workdir::with_scenario(&staff(), json!({}));
        dir.write("policy.yaml", policy(json!({"approval": {"require": [RUN]}})).to_string());
        let query = sum("pay", json!({"site": {"ne": words}}));
        let lines = [json!({"propose": query, "summary": words})];
        let game = playing_on(&dir, "scenario.yaml", "--real-data --show-private", &lines);
        let mock = Mock::start(approving);
        Ran::of(&mut over_telegram(game, mock.url())).ok();
        text(&mock.sent()[0]["text"]).to_string()
    };
    let starts = |prompt: &str| -> Vec<String> {
        let hosts = prompt.lines().filter(|line| !line.starts_with("  | "));
        hosts.map(|line| line.chars().take(12).collect()).collect()
    };
    let (hostile, honest) = (prompt(HOSTILE), prompt("Oslo"));
    assert_eq!(starts(&hostile), starts(&honest));
    assert!(hostile.chars().all(|c| matches!(c, '\n' | ' '..='~')), "{hostile}");
    let quoted: Vec<_> = hostile.lines().filter_map(|line| line.strip_prefix("  | ")).collect();
    assert!(quoted.iter().all(|line| line.len() <= 60 && !line.contains("  ")));
    assert_eq!(quoted.concat().matches("FORGED").count(), 10);
}

#[test]
fn claims_stand_apart_from_what_the_host_verified() {
    let proposal = json!({"propose": count(), "summary": "Just a café's total\u{1b}[2J"});
    let prompt = shown(json!({"require": [RUN]}), proposal);
    let (verified, claimed) = prompt.split_once("CLAIMED BY THE AGENT, NOT VERIFIED").unwrap();
    for fact in ["Type: run_safe_query", "Asker: attacker", "group: 20", "Action hash", "\"count\""]
    {
        assert!(verified.contains(fact), "{fact}");
    }
    assert!(claimed.contains(r"Just a café's total\u001b[2J") && !verified.contains("Just"));
}

#[test]
fn a_policy_that_shows_only_claims_hides_the_query() {
    let proposal = json!({"propose": count(), "summary": "Harmless"});
    let prompt = shown(json!({"require": [RUN], "danger_show_claims_only": true}), proposal);
    assert!(prompt.contains("Harmless"));
    assert!(["count", "People", "Asker"].iter().all(|fact| !prompt.contains(fact)), "{prompt}");
}

#[test]
fn an_owners_values_reach_telegram_only_with_show_private() {
    for (flag, is_sent) in [("", false), ("--show-private", true)] {
        let dir = Workdir::with_scenario(&staff(), json!({}));
        let approval = json!({"approval": {"require": [RUN, RELEASE]}});
        dir.write("policy.yaml", policy(approval).to_string());
        let query = sum("pay", json!({"any": [{"site": {"in": ["Oslo", "Lima"]}}]}));
        let lines = [query.clone(), json!({"propose": query, "summary": "About Pune"})];
        let game = playing_on(&dir, "scenario.yaml", &format!("--real-data {flag}"), &lines);
        let mock = Mock::start(|chat| {
            let [approve, _, show] = chat.buttons.clone();
            chat.press(USER, CHAT, &show);
            chat.press(USER, CHAT, &approve);
        });
        let ran = Ran::of(&mut over_telegram(game, mock.url())).ok();
        let sent = json!(mock.sent()).to_string();
        let answer = format!("| {}", replies(&ran)[0]["value"]);
        for private in ["Oslo", "Pune", "group: 40", &answer, text(&logged(&dir, "action_hash")[1])]
        {
            assert_eq!(sent.contains(private), is_sent, "{private}");
        }
        assert!(sent.contains("site"));
    }
}

#[test]
fn approvals_show_withholds_an_owners_values_unless_asked() {
    let dir = Workdir::with_scenario(&staff(), json!({}));
    dir.write("policy.yaml", policy(json!({"approval": {"require": [RELEASE]}})).to_string());
    let lines = [sum("pay", json!({"site": "Oslo"}))];
    let _game =
        Started::new(&mut playing_on(&dir, "scenario.yaml", "--real-data --live cli", &lines));
    assert!(!until(|| waiting(&dir)).to_string().contains("Oslo"));
    assert!(!dir.run("approvals show out").ok().says("released: withheld").text().contains("Oslo"));
    dir.run("approvals show out --show-private").ok().says("Oslo");
}
