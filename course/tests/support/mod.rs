//! Copies of the course for tests to work in.

#![allow(dead_code, reason = "each test program uses a part")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const LAB: &str = "lab2-tiled";

/// The course that these tests are part of.
pub fn origin() -> Folder {
    Folder(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned())
}

/// A folder that holds a copy of the course.
pub struct Folder(pub PathBuf);

impl Folder {
    /// `cargo lab` with these arguments, which no space may be part of.
    pub fn command(&self, arguments: &str) -> Command {
        let mut lab = Command::new(env!("CARGO_BIN_EXE_course"));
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

/// A fresh copy with one lab, under `target/tmp/<name>`. Its builds are kept between runs, and its
/// dependencies are not optimised: the first build is most of what these tests cost.
pub fn built_copy(name: &str, options: &str) -> Folder {
    let home = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    let (course, kept) = (home.join("warplab"), home.join("kept-target"));
    let _ = fs::rename(course.join("target"), &kept);
    let _ = fs::remove_dir_all(&course);
    let copy = origin().hand_out(&course, &format!("--labs {LAB} {options}"));
    let _ = fs::rename(kept, course.join("target"));
    copy.replace(
        "Cargo.toml",
        "[profile.dev.package.\"*\"]\n",
        "[profile.dev.package.\"*\"]\nopt-level = 0\n",
    );
    copy
}

/// A solution as a student might have written it.
pub fn solved(level: &str) -> String {
    origin().read(&format!("{LAB}/src/solutions/{level}.rs")) + "// Mine.\n"
}
