//! A server in a process of its own, on loopback.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use course_copy::archive::Contents;
use lab_schema::stored;
use rusqlite::Connection;
use tempfile::TempDir;

use super::user::User;
use super::{EXERCISE, origin, stand_in};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_course-server");
/// What each solution in the stand-in's course holds, and each manual of its lab that is not open.
pub const SOLVED: &str = "THE-SOLUTION";
pub const UNOPENED: &str = "NOT-YET-OPEN";
pub const ROSTER: &str =
    "id,name,email\nann,Ann Lee,ann@example.edu\nbo,Bo <b>Berg</b>,\ncy,=Cy,\n";

/// An assignment on `lab2-tiled`, with these further lines under `[assignment]`.
pub fn week1(policy: &str) -> String {
    format!(
        "format = 1\n[assignment]\nname = 'week1'\nzone = 'UTC'\n{policy}\n\
         [[exercise]]\nname = 'tile-loop'\ncorrect = 4\ngoal = 2\n[[exercise]]\nname = 'lab2-tiled/any-size'\ncorrect = 3\n"
    )
}

pub fn week2(opens: &str) -> String {
    format!(
        "format = 1\n[assignment]\nname = 'week2'\nzone = 'UTC'\nopens = {opens}\n\
         [[exercise]]\nname = 'lab0-setup'\ncorrect = 1\n[[exercise]]\nname = 'lab1-reduction'\ncorrect = 1\n"
    )
}

pub struct Server {
    pub home: TempDir,
    /// Of the course.
    pub root: PathBuf,
    pub data: PathBuf,
    /// With these the real judge runs, and without them the stand-in.
    options: Option<Vec<String>>,
    process: Option<Child>,
    pub address: String,
    /// By each student's id, and under `staff`.
    pub pincodes: BTreeMap<String, String>,
}

/// Three labs, and little else. The one that `week2` opens is said to give away an exercise of `week1`.
pub fn write_small_course(root: &Path) {
    let tops = [
        "Cargo.toml",
        "README.md",
        "course.toml",
        "docs",
        "lab0-setup",
        "lab1-reduction",
        "lab2-tiled",
    ];
    let filter = |path: &str| tops.contains(&path.split('/').next().unwrap()).then_some(1 << 20);
    // By this a command knows the root.
    stored::write(&root.join("gpu/device/Cargo.toml"), b"").unwrap();
    for (path, mut bytes) in Contents::read(&origin().root, &filter).unwrap().files {
        if path.contains("/solutions/") {
            bytes.extend(format!("// {SOLVED}\n").bytes());
        } else if path == "lab0-setup/README.md" || path == "lab1-reduction/README.md" {
            bytes.extend(UNOPENED.bytes());
        }
        if path == "lab0-setup/exercises.toml" {
            bytes.extend(format!("[[leak]]\nfile = 'main.rs'\nanswers = ['{EXERCISE}']\n").bytes());
        }
        stored::write(&root.join(path), &bytes).unwrap();
    }
}

impl Server {
    /// The stand-in, with the usual class. `week2` opens in the far future.
    pub fn usual() -> Self {
        Self::stand_in(&week1(""), ROSTER)
    }

    pub fn stand_in(rubric: &str, roster: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().join("course");
        write_small_course(&root);
        fs::write(home.path().join("week2.toml"), week2("2999-01-01")).unwrap();
        Self::first_start(home, root, rubric, roster, None)
    }

    /// The program itself, in the course at `root`.
    pub fn real(root: &Path, rubric: &str, roster: &str, options: &[&str]) -> Self {
        let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let options = options.iter().map(|option| option.to_string()).collect();
        Self::first_start(home, root.to_owned(), rubric, roster, Some(options))
    }

