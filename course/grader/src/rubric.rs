//! The points for each exercise.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use course_copy::text::parse_toml;
use course_copy::{Course, Exercise};
use lab_schema::Level;
use lab_schema::stored::Format;
use serde::{Deserialize, Serialize};

use crate::results::{Marked, Marks, Verdict};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(default)]
    combine: Combine,
    #[serde(default)]
    visibility: Visibility,
    #[serde(default = "yes")]
    accept_cuda: bool,
    /// Its name and dates, which the gradebook reads.
    #[serde(default, rename = "assignment")]
    _assignment: serde::de::IgnoredAny,
    #[serde(rename = "exercise")]
    entries: Vec<Points>,
}

/// How the levels of one lab make its mark.
#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Combine {
    #[default]
    Sum,
    BestLevel,
}

/// When Gradescope shows a student each result.
#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Visibility {
    #[default]
    Visible,
    Hidden,
    AfterDueDate,
    AfterPublished,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Points {
    /// An exercise; or a level or a lab, for each of its exercises.
    name: String,
    #[serde(default)]
    pub correct: f64,
    #[serde(default)]
    pub goal: f64,
    #[serde(default)]
    pub speed: f64,
    /// The share of the solution's speed that earns all the speed points. Less earns in proportion.
    #[serde(default = "default_share")]
    pub speed_share: f64,
    /// The position of the level that its exercise had when the rubric was set.
    #[serde(skip)]
    level: usize,
}

/// The exercises that each name in a rubric stood for. With these, it means the same after the course has changed.
pub type Meanings = BTreeMap<String, Vec<Meant>>;

/// What a mark needs to know of an exercise.
#[derive(Clone, Serialize, Deserialize)]
pub struct Meant {
    lab: String,
    name: String,
    level: Level,
    file: String,
}

impl Meant {
    fn of(Exercise { lab, name, level, file, .. }: &Exercise) -> Self {
        Self { lab: lab.clone(), name: name.clone(), level: *level, file: file.clone() }
    }

    fn exercise<'a>(&self, course: &'a Course) -> &'a Exercise {
        let Self { lab, name, level, file } = self.clone();
        // One that the course has lost must live as long as the course's own. It is rare, and a few bytes.
        course.in_lab(&self.lab).find(|one| one.name == self.name).unwrap_or_else(|| {
            Box::leak(Box::new(Exercise {
                lab,
                name,
                level,
                file,
                manual: String::new(),
                hints: Vec::new(),
                cuda_hints: Vec::new(),
                needs: Vec::new(),
                earlier_starters: Vec::new(),
                is_in_table: false,
            }))
        })
    }
}

fn yes() -> bool {
    true
}

fn default_share() -> f64 {
    0.8
}

/// Points earned, and points that a GPU or a compiler has yet to decide.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    pub earned: f64,
    pub pending: f64,
}

impl Points {
    pub fn most(&self) -> f64 {
        self.correct + self.goal + self.speed
    }

    /// Of an exercise's Rust and C++ kernels, the better count.
    pub fn score(&self, exercise: &Exercise, marks: &Marks) -> Score {
        self.best_of([exercise.id(), exercise.cuda_id()].iter().filter_map(|id| marks.get(id)))
    }

    /// The points of the best of an exercise's answers, and what any of them could add to those.
    pub fn best_of<'m>(&self, answers: impl Iterator<Item = &'m Marked>) -> Score {
        let (mut earned, mut reachable) = (0.0_f64, 0.0_f64);
        for score in answers.map(|marked| self.score_of(marked)) {
            earned = earned.max(score.earned);
            reachable = reachable.max(score.earned + score.pending);
        }
        Score { earned, pending: reachable - earned }
    }

    pub fn score_of(&self, marked: &Marked) -> Score {
        let (earned, by_speed) = match marked.verdict {
            Verdict::Passed => (self.correct + self.goal, self.speed),
            Verdict::Slow => (self.correct, self.speed),
            Verdict::Right => (self.correct, self.goal + self.speed),
            Verdict::NeedsGpu
            | Verdict::NeedsCompiler
            | Verdict::NeedsResources
            | Verdict::NeedsStaff
            | Verdict::Unconfirmed => (0.0, self.most()),
            _ => return Score::default(),
        };
        match marked.speed {
            Some(share) => Score {
                earned: earned
                    + (100.0 * by_speed * (share / self.speed_share).min(1.0)).round() / 100.0,
                pending: 0.0,
            },
            None => Score { earned, pending: by_speed },
        }
    }
}

