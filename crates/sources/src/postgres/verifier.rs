//! Checks a server's certificate as libpq does, which takes more than the web's rules allow.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::CN;
use x509_cert::ext::pkix::SubjectAltName;
use x509_cert::{Certificate, TbsCertificate};

#[derive(Debug)]
pub(super) struct Trust {
    pub authorities: RootCertStore,
    /// The certificates of the owner's root file. A self-signed server presents one of these.
    pub listed: Vec<CertificateDer<'static>>,
    pub checks_name: bool,
}

/// With no `trust`, it takes any certificate whose key signed the handshake.
#[derive(Debug)]
pub(super) struct Verifier {
    pub trust: Option<Trust>,
    pub algorithms: WebPkiSupportedAlgorithms,
}

/// The common name stands for the host only where there are no alternative names.
fn has_common_name(fields: &TbsCertificate, host: &str) -> bool {
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = attributes.find(|attribute| attribute.oid == CN);
    matches!(fields.get::<SubjectAltName>(), Ok(None))
        && name.is_some_and(|name| name.value.value().eq_ignore_ascii_case(host.as_bytes()))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer,
        intermediates: &[CertificateDer],
        host: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else { return Ok(ServerCertVerified::assertion()) };
        let parsed = ParsedCertificate::try_from(presented)?;
        let fields = || match Certificate::from_der(presented) {
            Ok(certificate) => Ok(certificate.tbs_certificate),
            Err(_) => Err(CertificateError::BadEncoding),
        };
        if trust.listed.iter().any(|root| root == presented) {
            let validity = fields()?.validity;
            let [from, to] = [validity.not_before, validity.not_after]
                .map(|time| time.to_unix_duration().as_secs());
            if !(from..=to).contains(&now.as_secs()) {
                return Err(CertificateError::Expired.into());
            }
        } else {
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &trust.authorities,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        match verify_server_name(&parsed, host) {
            Err(other_name)
                if trust.checks_name && !has_common_name(&fields()?, &host.to_str()) =>
            {
                Err(other_name)
            }
            _ => Ok(ServerCertVerified::assertion()),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signed, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use std::time::Duration;

    use rustls::pki_types::pem::PemObject;

    use super::*;

    /// The certificate is what `openssl req -x509` makes: an authority, with a common name alone.
    #[test]
    fn a_self_signed_server_is_trusted_if_listed_current_and_rightly_named() {
        let own = CertificateDer::from_pem_slice(include_bytes!("self-signed.crt")).unwrap();
        let issued = Certificate::from_der(&own).unwrap().tbs_certificate.validity.not_before;
        let is_trusted = |listed: &[CertificateDer<'static>], host: &str, days: u64| {
            let trust = Trust {
                authorities: RootCertStore::empty(),
                listed: listed.into(),
                checks_name: true,
            };
            let algorithms =
                rustls::crypto::aws_lc_rs::default_provider().signature_verification_algorithms;
            let now = UnixTime::since_unix_epoch(
                issued.to_unix_duration() + Duration::from_hours(24 * days),
            );
            let verifier = Verifier { trust: Some(trust), algorithms };
            verifier.verify_server_cert(&own, &[], &host.try_into().unwrap(), &[], now).is_ok()
        };
        let listed = [own.clone()];
        assert!(is_trusted(&listed, "db.example", 1));
        assert!(!is_trusted(&[], "db.example", 1));
        assert!(!is_trusted(&listed, "other.example", 1));
        assert!(!is_trusted(&listed, "db.example", 31));
    }
}
