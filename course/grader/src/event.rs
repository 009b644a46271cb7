//! What happens on the way to a mark.

/// A step that takes a while, or a setback.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Another process is marking with the same build of the course.
    Waiting,
    /// A lab's judge is being built. The first time, that takes minutes.
    BuildingJudge { lab: &'a str },
    /// A lab's solutions are being built, to measure speed against.
    BuildingReference { lab: &'a str },
    /// It is this student's turn. `number` counts from 1.
    Marking { id: &'a str, number: usize, out_of: usize },
    /// This student could not be judged, and goes on waiting.
    NotMarked { id: &'a str, error: &'a anyhow::Error },
}

/// Is told of each event.
pub type Listener<'a> = &'a (dyn Fn(Event<'_>) + Sync);
