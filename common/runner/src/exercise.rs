//! An exercise, and its judge.

use lab_schema::{Code, Level};
use lab_task::{Goal, Task};

/// How the code of one exercise is judged: what `judge` in its file under `src/judge` returns.
pub struct Judge {
    /// Makes inputs, calls the code and judges its answer.
    pub task: Box<dyn Task>,
    /// What a right answer must also achieve.
    pub goal: Goal,
}

impl Judge {
    /// A judge that any right answer passes.
    pub fn new(task: impl Task + 'static) -> Self {
        Self { task: Box::new(task), goal: Goal::default() }
    }

    /// Makes a right answer `slow` unless it meets `goal`.
    #[must_use]
    pub fn with_goal(self, goal: impl Into<Goal>) -> Self {
        Self { goal: goal.into(), ..self }
    }
}

/// One function for the student to write, and how it is judged.
#[non_exhaustive]
pub struct Exercise {
    /// Unique in its lab.
    pub name: &'static str,
    /// From the lab's `exercises.toml`.
    pub level: Level,
    /// The file that holds the code, from the workspace's root.
    pub file: String,
    /// The page that states the task, from there too.
    pub manual: String,
    /// Whose code it is.
    pub code: Code,
    /// Makes inputs, calls the code and judges its answer.
    pub task: Box<dyn Task>,
    /// What a right answer must also achieve.
    pub goal: Goal,
}

impl Exercise {
    /// An exercise that any right answer passes.
    pub fn new(name: &'static str, task: impl Task + 'static) -> Self {
        Self::judged_by(name, Judge::new(task))
    }

    /// An exercise with the task and the goal of a judge.
    pub fn judged_by(name: &'static str, Judge { task, goal }: Judge) -> Self {
        Self {
            name,
            level: Level::Basic,
            file: String::new(),
            manual: String::new(),
            code: Code::Exercise,
            task,
            goal,
        }
    }

    /// Makes a right answer `slow` unless it meets `goal`.
    #[must_use]
    pub fn with_goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }
}
