//! The public index, for a user who has configured no other.
//!
//! Its address is not written down here. `update-informer` is a small client that knows it, and that
//! lets us supply the HTTP. So we see which server it would ask, and nothing is sent.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use update_informer::Check;
use update_informer::http_client::{HeaderMap, HttpClient};
use update_informer::registry::PyPI;

use crate::http::{Url, resolve};

/// Refuses each request, with its address as the error.
struct Echo;

impl HttpClient for Echo {
    fn get<T: DeserializeOwned>(
        url: &str,
        _: Duration,
        _: HeaderMap,
    ) -> update_informer::Result<T> {
        Err(url.into())
    }
}

pub fn address() -> Result<String> {
    // With no interval it keeps no cache.
    let question = update_informer::new(PyPI, "any", "0.0.0").interval(Duration::ZERO);
    let asked = question.http_client(Echo).check_version().err();
    let url = asked.and_then(|url| Url::parse(url.to_string()).ok());
    let url = url.context("no package index is known; set PIP_INDEX_URL")?;
    Ok(resolve(&url, "/simple/")?.into_inner())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_library_names_an_index() {
        let address = super::address().unwrap();
        let host = address.strip_prefix("https://").and_then(|rest| rest.strip_suffix("/simple/"));
        assert!(host.is_some_and(|host| host.contains('.') && !host.contains('/')), "{address}");
    }
}
