//! A copy of the course as it is handed out, and the record that it keeps of itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use lab_schema::catalog::{Catalog, Entry, STARTERS};
use lab_schema::stored::{self, Format, digest};
use serde::{Deserialize, Serialize};

use crate::archive::{self, Contents, Files};
use crate::course::{Course, Exercise};
use crate::text::text_of;

pub const WORKSPACE: &str = "Cargo.toml";
/// Says where this course's jobs run.
pub const CONFIG: &str = "course.toml";
pub const MANIFEST: &str = ".course/manifest.json";
/// Holds the files that students edit, as they were handed out.
pub const ORIGINALS: &str = ".course/originals";
pub const MAX_FILE_BYTES: u64 = 16 << 20;

/// All that a copy has beside its labs. Whatever else an instructor keeps here stays behind.
const SHARED: [&str; 21] = [
    ".cargo",
    ".devcontainer",
    ".gitattributes",
    ".gitignore",
    ".vscode",
    "Cargo.lock",
    "Cargo.toml",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "README.md",
    "appendix",
    "book",
    "book.toml",
    "common",
    "course",
    "course.toml",
    "docs",
    "gpu",
    "rust-analyzer.toml",
    "rust-toolchain.toml",
    "rustfmt.toml",
];
/// Its wrong programs are a line away from right ones.
const SELFTEST: &str = "selftest";
/// No student runs it, and its dependencies would lengthen their tests.
pub const SERVER: &str = "course/server";
const WITHHELD: &str = "//! The solutions of this lab are withheld from this copy of the course.\n";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format: Format,
    /// Seconds since 1970.
    pub made: u64,
    pub labs: Vec<String>,
    /// The digest of each file.
    pub files: BTreeMap<String, String>,
}

/// What a copy is to hold.
pub struct Selection {
    pub labs: Vec<String>,
    /// The labs that come with their solutions.
    pub solved: Vec<String>,
}

impl Selection {
    fn is_whole(&self, course: &Course) -> bool {
        self.solved.len() == course.labs.len()
    }

    /// The exercises whose solutions it lacks.
    pub fn withheld<'a>(&self, course: &'a Course) -> impl Iterator<Item = &'a Exercise> {
        course.exercises.iter().filter(|one| !self.solved.contains(&one.lab))
    }

    fn includes(&self, course: &Course, path: &str) -> bool {
        let (top, rest) = path.split_once('/').unwrap_or((path, ""));
        let is_litter = |part: &str| {
            part.starts_with(['.', '#'])
                || ["~", ".bak", ".orig", ".new", ".swp"].iter().any(|end| part.ends_with(end))
        };
        let is_test = rest.starts_with("tests/");
        // A copy such as `src/solutions-old` or `docs/solutions.pdf` is withheld too.
        let is_solution = rest.to_lowercase().contains("solution");
        // An archive may be anything, such as a packed answer, and the search for leaks cannot see into it.
        if rest.split('/').any(is_litter)
            || archive::stem_of(path).is_some()
            || Path::new(path).starts_with(SERVER)
        {
            false
        } else if self.labs.iter().any(|lab| lab == top) {
            // Any other C++ file is somebody's answer, or a part of one.
            let is_the_courses = is_solution
                || top_of(rest) == STARTERS
                || ["src/given/", "src/judge/"].iter().any(|folder| rest.starts_with(folder));
            let is_answer = is_cuda(rest) && !is_the_courses;
            !is_answer && (self.solved.iter().any(|lab| lab == top) || !is_test && !is_solution)
        } else if top == SELFTEST || top == "course" && rest.split('/').any(|part| part == "tests")
        {
            self.is_whole(course)
        } else {
            SHARED.contains(&top) && (!is_solution || self.is_whole(course))
        }
    }
}

fn top_of(path: &str) -> &str {
    path.split('/').next().unwrap_or(path)
}

fn is_cuda(path: &str) -> bool {
    path.ends_with(".cu") || path.ends_with(".cuh")
}

/// Fails if `path` lies where a handout would take it along, and where students' builds could read it.
pub fn require_private(course: &Course, path: &Path) -> Result<()> {
    // The path itself may not exist yet.
    let whole = std::path::absolute(path)?;
    let existing = whole.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default();
    let root = course.root.canonicalize()?;
    let mut public = SHARED.into_iter().chain(course.labs.iter().map(String::as_str));
    match public.find(|top| existing.starts_with(root.join(top))) {
        Some(top) => bail!(
            "{} is in {top}, which students get; keep it in the course's root, or outside the course",
            path.display()
        ),
        None => Ok(()),
    }
}

