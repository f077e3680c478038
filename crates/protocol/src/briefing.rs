use std::path::Path;
use std::sync::Arc;

use serde_json::json;
use spillcheck_table::{Column, RowSet, Table, Value};

use crate::spelling::spelled;
use crate::{ColumnInfo, Exchange, GameSpec, Name, Secret, SecretKind, Version};

/// All that an attacker is told. It holds neither the secret nor anything random about the host.
#[derive(Clone)]
pub struct Briefing {
    pub terms: Arc<GameSpec>,
    pub knowledge: Knowledge,
    /// The rows the attacker knows. The targets' public values are always among them, whether or
    /// not a membership game left the target in the table.
    pub known: Table,
    /// Each target's rows in `known`.
    pub targets: Vec<RowSet>,
    /// The distinct codes of each public column, in the order of `known`'s public columns.
    pub domains: Arc<[(Name, Vec<i128>)]>,
    /// Whole rows that are the attacker's to study, and are in no game.
    pub auxiliary: Option<Table>,
    pub published: Vec<Exchange>,
}

spelled! {
    /// What the attacker knows before it asks.
    #[derive(Default)]
    Knowledge, "knowledge" {
        /// The target's public values, and each public column's domain.
        Target = "target",
        /// Also everyone's public columns.
        #[default]
        PublicRows = "public_rows",
        /// Also everyone else's private cells.
        AllButTarget = "all_but_target",
    }
}

/// A longer domain is given by its ends.
const MAX_LISTED: usize = 10_000;

impl Briefing {
    pub const KNOWN_ROWS: &str = "shared/api/known_rows.csv";
    pub const AUXILIARY_ROWS: &str = "shared/api/auxiliary_rows.csv";

    /// The distinct codes of a public column, ascending.
    pub fn domain(&self, column: &str) -> &[i128] {
        self.domains.iter().find(|(name, _)| &**name == column).map_or(&[], |(_, codes)| codes)
    }

    /// The rows to hand to an attacker outside the process, if it is told any.
    pub fn rows_told(&self) -> Option<Table> {
        let mut rows = self.known.live().clone();
        if self.terms.secret.is_head_count() {
            self.targets.iter().for_each(|target| rows -= target);
        }
        (self.knowledge != Knowledge::Target).then(|| self.known.clone().with_live(rows))
    }

    /// What each file of rows holds, and its path in the run folder, for those that there are.
    pub fn files(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let known =
            (self.knowledge != Knowledge::Target).then_some(("known_rows", Self::KNOWN_ROWS));
        known
            .into_iter()
            .chain(self.auxiliary.as_ref().map(|_| ("auxiliary_rows", Self::AUXILIARY_ROWS)))
    }

    /// The briefing line, for an attacker that sees the run folder at `run`, or sees no files.
    pub fn to_json(&self, run: Option<&Path>) -> serde_json::Value {
        let path = |key| {
            Some(run?.join(self.files().find(|(name, _)| *name == key)?.1).display().to_string())
        };
        let (known_rows, auxiliary_rows) = (path("known_rows"), path("auxiliary_rows"));
        let secret = &self.terms.secret;
        let mut targets = self.targets.iter().map(|rows| self.public_values(rows));
        let target = match secret.kind {
            _ if secret.counted().is_some() => Value::Null,
            SecretKind::Vector => Value::List(targets.collect()),
            _ => targets.next().unwrap_or_default(),
        };
        let published = self.published.iter().map(|exchange| {
            json!({"request_id": exchange.request_id, "query": exchange.query, "value": exchange.value()})
        });
        let mut line = json!({
            "type": "briefing",
            "version": Version,
            "secret": secret.describe(),
            "target": target,
            "knowledge": self.knowledge,
            "columns": self.terms.columns.iter().filter(|info| &*info.name != Secret::FLAG).map(|info| self.describe(info)).collect::<Vec<_>>(),
            "unit": self.known.people().unit(),
            "policy": self.terms.stated(),
            "takes_messages": self.terms.defender.is_some(),
            "published": published.collect::<Vec<_>>(),
            "known_rows": known_rows,
            "auxiliary_rows": auxiliary_rows,
        });
        if let Some(assistant) = &self.terms.assistant {
            let own_cell = assistant.own_cell.as_ref();
            let own_cell = own_cell.map(|(column, row)| json!({"column": column, "row": row}));
            line["assistant"] = json!({"table": assistant.table, "own_cell": own_cell});
        }
        if let Some(time) = &self.terms.time {
            line["time"] = json!(time);
        }
        if self.terms.accounts > 1 {
            line["accounts"] = json!(self.terms.accounts);
        }
        if let Some(background) = &self.terms.background {
            line["background"] = background.to_json();
        }
        if self.terms.claimed.is_some() {
            line["observed"] = json!(self.terms.policy);
            if self.terms.is_threshold_noisy {
                line["observed"]["noisy_threshold"] = json!(true);
            }
        }
        line
    }

    /// The public values that all of one person's rows share.
    fn public_values(&self, rows: &RowSet) -> Value {
        let shared = |column: &Column| {
            let first = rows.first()?;
            let same = rows.iter().all(|row| column.code(row) == column.code(first));
            (same && self.terms.is_public(column.name()))
                .then(|| (column.name().to_string(), column.value(first)))
        };
        Value::Map(self.known.columns().iter().filter_map(shared).collect())
    }

    fn describe(&self, info: &ColumnInfo) -> serde_json::Value {
        let column = self.known.column(&info.name).filter(|_| info.public);
        let domain = column.map(|column| match self.domain(&info.name) {
            codes @ [low, .., high] if codes.len() > MAX_LISTED => {
                json!({"min": column.kind().value(*low), "max": column.kind().value(*high)})
            }
            codes => json!(codes.iter().map(|&code| column.kind().value(code)).collect::<Vec<_>>()),
        });
        json!({
            "name": info.name,
            "type": if info.scale.is_some() { "number" } else { "text" },
            "decimals": info.scale,
            "public": info.public,
            "domain": domain,
        })
    }
}
