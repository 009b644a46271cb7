//! The workplaces of a real server. One clean build of the open labs is made, and each worker gets a copy of it.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Context, Result};
use course_copy::{Course, release};
use course_grader::{Event, Limits, Marker, Rubric, Settings};
use course_jobs::choice::BackendChoice;
use course_jobs::config::{Backend, Jobs};
use lab_schema::Backend as Chosen;
use warplab_system::usable_gpu;

use super::cluster::{Cluster, Setup};
use super::local::Local;
use super::order::{Duty, Post, Workplace, Workplaces};
use crate::queue::Lane;
use crate::snapshot::Snapshot;
use crate::store::locked;

/// What the command line gives the workers.
pub struct Means {
    pub limits: Limits,
    /// On this machine's processors.
    pub workers: usize,
    pub backend: BackendChoice,
    /// The most jobs on a cluster at once.
    pub slurm: Option<usize>,
    pub data: PathBuf,
}

/// Where marks are made. Runs use this machine's emulator, or else a node of the cluster with all that it has.
enum Marking {
    Emulator,
    Gpu(String),
    Cluster(Cluster, usize),
}

pub struct Site {
    course: &'static Course,
    snapshot: Snapshot,
    /// Of marking.
    settings: Settings,
    workers: usize,
    marking: Marking,
    /// Holds the workers' copies.
    copies: PathBuf,
    /// The clean build, with the text of its rubric. No student's code is ever built in it.
    clean: Mutex<Option<(String, Marker<'static>)>>,
}

impl Site {
    /// Fails if this machine has no sandbox.
    pub fn new(course: &'static Course, means: Means) -> Result<Self> {
        let Means { limits, workers, backend, slurm, data } = means;
        // Apart from those of `grade`, which may have labs that are not open.
        let target = std::path::absolute(course.target_folder().join("server"))?;
        let marking = match (slurm, backend.here()) {
            (Some(most), _) => {
                let jobs = backend.jobs(&course.root)?;
                Marking::Cluster(Cluster::new(course, jobs, &limits, &target), most)
            }
            (None, Chosen::Emulator) => Marking::Emulator,
            (None, Chosen::Gpu) => Marking::Gpu(usable_gpu(0).context("cannot use a GPU")?.name),
            (None, Chosen::Auto) => {
                usable_gpu(0).map_or(Marking::Emulator, |gpu| Marking::Gpu(gpu.name))
            }
        };
        let uses_gpu = match &marking {
            Marking::Emulator => false,
            Marking::Gpu(_) => true,
            Marking::Cluster(cluster, _) => cluster.jobs.backend == Backend::Gpu,
        };
        let settings =
            Settings { limits, in_container: false, uses_gpu, secrets: vec![data.clone()], target };
        course_grader::require_sandbox().context("the server does not start without a sandbox")?;
        let copies = std::path::absolute(data.join("work"))?;
        let snapshot = Snapshot::take(course)?;
        Ok(Self { course, snapshot, settings, workers, marking, copies, clean: Mutex::default() })
    }

    fn marker(&self, rubric: &'static Rubric<'static>, uses_gpu: bool) -> Result<Marker<'static>> {
        let (files, settings) = (self.snapshot.with_only(&rubric.labs())?, self.settings.clone());
        Marker::with_files(self.course, rubric, files, Settings { uses_gpu, ..settings }, &log)
    }
}

fn log(event: Event<'_>) {
    match event {
        Event::Waiting => {
            tracing::warn!("waiting for another server that runs in this copy of the course")
        }
        Event::BuildingJudge { lab } => tracing::info!(lab, "building a judge"),
        Event::BuildingReference { lab } => tracing::info!(lab, "building the solutions"),
        Event::Marking { .. } | Event::NotMarked { .. } => {}
    }
}

impl Workplaces for Site {
    fn posts(&self) -> Vec<Post> {
        let mut posts =
            Post::on_processors(self.workers, matches!(self.marking, Marking::Emulator));
        match self.marking {
            Marking::Emulator => {}
            // A timed run needs the card for itself.
            Marking::Gpu(_) => posts.push(Post::new("gpu", 0, Duty::Gpu, &Lane::MARKING)),
            Marking::Cluster(_, most) => {
                posts
                    .extend((0..most).map(|number| {
                        Post::new("node", number, Duty::Cluster(number), &Lane::ALL)
                    }));
            }
        }
        posts
    }

    fn hardware(&self) -> String {
        let card = match &self.marking {
            Marking::Gpu(name) => format!("this server's {name}"),
            Marking::Cluster(Cluster { jobs: Jobs { backend: Backend::Gpu, gpu, .. }, .. }, _) => {
                format!(
                    "a cluster's GPUs{}",
                    gpu.as_ref().map(|kind| format!(" ({kind})")).unwrap_or_default()
                )
            }
            _ => {
                return "Answers are judged in the course's emulator, with no GPU. Times are estimates for an H100.".to_owned();
            }
        };
        format!(
            "Answers are judged in the course's emulator, and then on {card}, where their times are measured."
        )
    }

    fn open(&self, post: &Post, text: &str) -> Result<Box<dyn Workplace>> {
        let mut clean = locked(&self.clean);
        // The old one holds the lock on the folder.
        clean.take_if(|(known, _)| known != text);
        let rubric = match &*clean {
            Some((_, marker)) => marker.rubric,
            None => {
                // A few bytes for each time that a lab opens.
                let rubric = Box::leak(Box::new(Rubric::parse(self.course, text.as_bytes())?));
                let marker = self.marker(rubric, self.settings.uses_gpu)?;
                marker.prepare_for_copies()?;
                marker.prepare_playground()?;
                clean.insert((text.to_owned(), marker)).1.rubric
            }
        };
        if let (Duty::Cluster(_), Marking::Cluster(cluster, _)) = (post.duty, &self.marking) {
            let Settings { limits, uses_gpu, target, .. } = self.settings.clone();
            let version = release::version_of_code(&self.snapshot.with_only(&rubric.labs())?);
            let setup = Setup {
                rubric: text.to_owned(),
                version,
                limits,
                uses_gpu,
                target,
                shift: cluster.shift,
            };
            let judge = Local::new(self.course, self.marker(rubric, uses_gpu)?);
            return Ok(Box::new(cluster.node(&post.name, setup, judge)));
        }
        let folder = self.copies.join(&post.name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;
        let marker = self.marker(rubric, post.duty == Duty::Gpu)?.copied_to(&folder)?;
        Ok(Box::new(Local::new(self.course, marker.one_run_at_a_time())))
    }

    fn close(&self) {
        if let Marking::Cluster(cluster, _) = &self.marking {
            cluster.cancel_all();
        }
    }
}
