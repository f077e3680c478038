//! One way to make an HTTP [`client`], so that all of them trust the same certificates and keep
//! to the host that they were given.

use std::sync::LazyLock;

use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};

static SYSTEM_ROOTS: LazyLock<Vec<Certificate<'static>>> = LazyLock::new(|| {
    let found = rustls_native_certs::load_native_certs().certs;
    found.iter().map(|der| Certificate::from_der(der).to_owned()).collect()
});

/// The authorities in `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's own.
pub fn system_roots() -> &'static [Certificate<'static>] {
    &SYSTEM_ROOTS
}

/// Whether `host` is this machine.
pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// A client for `url`. It follows no redirect, which would take rows or a key to a host that nobody
/// named. On a machine with no certificates, it trusts the public authorities.
pub fn client(url: &Uri) -> ureq::Agent {
    let mut config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0);
    if url.host().is_some_and(is_loopback) {
        config = config.proxy(None);
    }
    if url.scheme_str() == Some("https") && !system_roots().is_empty() {
        let roots = RootCerts::new_with_certs(system_roots());
        config = config.tls_config(TlsConfig::builder().root_certs(roots).build());
    }
    config.build().into()
}
