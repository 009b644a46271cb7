//! No command compiles a library again that another has compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

fn cargo(arguments: &str) -> Value {
    let output = Command::new(env!("CARGO"))
        .args(arguments.split(' '))
        .arg("--offline")
        // Only so does the stable cargo show its plan.
        .env("RUSTC_BOOTSTRAP", "1")
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn each_library_has_the_same_features_in_every_command() {
    let workspace = cargo("metadata --no-deps --format-version 1");
    let has_program = |package: &&Value| {
        list(&package["targets"]).iter().any(|target| target["kind"][0] == "bin")
    };
    // The guard shares nothing with what it guards, and the fuzz target is compiled with flags of its own.
    // No student builds either.
    let stands_apart =
        |package: &&Value| package["name"] == "released" || package["name"] == "warplab-fuzz";
    let packages = list(&workspace["packages"]).iter().filter(|package| !stands_apart(package));
    let builds = packages.filter(has_program);
    let builds = builds.map(|package| format!("build -p {}", package["name"].as_str().unwrap()));

    // For each library, the commands that want each set of features.
    let mut wishes = BTreeMap::<String, BTreeMap<String, BTreeSet<String>>>::new();
    for command in builds.chain(["test --workspace".to_owned()]) {
        for unit in list(&cargo(&format!("{command} --unit-graph -Zunstable-options"))["units"]) {
            if unit["mode"] == "build" {
                let library = unit["pkg_id"].as_str().unwrap().rsplit('/').next().unwrap();
                let sets = wishes.entry(library.to_owned()).or_default();
                sets.entry(unit["features"].to_string()).or_default().insert(command.clone());
            }
        }
    }
    assert!(wishes.keys().any(|library| library.contains("#serde@")), "{wishes:#?}");
    wishes.retain(|_, sets| sets.len() > 1);
    assert!(
        wishes.is_empty(),
        "ask for all these features in common/features/Cargo.toml: {wishes:#?}"
    );
}
