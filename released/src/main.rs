//! Records a release: its facts, and the files that would take CI too long to have it write.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use released::facts::Topic;
use released::{Course, Effort, Release, Run, Student, Tree, Workbench, package};

fn main() -> Result<()> {
    let commit = std::env::args().nth(1).context("usage: cargo run -p released -- COMMIT")?;
    let release = Release::from_history(&commit)?;
    let (record, inputs) = (release.record(), Tree::read(&package().join("inputs"))?);
    let course = Course::of(release.source.clone(), Workbench::open()?)?;

    let mut kept = Tree::default();
    for name in ["course.toml", "rubric.toml"] {
        kept.put(name, inputs.text(name)?);
    }
    kept.write(&record)?;
    job_script(&course, &record)?;
    checklist_records(&course, &inputs, &record)?;
    marked_class(&course, &record)?;
    Student::record_progress(&course, &release)?;
    for topic in [Topic::Items, Topic::Commands, Topic::Fields] {
        topic.record(&course, &release)?;
    }
    println!("Wrote {}", record.display());
    Ok(())
}

/// What it makes of `course.toml`.
fn job_script(course: &Course, record: &Path) -> Result<()> {
    let mut copy = course.handout.clone();
    copy.put("course.toml", fs::read(record.join("course.toml"))?);
    course.bench.stage(&copy, Effort::None)?;
    let script = course.cargo_lab(&["dispatch", "tile-loop", "--dry-run"]).text()?;
    Ok(fs::write(record.join("job.sh"), script)?)
}

/// Of a starter that is right as it is.
fn checklist_records(course: &Course, inputs: &Tree, record: &Path) -> Result<()> {
    let mut copy = course.handout.clone();
    copy.put("common/examples/leave_record.rs", inputs.text("leave_record.rs")?);
    course.bench.stage(&copy, Effort::None)?;
    course.bench.cargo(&["run", "--package", "common", "--example", "leave_record"]).text()?;
    Tree::read(&course.bench.course.join(".warplab/records"))?.write(&record.join("checklist"))
}

/// `class.json` holds what was handed in, so nobody in this class has solved anything.
fn marked_class(course: &Course, record: &Path) -> Result<()> {
    let mut class = Tree::default();
    let starter = course.handout.text("lab2-tiled/src/advanced.rs")?;
    class.put("s1/lab2-tiled/src/advanced.rs", starter.replace("16", "8"));
    class.put("s1/lab2-tiled/src/intermediate.rs", "fn (\n");
    class.put("s2/lab2-tiled/src/basic.cu", "extern \"C\" __global__ void nothing() {}\n");
    let mut copy = course.source.clone();
    copy.replace("class", &class);
    copy.put("roster.csv", fs::read(package().join("inputs/roster.csv"))?);
    course.bench.stage(&copy, Effort::None)?;

    let out = course.bench.emptied("marks")?;
    course
        .grade(record, &out)
        .args(["class", "--roster", "roster.csv", "--seed", "271828"])
        .text()?;
    let mut marks = Tree::read(&out)?;
    marks.files.remove(".lock");
    marks.write(&record.join("marks"))
}
