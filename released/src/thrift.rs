//! What keeps the guard's builds short. No check depends on it.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use serde_json::Value;

use crate::{Tree, repository};

/// How much the labs are optimised.
#[derive(Clone, Copy)]
pub enum Effort {
    /// For a build that runs few kernels.
    None = 0,
    /// For one that runs every exercise.
    Some = 1,
}

/// Cargo's settings for the labs of `course`. Its shared crates keep their own, so the repository's builds of them fit.
pub fn profile(course: &Tree, effort: Effort) -> String {
    let labs = course.files.keys().filter_map(|path| path.strip_suffix("/exercises.toml"));
    let labs = labs.filter(|lab| !lab.contains('/')).map(|lab| (lab, effort));
    // Its experiments are small, and its code is not.
    let settings = labs.chain([("appendix", Effort::None)]).map(|(package, effort)| {
        let level = effort as u8;
        format!("{package:?} = {{ opt-level = {level}, codegen-units = 1, debug = false }}\n")
    });
    format!("[profile.dev.package]\n{}", settings.collect::<String>())
}

/// Cargo's settings for a release that is to run no kernel. The registry's crates are built as the repository builds
/// them today, so both versions share them.
pub fn unoptimised() -> Result<String> {
    let (manifest, from_registry) = (read("Cargo.toml")?, registry_crates()?);
    let mut profile = "[profile.dev]\nopt-level = 0\ndebug = false\n".to_owned();
    let packages = manifest["profile"]["dev"]["package"].as_object().into_iter().flatten();
    for (package, settings) in packages {
        profile += &format!("[profile.dev.package.{package:?}]\n");
        if package != "*" && !from_registry.contains(package) {
            profile += "opt-level = 0\n";
            continue;
        }
        for (name, value) in settings.as_object().into_iter().flatten() {
            profile += &format!("{name} = {value}\n");
        }
    }
    Ok(profile)
}

fn registry_crates() -> Result<BTreeSet<String>> {
    let lock = read("Cargo.lock")?;
    let packages = lock["package"].as_array().into_iter().flatten();
    let foreign = packages.filter(|package| package["source"].is_string());
    Ok(foreign.filter_map(|package| Some(package["name"].as_str()?.to_owned())).collect())
}

fn read(file: &str) -> Result<Value> {
    Ok(toml::from_str(&fs::read_to_string(repository().join(file))?)?)
}
