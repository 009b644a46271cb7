//! A package index on loopback, which is also a proxy for itself.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Condvar, Mutex};
use std::thread;

use rustls::{ServerConfig, ServerConnection, StreamOwned};

/// How the index behaves.
#[derive(Default)]
pub struct Behaviour {
    /// Each file's name and content.
    pub files: HashMap<String, Vec<u8>>,
    /// The `Authorization` that it demands.
    pub login: Option<&'static str>,
    /// The server to which it sends those who ask for a file.
    pub files_are_at: Option<String>,
    pub ignores_ranges: bool,
    /// How many more downloads it breaks off, after [`PART`] bytes.
    pub cuts: u32,
    /// Whether it holds a connection open before it breaks off, until this is unset.
    pub stalls: bool,
    /// The head of each request so far, in lower case.
    pub requests: Vec<String>,
}

pub const PART: usize = 1000;

type Shared = (Mutex<Behaviour>, Condvar);

pub struct Server {
    /// Such as `http://127.0.0.1:4000`.
    pub address: String,
    shared: Arc<Shared>,
}

impl Server {
    pub fn start(files: HashMap<String, Vec<u8>>, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let scheme = if tls.is_some() { "https" } else { "http" };
        let address = format!("{scheme}://{}", listener.local_addr().unwrap());
        let shared =
            Arc::new((Mutex::new(Behaviour { files, ..Behaviour::default() }), Condvar::new()));
        let server = Self { address, shared: shared.clone() };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (shared, tls) = (shared.clone(), tls.clone());
                thread::spawn(move || match tls {
                    Some(tls) => answer(
                        StreamOwned::new(ServerConnection::new(tls).unwrap(), stream),
                        &shared,
                    ),
                    None => answer(stream, &shared),
                });
            }
        });
        server
    }

    pub fn index(&self) -> String {
        format!("{}/simple", self.address)
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut Behaviour) -> R) -> R {
        let result = work(&mut self.shared.0.lock().unwrap());
        self.shared.1.notify_all();
        result
    }

    /// How many requests so far had `words` in their heads.
    pub fn count(&self, words: &str) -> usize {
        self.with(|it| it.requests.iter().filter(|head| head.contains(words)).count())
    }
}

fn answer(mut stream: impl Read + Write, (behaviour, changed): &Shared) -> io::Result<()> {
    let lines = BufReader::new(&mut stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
    let header = |name: &str| {
        let mut fields = head.iter().filter_map(|line| line.split_once(": "));
        fields.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    };
    let mut it = behaviour.lock().unwrap();
    it.requests.push(head.join("\n").to_lowercase() + "\n");

    let name = target.split('?').next().unwrap().trim_end_matches('/').rsplit('/').next().unwrap();
    let (status, body): (String, Vec<u8>) = if head[0].starts_with("CONNECT") {
        ("403 No tunnels".into(), Vec::new())
    } else if it.login.is_some() && header("authorization") != it.login {
        ("401 Unauthorized".into(), Vec::new())
    } else if target.contains("/simple/") {
        let files = it.files.keys().filter(|file| file.starts_with(&name.replace('-', "_")));
        let link =
            |file| format!("<a href='../../files/{file}?a=1&amp;b=2#sha256=0'>{file}</a><br>");
        let page: String = files.map(link).collect();
        (if page.is_empty() { "404 Not Found" } else { "200 OK" }.into(), page.into())
    } else if let Some(other) = &it.files_are_at {
        (format!("302 Found\r\nLocation: {other}{target}"), Vec::new())
    } else {
        assert!(target.ends_with("?a=1&b=2"), "{target}");
        let range = header("range").filter(|_| !it.ignores_ranges);
        match range.map(|range| range["bytes=".len()..range.len() - 1].parse::<usize>().unwrap()) {
            Some(start) => ("206 Partial Content".into(), it.files[name][start..].to_vec()),
            None => ("200 OK".into(), it.files[name].clone()),
        }
    };
    write!(
        stream,
        "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    )?;
    if it.cuts > 0 && target.contains("/files/") {
        it.cuts -= 1;
        stream.write_all(&body[..PART.min(body.len())])?;
        drop(changed.wait_while(it, |it| it.stalls));
        return Ok(());
    }
    stream.write_all(&body)?;
    stream.flush()
}