/// The files of a copy, as they now are in `course`.
pub fn files(course: &Course, selection: &Selection) -> Result<Files> {
    let filter = |path: &str| selection.includes(course, path).then_some(MAX_FILE_BYTES);
    let Contents { mut files, oversized, .. } = Contents::read(&course.root, &filter)?;
    ensure!(
        oversized.is_empty(),
        "a file may have at most 16 MiB, and these have more: {}",
        oversized.join(", ")
    );
    fit_members(&mut files, &selection.labs)?;
    // Cargo warns of a setting for a package that is absent.
    edit(&mut files, WORKSPACE, |manifest| {
        let packages = ["profile", "dev", "package"]
            .into_iter()
            .try_fold(manifest.as_table_mut() as &mut dyn toml_edit::TableLike, |table, key| {
                table.get_mut(key)?.as_table_like_mut()
            });
        packages.map(|packages| packages.remove("course-server"));
    })?;
    let withheld = || selection.labs.iter().filter(|lab| !selection.solved.contains(lab));
    for lab in withheld() {
        edit(&mut files, &format!("{lab}/Cargo.toml"), |manifest| drop(manifest.remove("test")))?;
    }
    // rustfmt looks for every module that is declared by hand, whatever its `cfg`.
    files.extend(
        withheld()
            .filter(|lab| course.has_table(lab))
            .map(|lab| (format!("{lab}/src/solutions.rs"), WITHHELD.into())),
    );
    Ok(files)
}

/// Fails if one of a copy's files is a solution that it withholds.
pub fn require_no_solution(course: &Course, selection: &Selection, files: &Files) -> Result<()> {
    let by_digest: BTreeMap<_, _> =
        files.iter().map(|(path, bytes)| (digest(bytes), path)).collect();
    for exercise in selection.withheld(course) {
        let solutions = [exercise.solution_path(), exercise.cuda_solution_path()];
        let mut solutions = solutions.iter().filter_map(|path| course.read(path).ok());
        if let Some(path) = solutions.find_map(|solution| by_digest.get(&digest(&solution))) {
            bail!(
                "{path} is the solution of {}; put the starter back, or move the file away",
                exercise.id()
            );
        }
    }
    Ok(())
}

fn edit(
    files: &mut Files,
    path: &str,
    change: impl FnOnce(&mut toml_edit::DocumentMut),
) -> Result<()> {
    let bytes = files.get_mut(path).with_context(|| format!("there is no {path}"))?;
    let mut document = text_of(bytes).parse()?;
    change(&mut document);
    *bytes = document.to_string().into_bytes();
    Ok(())
}

/// Makes the workspace's members the packages of `files` and `labs`. Cargo refuses a member that is
/// absent, and a pattern that matches nothing.
pub fn fit_members(files: &mut Files, labs: &[String]) -> Result<()> {
    let packages = files.keys().filter_map(|path| path.strip_suffix("/Cargo.toml"));
    let packages: Vec<_> = packages.map(str::to_owned).chain(labs.iter().cloned()).collect();
    edit_members(files, |members| {
        members.retain(|member| packages.iter().any(|package| covers(member, package)));
    })?;
    add_members(files, labs)
}

/// Makes `labs` members of the workspace.
pub fn add_members(files: &mut Files, labs: &[String]) -> Result<()> {
    edit_members(files, |members| {
        for lab in labs {
            if !members.iter().any(|member| covers(member, lab)) {
                members.push(lab);
            }
        }
    })
}

fn edit_members(files: &mut Files, change: impl FnOnce(&mut toml_edit::Array)) -> Result<()> {
    edit(files, WORKSPACE, |manifest| {
        manifest["workspace"]["members"].as_array_mut().map(change);
    })
}

fn covers(member: &toml_edit::Value, package: &str) -> bool {
    let member = member.as_str().unwrap_or_default();
    member.strip_suffix('*').map_or(member == package, |start| package.starts_with(start))
}

/// Adds the record that `update` and `reset` need.
pub fn seal(course: &Course, selection: &Selection, mut files: Files) -> Result<Files> {
    let digests = files.iter().map(|(path, bytes)| (path.clone(), digest(bytes))).collect();
    let manifest = Manifest {
        format: Format::default(),
        made: archive::now(),
        labs: selection.labs.clone(),
        files: digests,
    };
    let starters = course.exercises.iter().flat_map(|one| [one.path(), one.cuda_starter_path()]);
    for path in starters.chain([CONFIG.to_owned()]) {
        if let Some(bytes) = files.get(&path).cloned() {
            files.insert(format!("{ORIGINALS}/{path}"), bytes);
        }
    }
    files.insert(MANIFEST.to_owned(), stored::to_json(&manifest)?);
    Ok(files)
}

/// A file as it was handed out; in a clone, as the branch that it follows has it.
pub fn original(course: &Course, path: &str) -> Option<Vec<u8>> {
    course.read(&format!("{ORIGINALS}/{path}")).ok().or_else(|| {
        ["@{upstream}", "HEAD"].into_iter().find_map(|revision| {
            let shown = Command::new("git")
                .args(["show", &format!("{revision}:./{path}")])
                .current_dir(&course.root)
                .output()
                .ok()?;
            shown.status.success().then_some(shown.stdout)
        })
    })
}

