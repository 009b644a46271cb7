//! Requests, with the user's proxy, certificates and credentials.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use netrc_rs::Netrc;
use oxiri::{Iri, IriRef};
use percent_encoding::percent_decode_str;
use ureq::http::{Response, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, TlsConfig, parse_pem};
use ureq::{Agent, Body, Proxy};

use crate::settings::{Settings, variable};

/// How long a server may be silent. A mirror may first have to fetch the file itself.
const PATIENCE: Duration = Duration::from_secs(120);
const MAX_REDIRECTS: usize = 10;

/// An address. Those that the user gave have had their credentials taken out, so they can be shown.
pub type Url = Iri<String>;

pub struct Client {
    checking: Agent,
    /// For the hosts that the user trusts. The listed checksums still guard what they send.
    trusting: Agent,
    trusted_hosts: Vec<String>,
    proxy: Option<String>,
    /// `user:password` for each [`origin`] that has one. No other server ever sees it.
    credentials: HashMap<String, Vec<u8>>,
    /// The same for each host in the user's `.netrc`.
    logins: HashMap<String, Vec<u8>>,
}

impl Client {
    pub fn new(settings: &Settings) -> Result<Self> {
        // The system's are those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, if these are set.
        let system = rustls_native_certs::load_native_certs().certs;
        let mut roots: Vec<_> =
            system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        if let Some(file) = &settings.authorities {
            roots.extend(read_pem(file)?.0);
        }
        let identity = settings.client_certificate.as_deref().map(|file| -> Result<_> {
            let (chain, key) = read_pem(file)?;
            let key = key.with_context(|| format!("{} holds no private key", file.display()))?;
            Ok(ClientCert::new_with_certs(&chain, key))
        });
        let identity = identity.transpose()?;
        #[allow(
            deprecated,
            reason = "it lacks only post-quantum key exchange, and is quick to build"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let agent = |is_trusting| {
            let tls = TlsConfig::builder()
                .unversioned_rustls_crypto_provider(provider.clone())
                .root_certs(roots.clone().into())
                .client_cert(identity.clone())
                .disable_verification(is_trusting);
            // `get` follows redirects itself, since each host has its own proxy and credentials.
            let config = Agent::config_builder()
                .tls_config(tls.build())
                .max_redirects(0)
                .http_status_as_error(false)
                .timeout_connect(Some(PATIENCE))
                .timeout_per_read(Some(PATIENCE));
            config.build().new_agent()
        };
        Ok(Self {
            checking: agent(false),
            trusting: agent(true),
            trusted_hosts: settings.trusted_hosts.clone().unwrap_or_default(),
            proxy: settings.proxy.clone(),
            credentials: HashMap::new(),
            logins: logins().unwrap_or_default(),
        })
    }

