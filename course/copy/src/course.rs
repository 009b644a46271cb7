//! The labs and exercises of a copy of the course, and how users name them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use lab_schema::catalog::{Catalog, STARTERS, as_cuda};
use lab_schema::{Language, Level, course_root};

use crate::text::digest_of_code;

pub struct Exercise {
    pub lab: String,
    pub name: String,
    pub level: Level,
    /// From the lab's `src` on.
    pub file: String,
    /// From the course's root on.
    pub manual: String,
    pub hints: Vec<String>,
    /// Those for C++, if they differ.
    pub cuda_hints: Vec<String>,
    /// The names of the exercises whose code it uses, directly or not.
    pub needs: Vec<String>,
    /// Whether a row of its lab's `table.rs` judges it, and no file under `src/judge`.
    pub is_in_table: bool,
    /// As its catalog lists them.
    pub earlier_starters: Vec<String>,
}

impl Exercise {
    /// Unique in the course.
    pub fn id(&self) -> String {
        format!("{}/{}", self.lab, self.name)
    }

    /// The file to edit, from the course's root on.
    pub fn path(&self) -> String {
        format!("{}/src/{}", self.lab, self.file)
    }

    pub fn solution_path(&self) -> String {
        format!("{}/src/solutions/{}", self.lab, self.file)
    }

    /// Under this name, progress and marks keep the exercise in C++ apart from its Rust file.
    pub fn cuda_id(&self) -> String {
        Language::Cuda.key(self.id())
    }

    /// The student's file in C++: beside the Rust file.
    pub fn cuda_path(&self) -> String {
        as_cuda(&self.path())
    }

    /// What `cargo lab cuda` copies there, if the lab has it.
    pub fn cuda_starter_path(&self) -> String {
        format!("{}/{STARTERS}/{}", self.lab, as_cuda(&self.file))
    }

    pub fn cuda_solution_path(&self) -> String {
        as_cuda(&self.solution_path())
    }

    /// The file to edit in this language.
    pub fn path_in(&self, language: Language) -> String {
        match language {
            Language::Rust => self.path(),
            Language::Cuda => self.cuda_path(),
        }
    }

    /// Whether `text` is its present `starter` or an earlier one, but for comments and layout.
    pub fn is_starter(&self, text: &str, starter: &str, language: Language) -> bool {
        let digest = digest_of_code(text, language);
        digest == digest_of_code(starter, language) || self.earlier_starters.contains(&digest)
    }

    /// The file that a handout has for it in this language.
    pub fn starter_path_in(&self, language: Language) -> String {
        match language {
            Language::Rust => self.path(),
            Language::Cuda => self.cuda_starter_path(),
        }
    }
}

/// A file that students must have, although it answers exercises of other labs.
pub struct Leak {
    /// The lab that has the file.
    pub lab: String,
    /// From the course's root on.
    pub path: String,
    /// The exercises' ids. This copy may lack their lab.
    pub answers: Vec<String>,
}

pub struct Course {
    pub root: PathBuf,
    /// In the order of the course.
    pub labs: Vec<String>,
    pub exercises: Vec<Exercise>,
    pub leaks: Vec<Leak>,
}

impl Course {
    /// The course that the current folder is in.
    pub fn find() -> Result<Self> {
        Self::open(&course_root().context("run this inside the course's folder")?)
    }

