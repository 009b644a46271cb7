//! A program or a lab that was written against a release keeps working.

use anyhow::Result;
use released::facts::Topic;
use released::{ALL_LEVELS, Effort, Run};

use crate::{for_each_release, listed, require_none};

fn keeps(topic: Topic) -> Result<()> {
    for_each_release(|today, release, _| {
        require_none("these no longer hold", topic.lost(today, release)?)
    })
}

#[test]
#[ignore = "documents the shared crates, and needs git's history"]
fn every_public_item_is_kept() -> Result<()> {
    keeps(Topic::Items)
}

/// A student's `update` keeps the labs that a newer handout leaves out.
#[test]
#[ignore = "checks every lab, and needs git's history"]
fn every_released_lab_type_checks_as_it_was() -> Result<()> {
    for_each_release(|today, release, _| {
        let mut copy = today.handout.clone();
        let mut check = today.bench.cargo(&["check", "--all-targets", "--keep-going"]);
        for lab in &release.labs {
            copy.replace(lab, &release.source.within(lab));
            check.args(["--package", lab]);
        }
        today.bench.stage(&copy, Effort::None)?;
        check.args(["--features", ALL_LEVELS]).text().map(drop)
    })
}

#[test]
#[ignore = "builds every lab, and needs git's history"]
fn flags_and_prefixes_are_kept() -> Result<()> {
    keeps(Topic::Commands)
}

#[test]
#[ignore = "builds every lab, and needs git's history"]
fn json_fields_are_kept() -> Result<()> {
    keeps(Topic::Fields)
}

#[test]
#[ignore = "builds a lab, and needs git's history"]
fn lab_copied_from_a_release_is_listed_and_runs() -> Result<()> {
    for_each_release(|today, release, _| {
        let mut lab = release.source.within("lab2-tiled");
        let manifest = lab.text("Cargo.toml")?.replace("lab2-tiled", "lab9-own");
        lab.put("Cargo.toml", manifest.replace("Lab 2.1", "Lab 9"));
        let mut copy = release.solved(&today.handout);
        copy.replace("lab9-own", &lab);
        today.bench.stage(&copy, Effort::Some)?;

        today.cargo_lab(&["run", "lab9-own/tile-loop"]).text()?;
        let list = today.cargo_lab(&["list"]).text()?;
        assert_eq!(listed(&list, "tile-loop", "lab9-own/src/basic.rs")?, "todo");
        let solved = ["run", "lab9-own/tile-loop", "--solution", "--", "--json"];
        let report = today.cargo_lab(&solved).json()?;
        assert_eq!(
            [&report["lab"], &report["code"], &report["exercises"][0]["status"]],
            ["lab9-own", "solution", "passed"]
        );
        Ok(())
    })
}