    /// Parses an address that the user gave, and keeps its credentials for requests to that server.
    pub fn adopt(&mut self, address: &str) -> Result<Url> {
        let (scheme, rest) = address.split_once("://").unwrap_or(("https", address));
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (secret, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        // A password with a `/` is not told from a path, so the error must not quote the address.
        let url = Url::parse(format!("{scheme}://{host}{path}")).map_err(|_| {
            anyhow!(
                "the address of a package index is not valid; percent-encode its special characters"
            )
        })?;
        if !secret.is_empty() {
            let (user, password) = secret.split_once(':').unwrap_or((secret, ""));
            let pair = percent_decode_str(&format!("{user}:{password}")).collect();
            self.credentials.insert(origin(&url), pair);
        }
        Ok(url)
    }

    /// The answer, whatever its status, and the address that gave it.
    pub fn get(&self, url: &Url, header: (&str, &str)) -> Result<(Url, Response<Body>)> {
        let mut url = url.clone();
        for _ in 0..MAX_REDIRECTS {
            let response = self.ask(&url, header)?;
            match response.headers().get("Location").filter(|_| response.status().is_redirection())
            {
                Some(location) => url = resolve(&url, location.to_str()?)?,
                None => return Ok((url, response)),
            }
        }
        bail!("{} redirects without end", origin(&url))
    }

    fn ask(&self, url: &Url, (name, value): (&str, &str)) -> Result<Response<Body>> {
        let uri: Uri = url.as_str().parse()?;
        let host = uri.host().unwrap_or_default();
        let is_trusted = self.trusted_hosts.iter().any(|trusted| {
            let trusted = trusted.trim_start_matches("https://");
            trusted == host || Some(trusted) == url.authority()
        });
        let agent = if is_trusted { &self.trusting } else { &self.checking };
        let mut request = agent.get(&uri).header(name, value);
        if let Some(pair) = self.credentials.get(&origin(url)).or(self.logins.get(host)) {
            request =
                request.header("Authorization", format!("Basic {}", BASE64_STANDARD.encode(pair)));
        }
        let proxy = self.proxy_for(url.scheme(), &uri)?;
        let way =
            proxy.as_ref().map(|it| format!(" through the proxy {}:{}", it.host(), it.port()));
        request.config().proxy(proxy).build().call().map_err(|error| {
            let advice = match error.to_string().contains("certificate") {
                true => "; if your network has an authority of its own, set PIP_CERT to its file",
                false => "",
            };
            anyhow!("cannot reach {}{}: {error}{advice}", origin(url), way.unwrap_or_default())
        })
    }

    fn proxy_for(&self, scheme: &str, uri: &Uri) -> Result<Option<Proxy>> {
        let either_case = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase()));
        let address = (self.proxy.clone())
            .or_else(|| either_case(&format!("{scheme}_proxy")))
            .or_else(|| either_case("all_proxy"))
            .or_else(|| variable("CARGO_HTTP_PROXY"));
        let exceptions = either_case("no_proxy").unwrap_or_default();
        let mut exceptions = exceptions
            .split(',')
            .map(|domain| domain.trim().trim_start_matches(['*', '.']).to_lowercase());
        let host = format!(".{}", uri.host().unwrap_or_default().to_lowercase());
        let is_exempt = either_case("no_proxy").as_deref() == Some("*")
            || exceptions.any(|domain| host.ends_with(&format!(".{domain}")));
        let proxy = address.filter(|_| !is_exempt).map(|address| Proxy::new(&address));
        proxy.transpose().context("the proxy's address is not of the form http://HOST:PORT")
    }
}

/// Where a link on the page at `base` leads.
pub fn resolve(base: &Url, link: &str) -> Result<Url> {
    Ok(base.resolve(&IriRef::parse(link)?)?)
}

/// The scheme, host and port. Unlike a path or a query, they hold no token.
pub fn origin(url: &Url) -> String {
    let authority = url.authority().unwrap_or_default();
    format!("{}://{}", url.scheme(), authority.rsplit('@').next().unwrap_or_default())
}

/// Fails unless the server did what was asked.
pub fn check_status(url: &Url, response: &Response<Body>) -> Result<()> {
    let status = response.status();
    let advice = match status.as_u16() {
        401 | 403 => "; put your user and password into the index's address, or into ~/.netrc",
        407 => "; put your user and password into the proxy's address",
        _ => "",
    };
    ensure!(status.is_success(), "{} answers {status}{advice}", origin(url));
    Ok(())
}

fn logins() -> Option<HashMap<String, Vec<u8>>> {
    let file =
        variable("NETRC").map(Into::into).or_else(|| Some(env::home_dir()?.join(".netrc")))?;
    let machines = Netrc::parse(fs::read_to_string(file).ok()?, true).ok()?.machines;
    let pairs = machines.into_iter().filter_map(|machine| {
        let [user, password] = [machine.login, machine.password].map(Option::unwrap_or_default);
        Some((machine.name?, format!("{user}:{password}").into_bytes()))
    });
    Some(pairs.collect())
}

fn read_pem(file: &Path) -> Result<(Vec<Certificate<'static>>, Option<PrivateKey<'static>>)> {
    let read = || {
        let (mut certificates, mut key) = (Vec::new(), None);
        for item in parse_pem(&fs::read(file)?) {
            match item? {
                PemItem::Certificate(certificate) => certificates.push(certificate),
                PemItem::PrivateKey(found) => key = Some(found),
                _ => {}
            }
        }
        ensure!(!certificates.is_empty(), "it holds none in PEM format");
        Ok((certificates, key))
    };
    read().with_context(|| format!("cannot read the certificates in {}", file.display()))
}