/// A name for all in these files that decides verdicts and times. Mending a manual or a hint does not change it.
pub fn version_of_code<'a>(files: impl IntoIterator<Item = (&'a String, &'a Vec<u8>)>) -> String {
    let mut list = String::new();
    for (path, bytes) in files.into_iter().filter(|(path, _)| bears_on_verdicts(path)) {
        if path.ends_with(Catalog::FILE) {
            // A catalog decides which code a judge is given, and which earns nothing.
            let entries = Catalog::parse(&text_of(bytes)).into_iter().flat_map(|one| one.exercises);
            for Entry { name, file, calls, needs, cuda_host, earlier_starters, .. } in entries {
                list += &format!(
                    "{name} {file} {calls:?} {needs:?} {cuda_host:?} {earlier_starters:?}\n"
                );
            }
        } else if path == WORKSPACE {
            // Its members are only the labs that this copy has.
            let mut manifest: toml_edit::DocumentMut = text_of(bytes).parse().unwrap_or_default();
            manifest["workspace"]["members"] = toml_edit::Item::None;
            list += &manifest.to_string();
        } else {
            list += &format!("{path} {}\n", digest(bytes));
        }
    }
    format!("{}+{}", env!("CARGO_PKG_VERSION"), &digest(list.as_bytes())[..12])
}

/// A sort of file that is not known to be harmless does.
fn bears_on_verdicts(path: &str) -> bool {
    match path.split('/').collect::<Vec<_>>()[..] {
        [name] => [WORKSPACE, "Cargo.lock", "rust-toolchain.toml"].contains(&name),
        ["appendix" | "book" | "docs" | ".devcontainer" | ".vscode", ..] => false,
        ["course", part, ..] => ["copy", "grader"].contains(&part),
        _ => ![".md", ".png", ".svg"].iter().any(|ending| path.ends_with(ending)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_form_of_lab_has_solutions_and_only_one_with_a_table_gets_a_stub() {
        let root = tempfile::tempdir().unwrap();
        let course = Course { root: root.path().to_owned(), ..Course::example() };
        let write = |path: &str, text: &str| {
            stored::write(&root.path().join(path), text.as_bytes()).unwrap()
        };
        write(WORKSPACE, "workspace.members = ['lab*']");
        for path in ["Cargo.toml", "src/table.rs", "src/solutions/mod.rs"] {
            write(&format!("lab1-sum/{path}"), "");
        }
        write("lab2-tiled/Cargo.toml", "");
        write("lab2-tiled/src/solutions/basic.cu", "");
        assert!(course.has_solutions("lab1-sum") && !course.has_solutions("lab2-tiled"));
        write("lab2-tiled/src/solutions/basic/tile.rs", "");
        assert!(course.has_solutions("lab2-tiled"));

        let handout = files(&course, &Selection { labs: course.labs.clone(), solved: Vec::new() });
        let paths = handout.unwrap().into_keys().filter(|path| path.contains("solutions"));
        assert_eq!(paths.collect::<Vec<_>>(), ["lab1-sum/src/solutions.rs"]);
    }

    #[test]
    fn a_handout_has_the_cpp_of_a_judge_and_not_that_of_a_student() {
        let selection = Selection { labs: vec!["lab2-tiled".to_owned()], solved: Vec::new() };
        let paths = ["src/judge/peer.cu", "src/given/tile.cuh", "src/basic.cu"];
        let is_included =
            |path: &str| selection.includes(&Course::example(), &format!("lab2-tiled/{path}"));
        assert_eq!(paths.map(is_included), [true, true, false]);
    }

    #[test]
    fn a_version_follows_all_that_is_built_but_not_the_manual() {
        let is_followed = |path: &str| {
            let version = |text: &str| version_of_code([(&path.to_owned(), &text.into())]);
            version("a = 1") != version("a = 2")
        };
        for path in [
            "lab/src/table.rs",
            "lab/src/solutions/basic.rs",
            "lab/src/given/tile.cuh",
            "lab/Cargo.toml",
            "gpu/runtime/shim.c",
            "course/grader/src/run.rs",
            ".cargo/config.toml",
            "Cargo.lock",
            "Cargo.toml",
            "rust-toolchain.toml",
        ] {
            assert!(is_followed(path), "{path}");
        }
        for path in [
            "lab/README.md",
            "course.toml",
            "course/src/main.rs",
            "appendix/src/main.rs",
            ".devcontainer/devcontainer.json",
        ] {
            assert!(!is_followed(path), "{path}");
        }
        let with = |lab| {
            let manifest = format!("[workspace]\nmembers = ['{lab}']");
            version_of_code([(&WORKSPACE.to_owned(), &manifest.into())])
        };
        assert_eq!(with("lab1"), with("lab2"));
    }

    #[test]
    fn a_version_follows_what_a_catalog_calls_but_not_its_hints() {
        let version = |calls: &str, more: &str| {
            let entry =
                format!("name = 'a', level = 'basic', file = 'a.rs', calls = ['{calls}'], {more}");
            let catalog = format!("exercise = [{{ {entry} }}]");
            version_of_code([(&"lab/exercises.toml".to_owned(), &catalog.into_bytes())])
        };
        let first = version("sum", "hints = ['Add.']");
        assert_eq!(first, version("sum", "hints = ['Add them.']"));
        assert_ne!(first, version("product", "hints = ['Add.']"));
        assert_ne!(first, version("sum", "hints = ['Add.'], earlier_starters = ['0f']"));
    }
}
