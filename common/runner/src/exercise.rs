//! An exercise, and its judge.

use lab_schema::{Code, Level};
use lab_task::{Goal, Task};
use warplab::cpp::{Source, host};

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
    /// Its file, and those of the exercises that it needs, from the folder of their sources on.
    pub(crate) files: &'static [&'static str],
    /// Set if its host code may be C++.
    pub(crate) cpp_host: Option<CppHost>,
}

/// How an exercise's host code in C++ is judged.
#[derive(Clone, Copy)]
pub(crate) struct CppHost {
    /// The functions that it must have.
    pub functions: &'static [&'static str],
    judge: fn(&Source) -> Judge,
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
            files: &[],
            cpp_host: None,
        }
    }

    #[doc(hidden)]
    pub fn in_files(self, files: &'static [&'static str]) -> Self {
        Self { files, ..self }
    }

    /// Lets a C++ file have the host code too. `judge` calls these `functions` of it.
    #[must_use]
    pub fn with_cpp_host(
        self,
        functions: &'static [&'static str],
        judge: fn(&Source) -> Judge,
    ) -> Self {
        Self { cpp_host: Some(CppHost { functions, judge }), ..self }
    }

    /// The same code, for a command that has other work for it than the exercise's cases. It has no goal.
    #[must_use]
    pub fn with_task(&self, task: impl Task + 'static) -> Self {
        self.with_judge(Judge::new(task))
    }

    fn with_judge(&self, Judge { task, goal }: Judge) -> Self {
        Self { task, goal, file: self.file.clone(), manual: self.manual.clone(), ..*self }
    }

    /// `None` if the Rust file's host code is to launch the kernels of `source`.
    pub(crate) fn host_in(&self, source: &Source) -> Option<CppHost> {
        self.cpp_host.filter(|_| host::IS_SUPPORTED && source.host_code().is_some())
    }

    /// The judge of the host code of `source`, if that runs.
    pub(crate) fn judge_of_cpp(&self, source: &Source) -> Option<Judge> {
        self.host_in(source).map(|host| (host.judge)(source))
    }

    /// The same exercise as it is with `source`. A goal may rest on the constants of a file with host code.
    pub(crate) fn with_cpp(&self, source: &Source) -> &Self {
        self.judge_of_cpp(source).map_or(self, |judge| Box::leak(Box::new(self.with_judge(judge))))
    }

    /// Makes a right answer `slow` unless it meets `goal`.
    #[must_use]
    pub fn with_goal(self, goal: Goal) -> Self {
        Self { goal, ..self }
    }
}
