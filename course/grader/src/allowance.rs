//! The time that a stranger's code may take. That is time by the clock, so each command is watched, to tell slow
//! code from a busy machine.

use std::fs;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use lab_schema::report::Lack;

use crate::sandbox::{Captured, capture_watched};
use crate::settings::Limits;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// The unit of the times in `/proc`.
const TICK: Duration = Duration::from_millis(10);
/// Of a command's time. It is above a half, which a container may be given on purpose.
const MOST_LOST: f64 = 0.6;

/// For all the builds and runs of one set of files.
pub struct Allowance {
    for_each: Duration,
    deadline: Mutex<Instant>,
    /// Whether they give way to other work.
    is_nice: bool,
    so_far: Mutex<Delay>,
}

pub struct Watched {
    pub ran: Captured,
    pub limit: Duration,
    /// The share of its time in which it waited for a processor or a disk. Sleep is the code's own choice.
    pub lost: f64,
}

impl Watched {
    /// Whether it was stopped before it had had a fair chance.
    pub fn was_starved(&self) -> bool {
        self.ran.was_stopped && self.lost > MOST_LOST
    }
}

/// What to say of a command that was starved.
pub fn too_busy() -> Lack {
    Lack::of_resources("the machine was too busy to finish it in time")
}

impl Allowance {
    pub fn new(limits: &Limits, is_nice: bool) -> Self {
        Self {
            for_each: Duration::from_secs(limits.time.into()),
            deadline: Mutex::new(Instant::now() + Duration::from_secs(limits.total_time.into())),
            is_nice,
            so_far: Mutex::default(),
        }
    }

    pub fn is_spent(&self) -> bool {
        Instant::now() >= *self.deadline()
    }

    /// Does work that no mark needs, and so moves the deadline by the time that it takes.
    pub fn apart<T>(&self, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let outcome = work();
        *self.deadline() += start.elapsed();
        outcome
    }

    fn deadline(&self) -> MutexGuard<'_, Instant> {
        self.deadline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs one build, exercise or program.
    pub fn run(&self, command: &mut Command) -> Result<Watched> {
        let limit = self.deadline().saturating_duration_since(Instant::now()).min(self.for_each);
        let (start, mut own) = (Instant::now(), Delay::default());
        let watch = |id| {
            if start.elapsed() >= own.out_of + LOOK_EVERY {
                own.note(start.elapsed(), Sight::of_family(id));
            }
        };
        let ran = match self.is_nice {
            true => capture_watched(&mut nice(command), limit, watch),
            false => capture_watched(command, limit, watch),
        };
        let mut all = self.so_far.lock().unwrap_or_else(PoisonError::into_inner);
        all.lost += own.lost;
        all.out_of += own.out_of;
        // The waits of earlier commands have cut this one's limit short.
        let inherited = if limit < self.for_each { all.share() } else { 0.0 };
        Ok(Watched { ran: ran?, limit, lost: own.share().max(inherited) })
    }
}

fn nice(command: &Command) -> Command {
    let mut nice = Command::new("nice");
    nice.arg(command.get_program()).args(command.get_args());
    nice.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    if let Some(folder) = command.get_current_dir() {
        nice.current_dir(folder);
    }
    nice
}

#[derive(Default)]
struct Delay {
    lost: Duration,
    out_of: Duration,
    computed: Duration,
}

impl Delay {
    fn share(&self) -> f64 {
        if self.out_of.is_zero() { 0.0 } else { self.lost.div_duration_f64(self.out_of) }
    }

    /// Adds the time up to `now`.
    fn note(&mut self, now: Duration, Sight { computed, is_awake }: Sight) {
        if is_awake {
            self.lost += (now - self.out_of).saturating_sub(computed.saturating_sub(self.computed));
        }
        (self.out_of, self.computed) = (now, computed);
    }
}

/// A process and its descendants, at one moment.
struct Sight {
    computed: Duration,
    is_awake: bool,
}

impl Sight {
    /// Without `/proc`, they seem asleep.
    fn of_family(id: u32) -> Self {
        let family = family_of(id);
        let threads = |process: &Task| tasks_in(&format!("/proc/{}/task", process.id));
        Self {
            computed: family.iter().map(|process| process.computed).sum(),
            is_awake: family.iter().flat_map(threads).any(|thread| thread.is_awake),
        }
    }
}

/// A process or a thread.
struct Task {
    id: u32,
    parent: u32,
    is_awake: bool,
    /// With the time of its children that have ended.
    computed: Duration,
}

/// A process and all its descendants.
fn family_of(id: u32) -> Vec<Task> {
    let mut others = tasks_in("/proc");
    let (mut family, mut next) = (Vec::from_iter(others.extract_if(.., |one| one.id == id)), 0);
    while let Some(&Task { id, .. }) = family.get(next) {
        family.extend(others.extract_if(.., |one| one.parent == id));
        next += 1;
    }
    family
}

fn tasks_in(folder: &str) -> Vec<Task> {
    let read = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let line = fs::read(entry.path().join("stat")).ok()?;
        let line = String::from_utf8_lossy(&line);
        // They follow its name, which may hold anything.
        let fields = Vec::from_iter(line.rsplit_once(") ")?.1.split(' '));
        let ticks = fields.get(11..15)?.iter().filter_map(|ticks| ticks.parse().ok());
        Some(Task {
            id,
            parent: fields[1].parse().ok()?,
            is_awake: matches!(fields[0], "R" | "D"),
            computed: ticks.map(|ticks: u32| TICK * ticks).sum(),
        })
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(read).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::Read;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn only_the_time_in_which_code_could_have_run_is_lost() {
        let mut delay = Delay::default();
        // It computes for a second, gets a quarter of the next two, and then sleeps.
        for (now, computed, is_awake) in [(1, 1000, true), (3, 1500, true), (6, 1500, false)] {
            let computed = Duration::from_millis(computed);
            delay.note(Duration::from_secs(now), Sight { computed, is_awake });
        }
        assert_eq!(delay.share(), 0.25);
    }

    #[test]
    fn a_family_is_awake_while_a_grandchild_spins() {
        // The loop ends with its parent, which waits for it.
        let script = "(echo; while kill -0 $$; do :; done) 2>&-; :";
        let mut parent =
            Command::new("sh").args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap();
        parent.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let (family, sight) = (family_of(parent.id()), Sight::of_family(parent.id()));
        parent.kill().and_then(|()| parent.wait()).unwrap();
        assert!(family.len() == 2 && family[1].is_awake && sight.is_awake);
    }

    #[test]
    fn what_comes_after_a_starved_run_is_starved_too() {
        let allowance = Allowance::new(&Limits { total_time: 0, ..Limits::DEFAULT }, true);
        let is_starved = || allowance.run(Command::new("sleep").arg("9")).unwrap().was_starved();
        assert!(!is_starved());
        let (lost, out_of) = (Duration::from_secs(90), Duration::from_secs(100));
        *allowance.so_far.lock().unwrap() = Delay { lost, out_of, ..Delay::default() };
        assert!(is_starved());
    }

    #[test]
    fn work_apart_is_not_taken_from_the_students_time() {
        let allowance = Allowance::new(&Limits::DEFAULT, false);
        let (before, pause) = (*allowance.deadline(), Duration::from_millis(5));
        allowance.apart(|| std::thread::sleep(pause));
        assert!(*allowance.deadline() >= before + pause);
    }
}
