//! Compiles C++ once for all the workers of a run.

use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use lab_schema::report::Lack;
use tempfile::TempDir;
use warplab::cpp::{Source, Target};
use warplab::emulator::{Finding, Kind};
use warplab_system::Killed;

use crate::cpp_files;
use crate::exercise::Exercise;
use crate::limits::Limits;
use crate::worker::{Built, Ended, Files, Job, Order, Worker};

/// What has been compiled so far. Its clones share that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Builds(Arc<Mutex<Vec<(Job, Slot)>>>);

/// It is locked while its job is compiled, so a second thread waits for the first one's build.
type Slot = Arc<Mutex<Option<Build>>>;

#[derive(Debug)]
struct Build {
    built: Arc<Built>,
    /// Holds the library of host code.
    _folder: TempDir,
}

impl Builds {
    /// The error is a [`Lack`] if the machine cannot compile it.
    pub fn of(
        &self,
        exercise: &Exercise,
        source: &Source,
        target: Target,
        limits: &Limits,
    ) -> Result<Arc<Built>> {
        let files = match exercise.host_in(source) {
            Some(host) => Files::Host(
                source.clone(),
                host.functions.iter().map(|&name| name.into()).collect(),
            ),
            None => {
                let own = (exercise.file.clone(), source.clone());
                Files::Kernels([vec![own], cpp_files::needed(exercise, source)?].concat())
            }
        };
        let job = Job { files, options: cpp_files::options(exercise), target };
        let slot = self.slot(&job);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = slot.as_ref() {
            return Ok(Arc::clone(&known.built));
        }
        let folder = tempfile::Builder::new().prefix("warplab-").tempdir()?;
        let order = Order::Compile(job, folder.path().file_name().unwrap_or_default().into());
        let stopped = |kind, why: String| {
            let finding = Finding::new(kind, format!("the compiler {why} on {}", source.path));
            Err(finding.help("look for templates or macros that grow without end").into())
        };
        let mut worker = Worker::start(limits.memory_bytes() as u64)?;
        let ended = worker.ask(&order, limits.patience_with_compiler(), |_| {})?;
        ensure!(!ended.was_killed(), Lack::of_resources(Killed("the compiler").to_string()));
        let built = Arc::new(match ended {
            Ended::Compiled(built) => (*built)?,
            Ended::Hung(time) => stopped(Kind::Timeout, format!("spent {} s", time.as_secs())),
            Ended::OutOfMemory(_) => stopped(Kind::CompileError, "ran out of memory".to_owned()),
            Ended::Crashed(status) => stopped(Kind::CompileError, format!("crashed ({status})")),
            Ended::Replied(_) | Ended::Called(_) | Ended::Answered(_) | Ended::Garbled => {
                stopped(Kind::CompileError, "gave no result".to_owned())
            }
        });
        *slot = Some(Build { built: Arc::clone(&built), _folder: folder });
        Ok(built)
    }

    fn slot(&self, job: &Job) -> Slot {
        let mut slots = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let known = slots.iter().find(|(known, _)| known == job).map(|(_, slot)| Arc::clone(slot));
        known.unwrap_or_else(|| {
            let slot = Slot::default();
            slots.push((job.clone(), Arc::clone(&slot)));
            slot
        })
    }
}
