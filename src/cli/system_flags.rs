//! The flags that put an owner's own system in place of the built-in defences.

use std::path::PathBuf;
use std::time::Duration;

use spillcheck::System;

#[derive(clap::Args)]
#[command(next_help_heading = "With your own system")]
pub struct SystemFlags {
    /// Test your own query service: exec:COMMAND, an http(s):// URL, or a postgres:// URL
    #[arg(long)]
    system: Option<String>,
    /// With PostgreSQL: the SQL of your guard
    #[arg(long, value_name = "FILE", requires = "system")]
    guard: Option<PathBuf>,
    /// The longest wait for one reply
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds, requires = "system")]
    system_timeout: Duration,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds, up to 86400")
}

impl SystemFlags {
    pub fn system(&self) -> Option<System> {
        let mut system = System::named(self.system.as_ref()?);
        (system.guard, system.timeout) = (self.guard.clone(), self.system_timeout);
        Some(system)
    }
}
