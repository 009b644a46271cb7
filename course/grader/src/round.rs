//! Takes a marker through a class, and keeps each result as it comes.

use std::collections::HashSet;

use anyhow::{Result, bail};

use crate::class::Student;
use crate::event::{Event, Listener};
use crate::marker::Marker;
use crate::nvidia;
use crate::results::Results;
use crate::store::Store;

const MAX_FAILURES_IN_A_ROW: usize = 5;

/// The marking of the students in a store.
pub struct Round<'a> {
    pub marker: &'a Marker<'a>,
    pub store: &'a Store,
}

impl<'a> Round<'a> {
    /// Only the files of the labs that were marked are kept. Those of another must not count as missing, so
    /// this fails if the rubric has gained a lab since a submission was read.
    pub fn new(marker: &'a Marker<'a>, store: &'a Store) -> Result<Self> {
        for lab in marker.rubric.labs() {
            if let Some(student) = store.students().iter().find(|one| !one.work.labs.contains(&lab))
            {
                bail!(
                    "{} was read before the rubric had {lab}; name it again, or a new folder with `--out`",
                    student.work.source.escape_debug()
                );
            }
        }
        Ok(Self { marker, store })
    }

    fn key(&self, student: &Student, on_gpu: bool) -> String {
        self.marker.key(&student.work.sources, on_gpu)
    }

    /// A result from a GPU says more, so it is never replaced by one from the emulator alone.
    pub fn best(&self, student: &Student) -> Result<Option<Results>> {
        self.store
            .results(&self.key(student, true))?
            .map_or_else(|| self.store.results(&self.key(student, false)), |found| Ok(Some(found)))
    }

    /// The result that this round would otherwise have to make.
    pub fn recorded(&self, student: &Student) -> Result<Option<Results>> {
        if self.marker.workshop.uses_gpu {
            self.store.results(&self.key(student, true))
        } else {
            self.best(student)
        }
    }

    /// One student for each set of files that has no result yet, was stopped under lower limits, or lacked a
    /// compiler.
    pub fn waiting(&self) -> Result<Vec<&'a Student>> {
        let (mut waiting, mut keys) = (Vec::new(), HashSet::new());
        for student in self.store.students() {
            let is_due = |results: Results| {
                results.deserve_another_run(&self.marker.workshop.limits)
                    || results.waits_for_compiler() && nvidia::has_compiler()
            };
            if keys.insert(self.key(student, false)) && self.recorded(student)?.is_none_or(is_due) {
                waiting.push(student);
            }
        }
        Ok(waiting)
    }

    /// Judges a student with the store's seed, and keeps nothing.
    pub fn judge(&self, student: &Student) -> Result<Results> {
        self.marker.judge(&student.work.sources, self.store.seed())
    }

    /// Judges a student, and keeps the results.
    pub fn mark(&self, student: &Student) -> Result<Results> {
        let results = self.judge(student)?;
        self.store.save(&self.key(student, self.marker.workshop.uses_gpu), &results)?;
        Ok(results)
    }

    /// Marks each in turn, and returns whether all have a mark now. One who cannot be judged holds up
    /// nobody else, but several in a row show a fault of the machine.
    pub fn mark_all(&self, students: &[&Student]) -> Result<bool> {
        if !students.is_empty() {
            self.marker.prepare()?;
        }
        let listener = self.marker.workshop.listener;
        Ok(try_each(
            students,
            |student| &student.id,
            |student| self.mark(student).map(drop),
            listener,
        ))
    }
}

/// Tells of its progress and of each error, and returns whether there was none.
fn try_each<T>(
    all: &[T],
    id: impl Fn(&T) -> &String,
    work: impl Fn(&T) -> Result<()>,
    listener: Listener<'_>,
) -> bool {
    let (mut is_complete, mut failures_in_a_row) = (true, 0);
    for (number, one) in (1..).zip(all) {
        listener(Event::Marking { id: id(one), number, out_of: all.len() });
        match work(one) {
            Ok(()) => failures_in_a_row = 0,
            Err(error) => {
                listener(Event::NotMarked { id: id(one), error: &error });
                (is_complete, failures_in_a_row) = (false, failures_in_a_row + 1);
            }
        }
        if failures_in_a_row == MAX_FAILURES_IN_A_ROW {
            break;
        }
    }
    is_complete
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn one_failure_holds_up_nobody_but_a_broken_machine_ends_the_run() {
        let ids: Vec<_> = (0..20).map(|number| number.to_string()).collect();
        let tried = |fails: fn(&str) -> bool| {
            let count = std::cell::Cell::new(0);
            let work = |id: &String| {
                count.update(|count| count + 1);
                if fails(id) { Err(anyhow!("cannot judge")) } else { Ok(()) }
            };
            (try_each(&ids, |id| id, work, &|_| {}), count.get())
        };
        assert_eq!(tried(|_| false), (true, 20));
        assert_eq!(tried(|id| id == "3"), (false, 20));
        assert_eq!(tried(|_| true), (false, MAX_FAILURES_IN_A_ROW));
    }
}
