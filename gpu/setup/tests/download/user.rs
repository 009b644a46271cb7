//! A user with an empty home folder, and made-up packages to install.

use std::collections::HashMap;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::io::{Cursor, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use ring::digest::{SHA256, digest};
use tempfile::TempDir;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::server::Server;

pub const KERNELS: &str = "made_up_nvrtc-1.0-py3-none-any.whl";
pub const PROGRAMS: &str = "made_up_nvcc-1.0-py3-none-any.whl";
pub const LIBRARY: &str = "lib/libmade-up.so";
/// The size of each file in a wheel.
const SIZE: usize = 4000;

/// A wheel with files of these names.
pub fn wheel(names: &[&str]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for name in names {
        let mode = if name.contains("/bin/") { 0o744 } else { 0o644 };
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        archive.start_file(name, stored.unix_permissions(mode)).unwrap();
        archive.write_all(&content()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn content() -> Vec<u8> {
    (0..SIZE).map(|position| (position % 251) as u8).collect()
}

pub fn wheels() -> HashMap<String, Vec<u8>> {
    let library = format!("nvidia/cu13/{LIBRARY}");
    let kernels = wheel(&[&library, "made_up.dist-info/licenses/License.txt"]);
    let programs = wheel(&["nvidia/cu13/bin/nvcc", "made_up.dist-info/RECORD"]);
    [(KERNELS.to_owned(), kernels), (PROGRAMS.to_owned(), programs)].into()
}

pub struct User {
    pub home: TempDir,
    pub server: Server,
}

impl User {
    pub fn new() -> Self {
        Self::wanting(wheels())
    }

    /// The list of packages has these, and so has the server.
    pub fn wanting(wheels: HashMap<String, Vec<u8>>) -> Self {
        let entry = |file| {
            let wheel: &Vec<u8> = &wheels[file];
            let sum: String =
                digest(&SHA256, wheel).as_ref().iter().map(|b| format!("{b:02x}")).collect();
            format!(
                "[[{OS}-{ARCH}]]\nfile = '{file}'\nsha256 = '{sum}'\nbytes = {}\nunpacked = {}\n\
                 is_extra = {}\n",
                wheel.len(),
                2 * SIZE,
                file == PROGRAMS
            )
        };
        let list = entry(KERNELS) + &entry(PROGRAMS);
        let home = tempfile::Builder::new().prefix("zoë's home ").tempdir().unwrap();
        let user = Self { home, server: Server::start(wheels, None) };
        user.write("list.toml", list);
        user
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Something in the download's folder.
    pub fn file(&self, name: &str) -> PathBuf {
        self.home.path().join(".cargo/warplab/cuda").join(name)
    }

    /// The set-up, told of no index.
    pub fn bare_command(&self) -> Command {
        self.program(&["--download-only"])
    }

    fn program(&self, options: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_warplab-setup"));
        command.args(options).arg("--packages=list.toml").current_dir(self.home.path());
        command.env_clear().env("HOME", self.home.path());
        // If a setting were missed, the request for another index would end at this proxy.
        command.env("all_proxy", &self.server.address).env("no_proxy", "127.0.0.1");
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// The set-up, told of the server's index, and of nothing in this machine's files.
    pub fn command(&self) -> Command {
        self.command_with(&["--download-only"])
    }

    pub fn command_with(&self, options: &[&str]) -> Command {
        let mut command = self.program(options);
        command.env("PIP_CONFIG_FILE", "/dev/null").env("UV_NO_CONFIG", "1");
        command.env("PIP_INDEX_URL", self.server.index());
        command
    }

    /// Runs a set-up that must install the library, and returns what it said.
    #[track_caller]
    pub fn installs(&self, command: &mut Command) -> String {
        let (status, said) = finish(command);
        assert_eq!(status, Some(0), "{said}");
        assert_eq!(fs::read(self.file("toolkit").join(LIBRARY)).unwrap(), content());
        said
    }

    /// Runs a set-up that must fail with these words, and leave no toolkit.
    #[track_caller]
    pub fn fails(&self, command: &mut Command, words: &str) -> String {
        let (status, said) = finish(command);
        assert!(status == Some(2) && said.contains(words), "{status:?}: {said}");
        assert!(!self.file("toolkit").exists() && !self.file("staging").exists());
        said
    }
}

pub fn finish(command: &mut Command) -> (Option<i32>, String) {
    let output = command.output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}
