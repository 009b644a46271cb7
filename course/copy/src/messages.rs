//! Reads what `cargo build` says in JSON.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Output;

use serde_json::Value;

fn parse(output: &[u8]) -> impl Iterator<Item = Value> {
    output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// What cargo made of a lab.
pub struct Artifact {
    pub program: PathBuf,
    pub out_dir: PathBuf,
    pub has_gpu_code: bool,
}

impl Artifact {
    /// `None` if the build failed.
    pub fn of(cargo: &Output) -> Option<Self> {
        let messages: Vec<_> = cargo.status.success().then(|| parse(&cargo.stdout))?.collect();
        let artifact = messages.iter().rfind(|message| message["executable"].is_string())?;
        let is_its_script = |message: &&Value| {
            message["out_dir"].is_string() && message["package_id"] == artifact["package_id"]
        };
        let script = messages.iter().find(is_its_script)?;
        Some(Self {
            program: artifact["executable"].as_str()?.into(),
            out_dir: script["out_dir"].as_str()?.into(),
            has_gpu_code: script["cfgs"].as_array()?.iter().any(|cfg| cfg == "has_gpu_code"),
        })
    }
}

/// The program that cargo built, and the library of each of `crates`. `None` if the build failed.
pub fn program_and_libraries(
    cargo: &Output,
    crates: &[&str],
) -> Option<(PathBuf, Vec<(String, PathBuf)>)> {
    let messages: Vec<_> = cargo.status.success().then(|| parse(&cargo.stdout))?.collect();
    let program = messages.iter().rev().find_map(|message| message["executable"].as_str())?;
    let library = |&name: &&str| {
        let artifact = messages.iter().find(|message| message["target"]["name"] == name)?;
        let mut files = artifact["filenames"].as_array()?.iter().filter_map(Value::as_str);
        Some((name.to_owned(), files.find(|file| file.ends_with(".rlib"))?.into()))
    };
    Some((program.into(), crates.iter().map(library).collect::<Option<_>>()?))
}

/// Each library and each crate of macros that a build made or found.
pub fn all_libraries(cargo: &Output) -> Vec<PathBuf> {
    let files = parse(&cargo.stdout).filter_map(|message| message["filenames"].as_array().cloned());
    let files = files.flatten().filter_map(|file| file.as_str().map(PathBuf::from));
    files.filter(|file| file.extension().is_some_and(|one| one == "rlib" || one == "so")).collect()
}

/// Why a lab did not build: each error, with the place that it points at.
#[derive(Clone)]
pub struct Errors(Vec<(Option<Place>, String)>);

#[derive(Clone)]
struct Place {
    file: String,
    line: u32,
    headline: String,
}

impl Errors {
    /// From what `cargo build --message-format=json` wrote to its two outputs.
    pub fn of(messages: &[u8], complaint: &str) -> Self {
        let error = |line: Value| {
            let error = Some(&line["message"]).filter(|message| message["level"] == "error")?;
            let mut spans = error["spans"].as_array().into_iter().flatten();
            let primary = spans.find(|span| span["is_primary"] == true);
            let place = primary.and_then(|span| {
                Some(Place {
                    file: span["file_name"].as_str()?.to_owned(),
                    line: span["line_start"].as_u64().unwrap_or_default() as u32,
                    headline: error["message"].as_str().unwrap_or_default().to_owned(),
                })
            });
            Some((place, error["rendered"].as_str()?.to_owned()))
        };
        let errors = Self(parse(messages).filter_map(error).collect());
        if errors.is_empty() { Self::in_no_file(complaint) } else { errors }
    }

    pub fn in_no_file(text: &str) -> Self {
        Self(vec![(None, text.to_owned())])
    }

    /// Those that point at one of `files`, which are given from the course's root on.
    pub fn within(&self, files: &[String]) -> Self {
        let is_within = |at: &Place| files.iter().any(|one| Path::new(one) == Path::new(&at.file));
        Self(
            self.0
                .iter()
                .filter(|(place, _)| place.as_ref().is_some_and(is_within))
                .cloned()
                .collect(),
        )
    }

    /// The file, the line and the headline of each that has a place.
    pub fn places(&self) -> impl Iterator<Item = (&str, u32, &str)> {
        let places = self.0.iter().filter_map(|(place, _)| place.as_ref());
        places.map(|place| (place.file.as_str(), place.line, place.headline.as_str()))
    }

    /// The text of the others, such as a linker's. These quote no code.
    pub fn without_place(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(place, _)| place.is_none()).map(|(_, text)| text.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// The first few, as the compiler wrote them.
impl fmt::Display for Errors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().take(5).try_for_each(|(_, text)| write!(f, "{text:.4000}"))
    }
}