#[derive(Clone)]
pub struct Rubric<'a> {
    combine: Combine,
    pub visibility: Visibility,
    /// Whether `.cu` files are marked.
    pub accept_cuda: bool,
    /// In the order of the course.
    pub items: Vec<(&'a Exercise, Points)>,
    pub meanings: Meanings,
}

impl<'a> Rubric<'a> {
    pub fn read(course: &'a Course, path: &Path) -> Result<Self> {
        let parsed =
            std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::parse(course, &bytes));
        parsed.with_context(|| format!("cannot use the rubric {}", path.display()))
    }

    pub fn parse(course: &'a Course, bytes: &[u8]) -> Result<Self> {
        Self::parse_with(course, bytes, &Meanings::new())
    }

    /// Only a name that is not among the `fixed` is looked up in today's course.
    pub fn parse_with(course: &'a Course, bytes: &[u8], fixed: &Meanings) -> Result<Self> {
        let mut meanings = Meanings::new();
        let File { combine, visibility, accept_cuda, entries, .. } = parse_toml(bytes)?;
        let mut items: Vec<(&Exercise, Points)> = Vec::new();
        for points in entries {
            let Points { name, correct, goal, speed, speed_share, .. } = &points;
            ensure!(
                [correct, goal, speed].iter().all(|value| (0.0..1e9).contains(*value)),
                "the points of `{name}` must be numbers from 0 up"
            );
            ensure!(
                speed_share.is_finite() && *speed_share > 0.0,
                "the `speed_share` of `{name}` must be above 0"
            );
            ensure!(
                points.most() > 0.0,
                "`{name}` has no points; give it `correct`, `goal` or `speed`"
            );
            let meant = match fixed.get(name) {
                Some(meant) => meant.clone(),
                None => course.named(name)?.into_iter().map(Meant::of).collect(),
            };
            for one in &meant {
                let exercise = one.exercise(course);
                ensure!(
                    items.iter().all(|(known, _)| known.id() != exercise.id()),
                    "it names {} twice",
                    exercise.id()
                );
                items.push((exercise, Points { level: one.level as usize, ..points.clone() }));
            }
            meanings.insert(name.clone(), meant);
        }
        ensure!(!items.is_empty(), "it names no exercise");
        items.sort_by_key(|(exercise, _)| {
            let lab = course.labs.iter().position(|lab| *lab == exercise.lab);
            let position = course.exercises.iter().position(|known| std::ptr::eq(known, *exercise));
            (lab, &exercise.lab, position)
        });
        Ok(Self { combine, visibility, accept_cuda, items, meanings })
    }

    pub fn exercises(&self) -> Vec<&'a Exercise> {
        self.items.iter().map(|(exercise, _)| *exercise).collect()
    }

    pub fn labs(&self) -> Vec<String> {
        let mut labs: Vec<_> =
            self.items.iter().map(|(exercise, _)| exercise.lab.clone()).collect();
        labs.dedup();
        labs
    }

    pub fn has_speed(&self, exercise: &Exercise) -> bool {
        self.items.iter().any(|(known, points)| known.id() == exercise.id() && points.speed > 0.0)
    }

    pub fn counts_best_level(&self) -> bool {
        self.combine == Combine::BestLevel
    }

    /// The mark that the points of the items add up to. `points` is given the position of each.
    pub fn add_up(&self, points: impl Fn(usize) -> f64) -> f64 {
        let (mut total, mut position) = (0.0, 0);
        for lab in self.items.chunk_by(|(one, _), (next, _)| one.lab == next.lab) {
            let mut levels = [0.0; Level::ALL.len()];
            for (_, worth) in lab {
                levels[worth.level] += points(position);
                position += 1;
            }
            let levels = levels.into_iter();
            total +=
                if self.counts_best_level() { levels.fold(0.0, f64::max) } else { levels.sum() };
        }
        (total * 100.0).round() / 100.0
    }

    pub fn most(&self) -> f64 {
        self.add_up(|position| self.items[position].1.most())
    }

    pub fn most_without_gpu(&self) -> f64 {
        self.add_up(|position| self.items[position].1.correct + self.items[position].1.goal)
    }

    pub fn total(&self, marks: &Marks) -> Score {
        let scores: Vec<_> =
            self.items.iter().map(|(one, worth)| worth.score(one, marks)).collect();
        let earned = self.add_up(|position| scores[position].earned);
        let reachable = self.add_up(|position| scores[position].earned + scores[position].pending);
        Score { earned, pending: ((reachable - earned) * 100.0).round() / 100.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRIES: &str = "[[exercise]]\nname = 'tile-loop'\ncorrect = 4\ngoal = 2\n[[exercise]]\nname = 'lab2/any'\ncorrect = 5\ngoal = 1\nspeed = 4\n";

    /// With `tile-loop` passed, and these marks for `any-size` and perhaps its C++ kernels.
    fn total_with(head: &str, any_size: &[(Verdict, Option<f64>)]) -> (f64, f64, f64) {
        let course = Course::example();
        let rubric =
            Rubric::parse(&course, format!("format = 1\n{head}\n{ENTRIES}").as_bytes()).unwrap();
        let ids = ["tile-loop", "any-size", "any-size.cu"].map(|name| format!("lab2-tiled/{name}"));
        let marks = [(Verdict::Passed, None)].iter().chain(any_size);
        let marks = marks.map(|&(verdict, speed)| Marked { verdict, speed, ..Marked::default() });
        let score = rubric.total(&ids.into_iter().zip(marks).collect());
        (score.earned, score.pending, rubric.most())
    }

    fn total(head: &str, any_size: Verdict, speed: Option<f64>) -> (f64, f64, f64) {
        total_with(head, &[(any_size, speed)])
    }

    #[test]
    fn the_better_language_counts_and_cpp_that_has_not_run_is_pending() {
        use Verdict::*;
        assert_eq!(total_with("", &[(Todo, None), (NeedsGpu, None)]), (6.0, 10.0, 16.0));
        assert_eq!(total_with("", &[(Untouched, None), (NeedsCompiler, None)]), (6.0, 10.0, 16.0));
        assert_eq!(total_with("", &[(Untouched, None), (Slow, None)]), (11.0, 4.0, 16.0));
        assert_eq!(
            total_with("", &[(Todo, None), (Verdict::NeedsResources, None)]),
            (6.0, 10.0, 16.0)
        );
        assert_eq!(total_with("", &[(Slow, None), (NeedsGpu, None)]), (11.0, 5.0, 16.0));
        assert_eq!(total_with("", &[(Todo, None), (Right, Some(0.4))]), (13.5, 0.0, 16.0));
        assert_eq!(total_with("", &[(Passed, Some(0.4)), (Failed, None)]), (14.0, 0.0, 16.0));
    }

    #[test]
    fn speed_is_pending_without_a_time_and_lost_with_a_wrong_answer() {
        assert_eq!(total("", Verdict::Slow, None), (11.0, 4.0, 16.0));
        assert_eq!(total("", Verdict::Passed, Some(0.4)), (14.0, 0.0, 16.0));
        assert_eq!(total("", Verdict::Passed, Some(3.0)), (16.0, 0.0, 16.0));
        assert_eq!(total("", Verdict::Failed, None), (6.0, 0.0, 16.0));
    }

    #[test]
    fn the_best_level_may_yet_change_with_its_speed() {
        assert_eq!(total("combine = 'best-level'", Verdict::Slow, None), (6.0, 3.0, 10.0));
    }

    #[test]
    fn a_bad_rubric_is_refused_with_its_cause() {
        for (entry, cause) in [
            ("name = 'tree'\ncorect = 1", "unknown field `corect`"),
            ("name = 'tree'\ngoal = -1", "from 0 up"),
            ("name = 'tree'\ngoal = nan", "from 0 up"),
            ("name = 'tre'\ngoal = 1\n[[exercise]]\nname = 'lab1'\ngoal = 1", "twice"),
            ("name = 'trea'\ngoal = 1", "did you mean"),
            ("name = 'tree'", "has no points"),
        ] {
            let error = Rubric::parse(
                &Course::example(),
                format!("format = 1\n[[exercise]]\n{entry}").as_bytes(),
            )
            .err()
            .unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