    fn first_start(
        home: TempDir,
        root: PathBuf,
        rubric: &str,
        roster: &str,
        options: Option<Vec<String>>,
    ) -> Self {
        fs::write(home.path().join("week1.toml"), rubric).unwrap();
        fs::write(home.path().join("roster.csv"), roster).unwrap();
        let (data, address) = (home.path().join("data"), "http://127.0.0.1:0".to_owned());
        let mut server =
            Self { home, root, data, options, process: None, address, pincodes: BTreeMap::new() };
        server.start();
        let file = fs::read(server.data.join("pincodes.csv")).unwrap();
        let rows = course_grader::table::read(&file, &["id"]).unwrap();
        server.pincodes.extend(rows[1..].iter().map(|row| (row[0].clone(), row[3].clone())));
        server
    }

    /// At the same address as before, if it has run before.
    pub fn start(&mut self) {
        let (file, listen) = (|name| self.home.path().join(name), &self.address["http://".len()..]);
        let mut command = match &self.options {
            Some(options) => {
                let mut real = Command::new(PROGRAM);
                real.args(options).args(["--listen", listen]).arg("--data").arg(&self.data);
                real.arg("--rubric")
                    .arg(file("week1.toml"))
                    .arg("--roster")
                    .arg(file("roster.csv"));
                real
            }
            None => {
                let mut stand_in = Command::new(std::env::current_exe().unwrap());
                stand_in.env(stand_in::VARIABLE, listen).arg(&self.data);
                stand_in.args(["week1.toml", "week2.toml", "roster.csv"].map(file));
                stand_in
            }
        };
        let log = File::options().append(true).create(true).open(file("log")).unwrap();
        command
            .current_dir(&self.root)
            .env_remove("CARGO_TARGET_DIR")
            .stdout(Stdio::piped())
            .stderr(log);
        let process = self.process.insert(command.spawn().unwrap());
        for line in BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap) {
            let last_word = line.rsplit(' ').next().unwrap().to_owned();
            if line.starts_with("The staff's pincode") {
                self.pincodes.insert("staff".to_owned(), last_word);
            } else if line.starts_with("The server is at") {
                self.address = last_word;
                return;
            }
        }
        panic!("the server did not start:\n{}", self.log());
    }

    pub fn id(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// It gets no chance to tidy up.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    /// As the system would ask it to. It must end well.
    pub fn stop(&mut self) {
        assert!(Command::new("kill").arg(self.id().to_string()).status().unwrap().success());
        assert!(self.process.take().unwrap().wait().unwrap().success(), "{}", self.log());
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.home.path().join("log")).unwrap()
    }

    pub fn nobody(&self) -> User {
        User::new(&self.address)
    }

    /// As the terminal's client is.
    pub fn user(&self, name: &str) -> User {
        self.nobody().with_pincode(&self.pincodes[name])
    }

    pub fn browser(&self, name: &str) -> User {
        self.nobody().signed_in(&self.pincodes[name])
    }

    pub fn database(&self) -> Connection {
        Connection::open(self.data.join("gradebook.sqlite")).unwrap()
    }

    pub fn count(&self, rows: &str) -> u32 {
        self.database()
            .query_one(&format!("SELECT count(*) FROM {rows}"), (), |row| row.get(0))
            .unwrap()
    }

    /// Makes or removes one of the stand-in's files.
    pub fn switch(&self, name: &str, is_on: bool) {
        let path = self.root.join(name);
        if is_on { fs::write(path, "") } else { fs::remove_file(path) }.unwrap();
    }

    /// Whether `cargo lab serve` succeeds with these arguments, and all that it prints.
    pub fn command(&self, arguments: &[&dyn AsRef<std::ffi::OsStr>]) -> (bool, String) {
        let ran = Command::new(PROGRAM).args(arguments).current_dir(&self.root).output().unwrap();
        (
            ran.status.success(),
            String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned(),
        )
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let troubles = log.lines().filter(|line| !line.contains("\"INFO\""));
            troubles.take(20).for_each(|line| eprintln!("{line}"));
        }
    }
}
