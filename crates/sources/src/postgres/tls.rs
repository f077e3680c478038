//! TLS as `sslmode` and its fellow settings mean it to `psql`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::verifier::{Trust, Verifier};

type Settings = BTreeMap<String, String>;

pub(super) fn connector(settings: &Settings) -> Result<(SslMode, MakeRustlsConnect), String> {
    let (mode, trust) = mode(settings)?;
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let verifier = Verifier { trust, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    let config =
        match file(settings, "sslcert", "postgresql.crt").filter(|_| mode != SslMode::Disable) {
            None => builder.with_no_client_auth(),
            Some(chain) => {
                let key = file(settings, "sslkey", "postgresql.key")
                    .ok_or("a client certificate needs its key: set `sslkey`")?;
                let unusable = || {
                    format!(
                        "{} is not the client certificate's key, in PEM with no passphrase",
                        key.display()
                    )
                };
                let key = PrivateKeyDer::from_pem_file(&key).map_err(|_| unusable())?;
                builder.with_client_auth_cert(certificates(&chain)?, key).map_err(|_| unusable())?
            }
        };
    Ok((mode, MakeRustlsConnect::new(config)))
}

fn mode(settings: &Settings) -> Result<(SslMode, Option<Trust>), String> {
    let is_system = settings.get("sslrootcert").is_some_and(|roots| roots == "system");
    let default = if is_system { "verify-full" } else { "prefer" };
    let name = settings.get("sslmode").map_or(default, String::as_str);
    let roots = file(settings, "sslrootcert", "root.crt");
    let (mode, verifies) = match name {
        "disable" | "allow" | "prefer" if is_system => {
            return Err(format!(
                "`sslrootcert=system` does not go with `sslmode={name}`; use verify-full"
            ));
        }
        "disable" => (SslMode::Disable, false),
        "allow" | "prefer" => (SslMode::Prefer, settings.contains_key("sslrootcert")),
        "require" => (SslMode::Require, roots.is_some()),
        "verify-ca" | "verify-full" => (SslMode::Require, true),
        _ => {
            return Err(
                "`sslmode` is disable, allow, prefer, require, verify-ca or verify-full".into()
            );
        }
    };
    if !verifies {
        return Ok((mode, None));
    }
    if let Some(list) = file(settings, "sslcrl", "root.crl") {
        return Err(format!("spillcheck cannot honour the revocation list {}", list.display()));
    }
    let (listed, mut authorities) = (roots.filter(|_| !is_system), RootCertStore::empty());
    let Some(listed) = listed.map(|file| certificates(&file)).transpose()? else {
        let system = spillcheck_http::system_roots().iter();
        authorities.add_parsable_certificates(system.map(|root| root.der().into()));
        if authorities.is_empty() {
            authorities.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
        }
        // Anyone can get a certificate from a public authority, so the name is all that counts.
        return Ok((mode, Some(Trust { authorities, listed: Vec::new(), checks_name: true })));
    };
    authorities.add_parsable_certificates(listed.iter().cloned());
    Ok((mode, Some(Trust { authorities, listed, checks_name: name == "verify-full" })))
}

/// The file that `keyword` names, or else `default` under `~/.postgresql` if that exists.
fn file(settings: &Settings, keyword: &str, default: &str) -> Option<PathBuf> {
    let default = || Some(std::env::home_dir()?.join(".postgresql").join(default));
    settings.get(keyword).map(PathBuf::from).or_else(|| default().filter(|path| path.exists()))
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Err(error) => Err(format!("{}: {error}", file.display())),
        Ok(listed) if listed.is_empty() => Err(format!("{} holds no certificate", file.display())),
        Ok(listed) => Ok(listed),
    }
}
