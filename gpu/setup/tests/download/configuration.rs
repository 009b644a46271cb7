//! The user's index, credentials, proxy and certificates.

use std::collections::HashMap;
use std::process::Command;
use std::sync::Arc;

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::server::Server;
use crate::user::{User, wheels};

/// `ada` and `p@ss#word`.
const LOGIN: &str = "Basic YWRhOnBAc3Mjd29yZA==";

#[test]
fn each_variable_and_file_of_pip_and_uv_can_name_the_index() {
    for variable in ["PIP_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_INDEX"] {
        let user = User::new();
        user.installs(
            user.command().env_remove("PIP_INDEX_URL").env(variable, user.server.index()),
        );
    }
    let files = [
        (".config/pip/pip.conf", "\u{FEFF}# Ours.\r\n[global]\r\nindex-url = INDEX\r\n"),
        (".pip/pip.conf", "[global]\nindex-url = INDEX/no\n[install]\nindex_url: INDEX/"),
        (".config/pip/pip.conf", "[global]\nextra-index-url =\n    file:///absent\n    INDEX\n"),
        (".config/uv/uv.toml", "[[index]]\nurl = 'INDEX'\ndefault = true"),
        (".config/uv/uv.toml", "managed = true\n[pip]\nindex-url = 'INDEX'"),
    ];
    for (name, text) in files {
        let user = User::new();
        user.write(name, text.replace("INDEX", &user.server.index()));
        let mut command = user.bare_command();
        // This machine's own files for pip would come before the user's for uv.
        command.envs(name.contains("uv").then_some(("PIP_CONFIG_FILE", "/dev/null")));
        user.installs(&mut command);
        assert_eq!(user.server.count("connect "), 0, "{text}");
    }
}

#[test]
fn a_variable_comes_before_a_file() {
    let (user, other) = (User::new(), Server::start(wheels(), None));
    user.write(".config/pip/pip.conf", format!("[global]\nindex-url = {}", other.index()));
    user.installs(user.bare_command().env("PIP_INDEX_URL", user.server.index()));
    assert_eq!(other.count("get "), 0);
}

#[test]
fn a_damaged_file_is_named_and_not_quoted() {
    let user = User::new();
    user.write(".config/uv/uv.toml", "\nindex-url = 'http://ada:secret@127.0.0.1");
    let said = user.fails(&mut user.bare_command(), "uv.toml: line 2");
    assert!(!said.contains("secret"), "{said}");
}

#[test]
fn a_folder_of_wheels_needs_no_network() {
    let user = User::new();
    let mut command = user.command();
    command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", "stick");
    user.fails(&mut command, "stick does not have it");
    for (name, bytes) in wheels() {
        user.write(&format!("stick/{name}"), bytes);
    }
    user.installs(&mut command);
    assert_eq!(user.server.count("get "), 0);
}

#[test]
fn credentials_go_to_the_index_alone_and_are_never_shown() {
    let (user, store) = (User::new(), Server::start(wheels(), None));
    user.server.with(|it| (it.login, it.files_are_at) = (Some(LOGIN), Some(store.address.clone())));
    let with = |secret: &str| user.server.index().replace("//", &format!("//{secret}@"));

    let refused = user.fails(user.command().env("PIP_INDEX_URL", with("ada:wrong")), "401");
    let accepted = user.installs(user.command().env("PIP_INDEX_URL", with("ada:p@ss%23word")));
    assert!(!refused.contains("wrong") && !accepted.contains("word"), "{refused}{accepted}");
    assert_eq!((store.count("get /files"), store.count("authorization")), (2, 0));
}

#[test]
fn credentials_may_be_in_netrc_or_in_uvs_variables() {
    let user = User::new();
    user.server.with(|it| it.login = Some(LOGIN));
    user.write(
        ".netrc",
        "# The campus mirror.\nmachine 127.0.0.1\n  login ada\n  password p@ss#word\n",
    );
    user.installs(&mut user.command());

    let user = User::new();
    user.server.with(|it| it.login = Some(LOGIN));
    let mut command = user.command();
    command
        .env_remove("PIP_INDEX_URL")
        .env("UV_DEFAULT_INDEX", format!("our-own={}", user.server.index()));
    command.env("UV_INDEX_OUR_OWN_USERNAME", "ada").env("UV_INDEX_OUR_OWN_PASSWORD", "p@ss#word");
    user.installs(&mut command);
}

#[test]
fn a_proxy_is_used_with_its_credentials_unless_the_host_is_exempt() {
    for variable in ["http_proxy", "HTTP_PROXY", "PIP_PROXY", "all_proxy"] {
        let (user, proxy) = (User::new(), Server::start(wheels(), None));
        let address = proxy.address.replace("//", "//ada:p%40ss%23word@");
        user.installs(user.command().env(variable, address).env("no_proxy", "7.0.0.1, example"));
        let login = format!("proxy-authorization: {}", LOGIN.to_lowercase());
        assert_eq!((user.server.count("get "), proxy.count(&login)), (0, 4), "{variable}");
    }
    let (user, proxy) = (User::new(), Server::start(HashMap::new(), None));
    user.installs(user.command().env("http_proxy", &proxy.address));
    assert_eq!(proxy.count("get "), 0);
}

#[test]
fn a_proxy_that_refuses_a_tunnel_is_named() {
    let (user, proxy) = (User::new(), Server::start(HashMap::new(), None));
    let mut command = user.command();
    command.env("PIP_INDEX_URL", user.server.index().replace("http", "https"));
    command.env("https_proxy", &proxy.address).env_remove("no_proxy");
    user.fails(&mut command, &format!("through the proxy {}", &proxy.address["http://".len()..]));
    assert_eq!(proxy.count("connect 127.0.0.1"), 1);
}

#[test]
fn an_unknown_certificate_is_refused_until_the_user_trusts_it() {
    let folder = tempfile::tempdir().unwrap();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=index \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
                   -keyout key.pem -out certificate.pem";
    let made = Command::new("openssl").args(request.split(' ')).current_dir(&folder).output();
    if !made.is_ok_and(|made| made.status.success()) {
        return println!("skipped: `openssl` cannot make a certificate here");
    }
    let [key, certificate] = ["key.pem", "certificate.pem"].map(|name| folder.path().join(name));
    #[allow(deprecated, reason = "this is the provider that the set-up uses")]
    let builder = ServerConfig::builder();
    let tls = builder.with_no_client_auth().with_single_cert(
        vec![CertificateDer::from_pem_file(&certificate).unwrap()],
        PrivateKeyDer::from_pem_file(key).unwrap(),
    );
    let index = Server::start(wheels(), Some(Arc::new(tls.unwrap()))).index();

    let file = certificate.to_str().unwrap();
    for (name, value) in
        [("PIP_CERT", file), ("SSL_CERT_FILE", file), ("PIP_TRUSTED_HOST", "127.0.0.1")]
    {
        let user = User::new();
        user.fails(user.command().env("PIP_INDEX_URL", &index), "set PIP_CERT");
        user.installs(user.command().env("PIP_INDEX_URL", &index).env(name, value));
    }
}
