//! From a folder of data to a running server.

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Mutex;
use std::{io, thread};

use anyhow::{Context, Result, ensure};
use course_copy::Course;
use lab_schema::terminal::print;

use crate::class::{Activity, Class};
use crate::material::{Material, leaks};
use crate::store::{self, SERVER, Store};
use crate::worker::Worker;
use crate::workplace::Workplaces;
use crate::{accounts, enrolment, http, intake, jobs};

/// The name of the first member of staff.
pub const FIRST_STAFF: &str = "staff";

pub struct Plan {
    pub data: PathBuf,
    pub rubrics: Vec<PathBuf>,
    pub roster: Option<PathBuf>,
    pub listen: SocketAddr,
}

/// Each line of the log is one JSON object, on standard error.
pub fn start_log() {
    tracing_subscriber::fmt()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(io::stderr)
        .init();
}

/// Serves until a signal ends it. `script` gives the pages' script.
pub fn serve(
    course: &'static Course,
    plan: &Plan,
    workplaces: &'static dyn Workplaces,
    script: impl FnOnce() -> Result<Vec<u8>>,
) -> Result<()> {
    let listener = TcpListener::bind(plan.listen)
        .with_context(|| format!("cannot listen at {}", plan.listen))?;
    let material = Material::read(course)?;
    store::make_private_folder(course, &plan.data)?;
    let _turn = store::take_turn(&plan.data)?;
    let store = Store::open_or_create(course, &plan.data)?;
    enrol(course, &store, plan)?;
    for warning in leaks(course, &store.read(|book| book.assignments())?) {
        tracing::warn!("{warning}");
    }
    let script = script().inspect_err(|why| {
        let why = format!("{why:#}");
        tracing::warn!(
            error = why,
            "the browser has no editor, so students can submit only from a terminal"
        );
    });

    let posts = workplaces.posts();
    let class: &Class = Box::leak(Box::new(Class {
        material,
        store,
        queue: Default::default(),
        rates: Default::default(),
        metrics: Default::default(),
        hardware: workplaces.hardware(),
        script: script.ok().map(Into::into),
        workers: Mutex::new(
            posts.iter().map(|post| (post.name.clone(), Activity::Starting)).collect(),
        ),
    }));
    class.store.read(jobs::open)?.iter().for_each(|job| class.queue.add(job.ticket()));
    intake::catch_up(class, false)?;
    for post in posts {
        thread::Builder::new()
            .name(post.name.clone())
            .spawn(move || Worker { class, workplaces, post }.work())?;
    }

    let address = listener.local_addr()?;
    if !address.ip().is_loopback() {
        tracing::warn!(
            "this server speaks plain HTTP, so put a proxy with TLS between it and the students"
        );
    }
    print(&format!("The server is at http://{address}"));
    let served = http::serve(class, listener);
    // Whatever is running now is still open in the database, and runs again at the next start.
    workplaces.close();
    served
}

fn enrol(course: &'static Course, store: &Store, plan: &Plan) -> Result<()> {
    let (issued, staffs) = store.write(SERVER, |book, change| {
        ensure!(
            !book.has_one_seed()?,
            "{} marks all work with one seed, which the first report would give away; name a new folder",
            plan.data.display()
        );
        enrolment::take_in_files(course, book, change, &plan.rubrics, plan.roster.as_deref())?;
        let is_first = accounts::staff(book)?.is_empty();
        let staffs = is_first.then(|| accounts::issue(book, FIRST_STAFF, true)).transpose()?;
        Ok((enrolment::issue_missing(book)?, staffs))
    })?;
    if let Some(pincode) = staffs {
        print(&format!("The staff's pincode is shown only this once: {pincode}"));
    }
    if let Some(issued) = issued {
        let (count, file) = (issued.pincodes.len(), issued.file.display());
        print(&format!(
            "Mail the students' new pincodes ({count}), and then delete their file: {file}"
        ));
    }
    Ok(())
}