    pub fn open(root: &Path) -> Result<Self> {
        let mut catalogs = Vec::new();
        for entry in fs::read_dir(root)? {
            let (folder, name) = entry
                .map(|entry| (entry.path(), entry.file_name().to_string_lossy().into_owned()))?;
            if folder.join(Catalog::FILE).is_file() {
                catalogs.push((
                    Place::of(title_of(&folder).as_deref()),
                    name,
                    Catalog::read(&folder)?,
                ));
            }
        }
        catalogs.sort_by(|a, b| (&a.0, &a.1).cmp(&(&b.0, &b.1)));
        let labs = catalogs.iter().map(|(_, lab, _)| lab.clone()).collect();
        let exercises = catalogs.iter().flat_map(|(_, lab, catalog)| {
            catalog.exercises.iter().map(move |entry| Exercise {
                lab: lab.clone(),
                name: entry.name.clone(),
                level: entry.level,
                file: entry.file.clone(),
                manual: format!("{lab}/{}", entry.manual),
                hints: entry.hints.clone(),
                cuda_hints: entry.cuda_hints.clone(),
                needs: catalog.with_needs(entry)[1..].iter().map(|one| one.name.clone()).collect(),
                is_in_table: catalog.has_table(),
                earlier_starters: entry.earlier_starters.clone(),
            })
        });
        let leaks = catalogs.iter().flat_map(|(_, lab, catalog)| {
            catalog.leaks.iter().map(move |leak| Leak {
                lab: lab.clone(),
                path: format!("{lab}/src/{}", leak.file),
                answers: leak.answers.clone(),
            })
        });
        Ok(Self {
            root: root.to_owned(),
            labs,
            exercises: exercises.collect(),
            leaks: leaks.collect(),
        })
    }

    /// Two labs that share the name of an exercise, and have no files: for the tests of this crate and of
    /// those above it.
    #[doc(hidden)]
    pub fn example() -> Self {
        let rows = [
            ("lab1-sum", "tree", Level::Basic),
            ("lab1-sum", "any-size", Level::Intermediate),
            ("lab2-tiled", "tile-loop", Level::Basic),
            ("lab2-tiled", "any-size", Level::Intermediate),
        ];
        let exercise = |(lab, name, level): (&str, &str, Level)| Exercise {
            lab: lab.to_owned(),
            name: name.to_owned(),
            level,
            file: format!("{level}.rs"),
            manual: format!("{lab}/README.md"),
            hints: Vec::new(),
            cuda_hints: Vec::new(),
            needs: Vec::new(),
            is_in_table: lab == "lab1-sum",
            earlier_starters: Vec::new(),
        };
        Self {
            root: PathBuf::new(),
            labs: vec!["lab1-sum".into(), "lab2-tiled".into()],
            exercises: rows.map(exercise).into(),
            leaks: Vec::new(),
        }
    }

    /// Where cargo builds this copy.
    pub fn target_folder(&self) -> PathBuf {
        env::var_os("CARGO_TARGET_DIR").map_or(self.root.join("target"), PathBuf::from)
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        fs::read(self.root.join(path)).with_context(|| format!("cannot read {path}"))
    }

    /// Gives the copy of a file under the root `copy` the time of this course's own, if the course has it.
    pub fn lend_time(&self, path: &str, copy: &Path) -> Result<()> {
        let Ok(own) = self.root.join(path).metadata() else { return Ok(()) };
        Ok(fs::File::options().append(true).open(copy.join(path))?.set_modified(own.modified()?)?)
    }

