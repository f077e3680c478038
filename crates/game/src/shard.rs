//! One machine's share of a check or a search. Every shard numbers the parts of the work alike
//! and takes each Nth, so they need no coordinator.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use spillcheck_protocol::Version;

/// Written `I/N`, with I from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

/// What a shard did. It gives no verdict; resuming over all the shards' folder does.
#[derive(Debug, Serialize)]
pub struct ShardDone {
    pub version: Version,
    pub shard: String,
    /// Finished games, those of an earlier try at the same shard included.
    pub games: u64,
}

impl Shard {
    /// About how many of `games` are this shard's.
    pub(crate) fn share_of(self, games: u64) -> u64 {
        games.div_ceil(self.count)
    }

    pub(crate) fn owns(self, part: u64) -> bool {
        part % self.count == self.index - 1
    }

    pub(crate) fn slug(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }

    pub(crate) fn done(self, games: u64) -> ShardDone {
        ShardDone { version: Version, shard: self.to_string(), games }
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        let shard = numbers.map(|(index, count)| Self { index, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or("expected I/N, with I from 1 to N, such as 2/8")
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
