//! The fields of every JSON report that can be had without a GPU.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Facts;
use crate::{ALL_LEVELS, Course, Effort, Release, Run};

/// The labs' own commands, which run on the solutions.
const OWN_COMMANDS: [(&str, &str); 9] = [
    ("lab0-setup", "query"),
    ("lab0-setup", "hello"),
    ("lab0-setup", "crossover"),
    ("lab3-matmul", "sweep"),
    ("lab3-matmul", "ladder"),
    ("lab3-matmul", "accuracy --exercise knobs --size 64"),
    ("lab3-mri", "ladder"),
    ("lab3-mri", "accuracy --exercise gather"),
    ("lab3-mri", "recon --exercise gather --size 8"),
];

/// Programs choose by the values of these fields, so those are facts too.
const WORDS: [&str; 6] = ["format", "lab", "code", "backend", "level", "kind"];

pub fn observe(course: &Course, release: &Release) -> Result<Facts> {
    let mut facts = Facts::new();
    let run = |program: &Path, words: &str| {
        course.bench.command(program).args(words.split_whitespace()).arg("--json").json()
    };
    for lab in &release.labs {
        add("report ", &course.solved(release, lab)?.1, &mut facts);
    }
    for (lab, words) in OWN_COMMANDS {
        let report = run(&course.solved(release, lab)?.0, words)?;
        let command = words.split(' ').next().unwrap_or(words);
        add(&format!("{lab} {command} "), &report, &mut facts);
    }

    // One exercise has a race, one is still to do, and one is right but slow.
    let mut flawed = release.solved(&course.handout);
    let racy = flawed.text("lab2-tiled/src/basic.rs")?.replace("sync_threads();", "");
    flawed.put("lab2-tiled/src/basic.rs", racy);
    for starter in ["lab2-tiled/src/intermediate.rs", "lab2-tiled/src/advanced.rs"] {
        flawed.put(starter, release.source.text(starter)?);
    }
    course.bench.stage(&flawed, Effort::Some)?;
    let program = course.build("lab2-tiled", ALL_LEVELS, "flawed")?;
    let report = run(&program, "--checklist")?;
    add("report ", &report, &mut facts);
    for exercise in report["exercises"].as_array().into_iter().flatten() {
        facts.insert(format!("report of flawed {}: {}", exercise["name"], exercise["status"]));
    }
    add("error ", &run(&program, "--exercise absent")?, &mut facts);

    let appendix = course.build("appendix", "", &release.commit)?;
    let list = run(&appendix, "")?;
    add("appendix ", &list, &mut facts);
    for experiment in list["experiments"].as_array().into_iter().flatten() {
        facts.insert(format!("appendix lists {}", experiment["name"]));
    }
    add("appendix all ", &run(&appendix, "all")?, &mut facts);
    Ok(facts)
}

/// Adds the path and the type of each field in `value`.
fn add(path: &str, value: &Value, facts: &mut Facts) {
    let sort = match value {
        // A later version may fill it.
        Value::Null => "",
        Value::Bool(_) => ": true or false",
        Value::Number(_) => ": a number",
        Value::String(_) => ": text",
        Value::Array(all) => {
            all.iter().for_each(|one| add(&format!("{path}[]"), one, facts));
            ": a list"
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                add(&path, field, facts);
                if WORDS.contains(&name.as_str()) && (field.is_string() || field.is_number()) {
                    facts.insert(format!("{path}: may be {field}"));
                }
            }
            ": an object"
        }
    };
    facts.extend([path.trim_end().to_owned(), format!("{}{sort}", path.trim_end())]);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_field_may_be_added_or_filled_but_not_dropped_or_retyped() {
        let facts_of = |value| {
            let mut facts = Facts::new();
            add("", &value, &mut facts);
            facts
        };
        let released = facts_of(json!({ "format": 1, "all": [{ "ms": 2, "peer": null }] }));
        let keeps = |later| released.is_subset(&facts_of(later));
        assert!(keeps(json!({ "format": 1, "all": [{ "ms": 3, "peer": "CUB", "new": 0 }] })));
        assert!(!keeps(json!({ "format": 1, "all": [{ "ms": 2 }] })));
        assert!(!keeps(json!({ "format": 1, "all": [{ "ms": "2", "peer": null }] })));
        assert!(!keeps(json!({ "format": 2, "all": [{ "ms": 2, "peer": null }] })));
    }
}