    pub fn has(&self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    pub fn has_solutions(&self, lab: &str) -> bool {
        let files = warplab_build::rust_files(&self.root.join(lab).join("src/solutions"));
        files.is_ok_and(|files| !files.is_empty())
    }

    /// Whether a lab declares its modules by hand, in `main.rs` and `table.rs`. It then builds a level at a
    /// time. In any other lab, they follow from its catalog, and an exercise builds alone.
    pub fn has_table(&self, lab: &str) -> bool {
        self.in_lab(lab).any(|exercise| exercise.is_in_table)
    }

    /// The exercises whose code this one uses.
    pub fn needed_by<'a>(&'a self, exercise: &'a Exercise) -> impl Iterator<Item = &'a Exercise> {
        self.in_lab(&exercise.lab).filter(|other| exercise.needs.contains(&other.name))
    }

    /// The files of other exercises that a build of this one may hold.
    pub fn files_built_with(&self, exercise: &Exercise) -> Vec<String> {
        let others: Vec<_> = match self.has_table(&exercise.lab) {
            true => self.in_lab(&exercise.lab).collect(),
            false => self.needed_by(exercise).collect(),
        };
        others.into_iter().map(Exercise::path).filter(|path| *path != exercise.path()).collect()
    }

    pub fn require_solutions(&self, lab: &str) -> Result<()> {
        ensure!(
            self.has_solutions(lab),
            "the solutions of {lab} are withheld from this copy of the course"
        );
        Ok(())
    }

    pub fn in_lab<'a>(&'a self, lab: &str) -> impl Iterator<Item = &'a Exercise> + Clone {
        self.exercises.iter().filter(move |exercise| exercise.lab == lab)
    }

    /// The labs with these names or prefixes; all labs if there are none.
    pub fn labs_named(&self, names: &[String]) -> Result<Vec<String>> {
        let labs: Vec<_> = self.labs.iter().map(|lab| (lab.clone(), lab.clone(), lab)).collect();
        let chosen = names
            .iter()
            .map(|name| pick("lab", name, &labs).copied())
            .collect::<Result<Vec<_>>>()?;
        Ok(self
            .labs
            .iter()
            .filter(|lab| names.is_empty() || chosen.contains(lab))
            .cloned()
            .collect())
    }

    /// The exercises that a name stands for: at least one, and all of one lab.
    pub fn named(&self, name: &str) -> Result<Vec<&Exercise>> {
        let mut meanings = Vec::new();
        match name.trim_end_matches('/').split_once('/') {
            None => {
                meanings.extend(
                    self.labs
                        .iter()
                        .map(|lab| (lab.clone(), lab.clone(), self.in_lab(lab).collect())),
                );
                meanings.extend(
                    self.exercises
                        .iter()
                        .map(|exercise| (exercise.name.clone(), exercise.id(), vec![exercise])),
                );
                pick("exercise or lab", name.trim_end_matches('/'), &meanings).cloned()
            }
            Some((lab, rest)) => {
                let lab = &self.labs_named(&[lab.to_owned()])?[0];
                for exercise in self.in_lab(lab) {
                    meanings.push((exercise.name.clone(), exercise.id(), vec![exercise]));
                    if meanings.iter().all(|(word, ..)| word != exercise.level.name()) {
                        let level = self
                            .in_lab(lab)
                            .filter(|other| other.level == exercise.level)
                            .collect();
                        meanings.push((
                            exercise.level.to_string(),
                            format!("{lab}/{}", exercise.level),
                            level,
                        ));
                    }
                }
                // A level wins a tie, so that a new `any-shape` does not change what `lab/a` means.
                pick("exercise or level", rest, &meanings).cloned().or_else(|error| {
                    meanings.retain(|(word, _, found)| word == found[0].level.name());
                    pick("level", rest, &meanings).cloned().map_err(|_| error)
                })
            }
        }
    }

    /// The one exercise that a name stands for.
    pub fn exercise(&self, name: &str) -> Result<&Exercise> {
        let found = self.named(name)?;
        let ids: Vec<_> = found.iter().map(|exercise| exercise.id()).collect();
        ensure!(
            found.len() == 1,
            "`{name}` has several exercises; choose one of {}",
            ids.join(", ")
        );
        Ok(found[0])
    }
}

/// The description in a lab's `Cargo.toml`.
fn title_of(lab: &Path) -> Option<String> {
    let manifest: toml::Table =
        toml::from_str(&fs::read_to_string(lab.join("Cargo.toml")).ok()?).ok()?;
    Some(manifest.get("package")?.get("description")?.as_str()?.to_owned())
}

/// Where its title puts a lab in the course.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// "Lab 2.1: …" has the numbers 2 and 1.
    Numbered(Vec<u32>, String),
    /// Such as "Lab A: …".
    Named(String),
    Last,
}

impl Place {
    fn of(title: Option<&str>) -> Self {
        let Some(title) = title.and_then(|title| title.strip_prefix("Lab ")) else {
            return Self::Last;
        };
        let label = title.split(|c: char| !c.is_ascii_digit() && c != '.').next().unwrap_or("");
        let numbers: Vec<_> = label.split('.').map_while(|part| part.parse().ok()).collect();
        match numbers.is_empty() {
            true => Self::Named(title.to_owned()),
            false => Self::Numbered(numbers, title.to_owned()),
        }
    }
}

