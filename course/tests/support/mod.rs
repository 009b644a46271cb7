//! Copies of the course for tests to work in.

#![allow(dead_code, reason = "each test program uses a part")]

mod borrow;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use course_copy::Course;
use course_copy::archive::Contents;
use course_copy::release::MAX_FILE_BYTES;

pub const LAB: &str = "lab2-tiled";
/// In this lab, `crossover` needs `stopwatch`.
pub const FIRST_LAB: &str = "lab0-setup";

pub const TAKING_AN_EXERCISE: &str =
    "run hint watch debug reset cuda asm profile sanitize submit s dispatch";

/// The course that these tests are part of.
pub fn origin() -> Folder {
    Folder(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned())
}

/// It is built on the first call, since cargo builds only a package's own programs for its tests.
pub fn staffs_program() -> &'static Path {
    static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
        let (status, said) = finish(course_copy::cargo::command(&origin().0).args([
            "build",
            "--package",
            "course-staff",
        ]));
        assert_eq!(status, 0, "{said}");
        Path::new(env!("CARGO_BIN_EXE_course")).with_file_name("course-staff")
    });
    &PROGRAM
}

/// A folder that holds a copy of the course.
pub struct Folder(pub PathBuf);

impl Folder {
    /// `cargo lab` with these arguments, which no space may be part of.
    pub fn command(&self, arguments: &str) -> Command {
        // `cargo lab` would build that program again in each copy. The guard in `released` goes that way.
        let is_staffs = ["grade ", "marks "].iter().any(|command| arguments.starts_with(command));
        let mut lab = Command::new(if is_staffs {
            staffs_program()
        } else {
            env!("CARGO_BIN_EXE_course").as_ref()
        });
        lab.args(arguments.split(' '))
            .current_dir(&self.0)
            .env("WARPLAB_BACKEND", "emulator")
            .env_remove("CARGO_TARGET_DIR");
        lab
    }

    /// The exit status, and all that it printed.
    pub fn try_lab(&self, arguments: &str) -> (i32, String) {
        finish(&mut self.command(arguments))
    }

    /// What it printed. It must succeed.
    pub fn lab(&self, arguments: &str) -> String {
        let (status, text) = self.try_lab(arguments);
        assert_eq!(status, 0, "cargo lab {arguments}:\n{text}");
        text
    }

    /// Hands out a copy into `dest`.
    pub fn hand_out(&self, dest: &Path, options: &str) -> Folder {
        let (status, text) = finish(self.command(format!("handout {options}").trim()).arg(dest));
        assert_eq!(status, 0, "{text}");
        Folder(dest.to_owned())
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.0.join(path).parent().unwrap()).unwrap();
        fs::write(self.0.join(path), text).unwrap();
    }

    /// Writes a file that can be run.
    #[cfg(unix)]
    pub fn write_script(&self, path: &str, text: impl AsRef<[u8]>) {
        use std::os::unix::fs::PermissionsExt;

        self.write(path, text);
        fs::set_permissions(self.0.join(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Shortens the builds of a package that runs little here.
    pub fn leave_unoptimised(&self, package: &str) {
        let mut manifest: toml_edit::DocumentMut = self.read("Cargo.toml").parse().unwrap();
        manifest["profile"]["dev"]["package"][package]["opt-level"] = toml_edit::value(0);
        self.write("Cargo.toml", manifest.to_string());
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) {
        assert!(self.read(path).contains(old), "{path} has no {old:?}");
        self.write(path, self.read(path).replacen(old, new, 1));
    }
}

pub fn finish(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    (
        output.status.code().unwrap_or(-1),
        String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
    )
}

/// A fresh copy with [`LAB`], under `target/tmp/<name>`, whose builds will go to its folder `target`.
pub fn built_copy(name: &str, options: &str, target: &str) -> Folder {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let _ = fs::remove_dir_all(&home);
    let copy = origin().hand_out(&home.join("warplab"), format!("--labs {LAB} {options}").trim());
    copy.borrow_builds(target);
    copy
}

impl Folder {
    /// Leaves only the labs to compile: `target` gets the libraries that were built for these tests, and
    /// their sources get the times that cargo knows.
    pub fn borrow_builds(&self, target: &str) {
        let course = Course::open(&origin().0).unwrap();
        for path in Contents::read(&self.0, &|_| Some(MAX_FILE_BYTES)).unwrap().files.keys() {
            course.lend_time(path, &self.0).unwrap();
        }
        let built = Path::new(env!("CARGO_BIN_EXE_course")).parent().unwrap();
        borrow::builds(&course.root, built, &self.0.join(target).join("debug")).unwrap();
    }
}

/// A solution as a student might have written it.
pub fn solved(level: &str) -> String {
    origin().read(&format!("{LAB}/src/solutions/{level}.rs")) + "// Mine.\n"
}
