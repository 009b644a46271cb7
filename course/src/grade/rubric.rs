//! The points for each exercise.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::store::{Marked, Verdict};
use crate::course::{Course, Exercise};
use crate::stored::{self, Format};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "format")]
    _format: Format,
    #[serde(default)]
    combine: Combine,
    #[serde(default)]
    visibility: Visibility,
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
#[derive(Clone, Copy, Default, Deserialize, serde::Serialize)]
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
}

fn default_share() -> f64 {
    0.8
}

/// Points earned, and points that a GPU has yet to decide.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    pub earned: f64,
    pub pending: f64,
}

impl Points {
    pub fn most(&self) -> f64 {
        self.correct + self.goal + self.speed
    }

    pub fn score(&self, marked: Option<&Marked>) -> Score {
        let Some(marked) =
            marked.filter(|marked| matches!(marked.verdict, Verdict::Passed | Verdict::Slow))
        else {
            return Score::default();
        };
        let earned = self.correct + if marked.verdict == Verdict::Passed { self.goal } else { 0.0 };
        match marked.speed {
            Some(share) => Score {
                earned: earned
                    + (100.0 * self.speed * (share / self.speed_share).min(1.0)).round() / 100.0,
                pending: 0.0,
            },
            None => Score { earned, pending: self.speed },
        }
    }
}

pub struct Rubric<'a> {
    combine: Combine,
    pub visibility: Visibility,
    /// In the order of the course.
    pub items: Vec<(&'a Exercise, Points)>,
}

impl<'a> Rubric<'a> {
    pub fn read(course: &'a Course, path: &Path) -> Result<Self> {
        let parsed =
            std::fs::read(path).map_err(Into::into).and_then(|bytes| Self::parse(course, &bytes));
        parsed.with_context(|| format!("cannot use the rubric {}", path.display()))
    }

    fn parse(course: &'a Course, bytes: &[u8]) -> Result<Self> {
        let File { combine, visibility, entries, .. } = stored::parse_toml(bytes)?;
        let mut items: Vec<(&Exercise, Points)> = Vec::new();
        for points in entries {
            let Points { name, correct, goal, speed, speed_share } = &points;
            ensure!(
                [correct, goal, speed].iter().all(|value| (0.0..1e9).contains(*value)),
                "the points of `{name}` must be numbers from 0 up"
            );
            ensure!(
                speed_share.is_finite() && *speed_share > 0.0,
                "the `speed_share` of `{name}` must be above 0"
            );
            for exercise in course.named(name)? {
                ensure!(
                    items.iter().all(|(known, _)| known.id() != exercise.id()),
                    "it names {} twice",
                    exercise.id()
                );
                items.push((exercise, points.clone()));
            }
        }
        ensure!(!items.is_empty(), "it names no exercise");
        items.sort_by_key(|(exercise, _)| {
            course.exercises.iter().position(|known| std::ptr::eq(known, *exercise))
        });
        Ok(Self { combine, visibility, items })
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

    pub fn has_speed(&self) -> bool {
        self.items.iter().any(|(_, points)| points.speed > 0.0)
    }

    pub fn counts_best_level(&self) -> bool {
        self.combine == Combine::BestLevel
    }

    /// The mark that these points for each exercise add up to.
    fn add_up(&self, points: impl Fn(&Exercise, &Points) -> f64) -> f64 {
        let of_lab = |lab: &String| {
            let of_level = |level| {
                let items = self
                    .items
                    .iter()
                    .filter(|(exercise, _)| exercise.lab == *lab && exercise.level == level);
                items.fold(0.0, |sum, (exercise, worth)| sum + points(exercise, worth))
            };
            let levels = lab_build::LEVELS.into_iter().map(of_level);
            if self.counts_best_level() { levels.fold(0.0, f64::max) } else { levels.sum() }
        };
        (self.labs().iter().map(of_lab).sum::<f64>() * 100.0).round() / 100.0
    }

    pub fn most(&self) -> f64 {
        self.add_up(|_, points| points.most())
    }

    pub fn total<'m>(&self, marked: impl Fn(&Exercise) -> Option<&'m Marked>) -> Score {
        let earned = self.add_up(|exercise, points| points.score(marked(exercise)).earned);
        let reachable = self.add_up(|exercise, points| {
            let score = points.score(marked(exercise));
            score.earned + score.pending
        });
        Score { earned, pending: ((reachable - earned) * 100.0).round() / 100.0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::course::tests::example;

    const ENTRIES: &str = "[[exercise]]\nname = 'tile-loop'\ncorrect = 4\ngoal = 2\n[[exercise]]\nname = 'lab2/any'\ncorrect = 5\ngoal = 1\nspeed = 4\n";

    fn total(head: &str, any_size: Verdict, speed: Option<f64>) -> (f64, f64, f64) {
        let course = example();
        let rubric =
            Rubric::parse(&course, format!("format = 1\n{head}\n{ENTRIES}").as_bytes()).unwrap();
        let marks = [(Verdict::Passed, None), (any_size, speed)].map(|(verdict, speed)| Marked {
            verdict,
            speed,
            report: String::new(),
        });
        let score = rubric.total(|exercise| Some(&marks[usize::from(exercise.name == "any-size")]));
        (score.earned, score.pending, rubric.most())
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
            ("name = 'tre'\n[[exercise]]\nname = 'lab1'", "twice"),
            ("name = 'trea'", "did you mean"),
        ] {
            let error =
                Rubric::parse(&example(), format!("format = 1\n[[exercise]]\n{entry}").as_bytes())
                    .err()
                    .unwrap();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