/// Each meaning has the word that users type, its full name, and its value.
fn pick<'a, T>(sort: &str, given: &str, meanings: &'a [(String, String, T)]) -> Result<&'a T> {
    let plain = |name: &str| name.to_lowercase().replace('_', "-");
    let spelled = plain(given);
    let is_exact = meanings.iter().any(|(word, ..)| plain(word) == spelled);
    let matches: Vec<_> =
        meanings
            .iter()
            .filter(|(word, ..)| {
                if is_exact { plain(word) == spelled } else { plain(word).starts_with(&spelled) }
            })
            .collect();
    match matches[..] {
        [(_, _, value)] => Ok(value),
        [] => {
            let likeness = |word: &str| {
                strsim::jaro_winkler(word, &spelled) + f64::from(word.contains(&spelled))
            };
            match meanings
                .iter()
                .max_by(|a, b| likeness(&a.0).total_cmp(&likeness(&b.0)))
                .filter(|best| likeness(&best.0) > 0.75)
            {
                Some((_, nearest, _)) => {
                    bail!("there is no {sort} `{given}`; did you mean `{nearest}`?")
                }
                None => bail!("there is no {sort} `{given}`; `cargo lab list` shows them all"),
            }
        }
        _ => bail!(
            "`{given}` could be {}",
            matches.iter().map(|(_, full, _)| full.as_str()).collect::<Vec<_>>().join(" or ")
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meaning(name: &str) -> String {
        let course = Course::example();
        course.named(name).map_or_else(
            |error| error.to_string(),
            |found| found.iter().map(|one| one.id()).collect::<Vec<_>>().join(" "),
        )
    }

    #[test]
    fn a_level_wins_a_tie_with_an_exercise() {
        let mut course = Course::example();
        let (lab, level) = (course.exercises[0].lab.clone(), course.exercises[0].level);
        let first_letter = &level.name()[..1];
        course.exercises[1].name = format!("{first_letter}-new");
        assert_ne!(course.exercises[1].level, level);
        let found = course.named(&format!("{lab}/{first_letter}")).unwrap();
        assert!(found.iter().all(|exercise| exercise.level == level));
        assert_eq!(course.named(&format!("{lab}/{first_letter}-")).unwrap()[0].name[1..], *"-new");
    }

    #[test]
    fn labs_go_by_their_numbers() {
        let root = tempfile::tempdir().unwrap();
        let titles = ["Lab 2: a", "Lab 2.9: a", "Lab 2.10: a", "Lab 10: a", "Lab A: a", "Extras"];
        // Their folders sort the other way.
        let labs = ["f", "e", "d", "c", "b", "a"];
        for (lab, title) in labs.into_iter().zip(titles) {
            let folder = root.path().join(lab);
            fs::create_dir(&folder).unwrap();
            fs::write(folder.join(Catalog::FILE), "exercise = []").unwrap();
            fs::write(folder.join("Cargo.toml"), format!("package.description = {title:?}"))
                .unwrap();
        }
        assert_eq!(Course::open(root.path()).unwrap().labs, labs);
    }

    #[test]
    fn a_unique_prefix_will_do() {
        assert_eq!(meaning("til"), "lab2-tiled/tile-loop");
        assert_eq!(meaning("Tile_Loop"), "lab2-tiled/tile-loop");
        assert_eq!(meaning("lab1/any"), "lab1-sum/any-size");
        assert_eq!(meaning("lab2/int"), "lab2-tiled/any-size");
        assert_eq!(meaning("lab1-sum/"), "lab1-sum/tree lab1-sum/any-size");
    }

    #[test]
    fn an_instructors_own_spelling_can_be_named() {
        let mut course = Course::example();
        course.exercises[0].name = "My_Scan".to_owned();
        assert!(course.exercise("My_Scan").is_ok() && course.exercise("my-s").is_ok());
    }

    #[test]
    fn any_other_name_gets_its_candidates_or_a_suggestion() {
        assert_eq!(
            meaning("any-size"),
            "`any-size` could be lab1-sum/any-size or lab2-tiled/any-size"
        );
        assert!(meaning("tile-lop").ends_with("did you mean `lab2-tiled/tile-loop`?"));
        assert!(meaning("tiled/basic").ends_with("did you mean `lab2-tiled`?"));
        assert!(meaning("xyz").ends_with("shows them all"));
    }
}
