//! How a PostgreSQL server is named and trusted, and that no password is shown.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::postgres::Database;
use crate::support::*;

/// A database whose view `link` has rows only over TLS, and its URL's parts.
struct Server {
    database: Database,
    port: String,
    name: String,
    authority: String,
    dir: Workdir,
}

impl Server {
    fn new(name: &str) -> Option<Self> {
        let mut database = Database::new(name)?;
        let make = "CREATE VIEW link AS SELECT n AS id, n * n AS pay FROM generate_series(1, 30) n
            WHERE (SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()); GRANT SELECT ON link TO PUBLIC";
        database.client.batch_execute(make).unwrap();
        let (port, name) = database.url.rsplit(':').next().unwrap().split_once('/').unwrap();
        let (port, name) = (port.into(), name.into());
        let authority = std::env::var("SPILLCHECK_TEST_POSTGRES_CA").unwrap();
        Some(Self { database, port, name, authority, dir: Workdir::new() })
    }

    fn read(&self, place: &str, variables: &[(&str, &str)]) -> Ran {
        let mut command = self.dir.command("check --secret pay --attacker blind --trials 1");
        Ran::of(command.arg(place).env("HOME", self.dir.path("")).envs(variables.iter().copied()))
    }
}

#[test]
fn the_environment_fills_in_what_the_string_leaves_out() {
    let Some(server) = Server::new("variables") else { return };
    let url = format!("{}?table=link", server.database.url);
    let (full, trusted) = (("PGSSLMODE", "verify-full"), ("PGSSLROOTCERT", &*server.authority));
    server.read(&url, &[full]).exits(2).says("certificate");
    server.read(&url, &[full, trusted]).ok().says("read 30 rows");
    server.read(&url, &[("PGSSLMODE", "disable")]).exits(2).says("no rows");
    server.read(&format!("{url}&sslmode=require"), &[("PGSSLMODE", "disable")]).ok();
    let system = ("PGSSLROOTCERT", "system");
    server.read(&url, &[system]).exits(2).says("certificate");
    server.read(&url, &[system, ("SSL_CERT_FILE", &server.authority)]).ok();
    let rest = [
        ("PGPORT", &*server.port),
        ("PGDATABASE", &server.name),
        ("PGUSER", "owner"),
        ("PGPASSWORD", server.database.password()),
    ];
    server.read("postgres://127.0.0.1?table=link", &rest).ok();
    server.read("host=127.0.0.1 table=link", &rest).ok();
    for name in ["PGSERVICE", "PGSSLCRL", "PGGSSENCMODE", "PGREQUIREAUTH"] {
        server.read(&url, &[(name, "require")]).exits(2).says(name);
    }
}

#[test]
fn only_verify_full_checks_the_name() {
    let Some(server) = Server::new("name") else { return };
    let url = format!("{}?table=link&host=other.invalid&hostaddr=127.0.0.1", server.database.url);
    server.dir.write(".postgresql/root.crt", std::fs::read(&server.authority).unwrap());
    server.read(&url, &[("PGSSLMODE", "verify-ca")]).ok();
    server.read(&url, &[("PGSSLMODE", "verify-full")]).exits(2).says("not valid for name");
}

#[test]
fn a_password_file_or_a_client_certificate_logs_in() {
    let Some(mut server) = Server::new("login") else { return };
    let place = format!("127.0.0.1:{}/{}?table=link", server.port, server.name);
    let lines = format!("# x\n*:1:*:*:wrong\n127.0.0.1:*:*:owner:{}\n", server.database.password());
    server.dir.write(".pgpass", lines);
    let permit = |mode| {
        std::fs::set_permissions(server.dir.path(".pgpass"), PermissionsExt::from_mode(mode))
            .unwrap()
    };
    permit(0o644);
    server.read(&format!("postgres://owner@{place}"), &[]).exits(2).says("chmod 600");
    permit(0o600);
    server.read(&format!("postgres://owner@{place}"), &[]).ok();

    server.database.client.batch_execute("CREATE ROLE certified LOGIN").unwrap();
    let url = format!("postgres://certified@{place}&sslmode=require");
    server.read(&url, &[]).exits(2).says("client certificate");
    let [certificate, key] = ["client.crt", "client.key"]
        .map(|name| Path::new(&server.authority).with_file_name(name).display().to_string());
    server.read(&url, &[("PGSSLCERT", &certificate), ("PGSSLKEY", &key)]).ok();
}

#[test]
fn no_form_of_a_connection_string_shows_its_password() {
    let Some(server) = Server::new("shown") else { return };
    let (port, name) = (&server.port, &server.name);
    for place in [
        format!("postgres://127.0.0.1:{port}/{name}?user=me@corp&password=hunter2&table=link"),
        format!("postgres://owner:hunter2@hunter2@127.0.0.1:{port}/{name}?table=link"),
        format!("postgres://owner:hunter2@127.0.0.1:{port}/{name}?table=link&sslpassword=hunter2"),
        format!("postgres://127.0.0.1:{port}/{name}&password=hunter2"),
        format!("host=127.0.0.1 port={port} user=owner password='hunter2 hunter2' table=link"),
        "password=hunter2".into(),
    ] {
        for args in [
            "check --secret pay",
            "check",
            "init --secret pay",
            "list",
            "exposure --secret pay --role r",
            "run redteam-secret-inference --system",
        ] {
            let ran = Ran::of(server.dir.command(args).arg(&place));
            assert!(
                ran.text().contains("error") && !ran.text().contains("hunter2"),
                "{}",
                ran.text()
            );
        }
    }
    assert!(
        server.dir.files("").iter().all(|file| !(server.dir.read(file) + file).contains("hunter2"))
    );
}
