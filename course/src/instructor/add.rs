//! `add`: a small exercise that works, for an instructor to turn into their own.

use anyhow::{Context, Result, ensure};
use clap::Args;
use course_copy::Course;
use lab_schema::catalog::{Catalog, STARTERS, as_cuda, module_name};
use lab_schema::terminal::print;
use lab_schema::{Level, stored};

/// The starter and the solution differ only in what stands for `{{body}}`.
const CODE: &str = include_str!("scaffold/code.rs.in");
const CUDA_CODE: &str = include_str!("scaffold/code.cu.in");
const JUDGE: &str = include_str!("scaffold/judge.rs.in");
const STATEMENT: &str = include_str!("scaffold/statement.md.in");
const ENTRY: &str = include_str!("scaffold/entry.toml.in");

const UNSOLVED: &str = r#"todo!("square element `i`, if there is one");"#;
const SOLVED: &str =
    "if i < x.len() {\n        let value = x[i];\n        y[i] = value * value;\n    }";
const CUDA_UNSOLVED: &str = "#error TODO: square element `i`, if there is one";
const CUDA_SOLVED: &str =
    "    if (i < x_len) {\n        float value = x[i];\n        y[i] = value * value;\n    }";

#[derive(Args)]
pub struct Options {
    /// The lab and the new exercise, such as `problems/dot-product`
    #[arg(value_name = "LAB/NAME")]
    id: String,
    /// How much it asks for
    #[arg(long, default_value = "basic")]
    level: Level,
}

pub fn run(course: &Course, Options { id, level }: &Options) -> Result<()> {
    let (lab, name) = id.split_once('/').with_context(|| {
        format!("name the lab and the exercise, as in `cargo lab add problems/{id}`")
    })?;
    let lab = &course.labs_named(&[lab.to_owned()])?[0];
    check(course, lab, name)?;

    let module = module_name(name);
    // A level that is one file cannot also be a folder.
    let is_one_file = course.root.join(format!("{lab}/src/{level}.rs")).exists();
    let file = format!("{level}{}{module}.rs", if is_one_file { "_" } else { "/" });
    let fill = |template: &str| {
        let fields = [("lab", &**lab), ("name", name), ("level", level.name()), ("file", &file)];
        fields.iter().fold(template.replace("\r\n", "\n"), |text, (field, value)| {
            text.replace(&format!("{{{{{field}}}}}"), value)
        })
    };
    let (cuda_file, in_cuda) = (as_cuda(&file), |body| fill(CUDA_CODE).replace("{{body}}", body));
    let files = [
        ("starter", format!("{lab}/src/{file}"), fill(CODE).replace("{{body}}", UNSOLVED)),
        ("solution", format!("{lab}/src/solutions/{file}"), fill(CODE).replace("{{body}}", SOLVED)),
        ("starter", format!("{lab}/{STARTERS}/{cuda_file}"), in_cuda(CUDA_UNSOLVED)),
        ("solution", format!("{lab}/src/solutions/{cuda_file}"), in_cuda(CUDA_SOLVED)),
        ("judge", format!("{lab}/src/judge/{module}.rs"), fill(JUDGE)),
        ("statement", format!("{lab}/statements/{name}.md"), fill(STATEMENT)),
    ];
    for (_, path, _) in &files {
        // A module may also be a folder.
        for path in [path, path.trim_end_matches(".rs")] {
            ensure!(!course.root.join(path).exists(), "{path} exists already; choose another name");
        }
    }
    let catalog = format!("{lab}/{}", Catalog::FILE);
    let entries = with_entry(&String::from_utf8(course.read(&catalog)?)?, &fill(ENTRY), *level)
        .with_context(|| format!("cannot add to {catalog}"))?;

    // The entry comes last, so that the lab never has one without its files.
    for (what, path, text) in files.into_iter().chain([("entry", catalog, entries)]) {
        stored::write(&course.root.join(&path), text.as_bytes())?;
        print(&format!("{what:10} {path}"));
    }
    print(&format!(
        "\nIt squares a vector. Make it your own, and check it with `cargo lab verify --labs {lab}`."
    ));
    Ok(())
}

fn check(course: &Course, lab: &str, name: &str) -> Result<()> {
    let module = module_name(name);
    let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
    ensure!(
        is_plain,
        "a name starts with a letter, and has only small letters, digits and hyphens"
    );
    ensure!(syn::parse_str::<syn::Ident>(&module).is_ok(), "`{name}` is a keyword of Rust");
    ensure!(Level::ALL.iter().all(|level| level.name() != name), "`{name}` names a level");
    ensure!(
        !name.contains("solution"),
        "handouts leave out every file with `solution` in its name"
    );
    ensure!(
        course.in_lab(lab).all(|exercise| module_name(&exercise.name) != module),
        "{lab} has an exercise `{name}` already"
    );
    ensure!(
        !course.has_table(lab),
        "{lab} lists its exercises in src/table.rs; docs/architecture.md says how to do without that"
    );
    course.require_solutions(lab)
}

/// The catalog, with `entry` before the first exercise of a later level. All else stays as it is.
fn with_entry(catalog: &str, entry: &str, level: Level) -> Result<String> {
    let later = Catalog::parse(catalog)?.exercises.iter().position(|other| other.level > level);
    let headers = catalog.match_indices("[[exercise]]").map(|(at, _)| at);
    let mut headers = headers.filter(|&at| at == 0 || catalog[..at].ends_with('\n'));
    let text = match later.and_then(|position| headers.nth(position)) {
        Some(at) => format!("{}{entry}\n{}", &catalog[..at], &catalog[at..]),
        None => format!("{}\n\n{entry}", catalog.trim_end()),
    };
    Catalog::parse(&text)?;
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_follows_those_of_its_level() {
        let entry = |name: &str, level: Level| {
            format!(
                "[[exercise]]\nname = {name:?}\nlevel = \"{level}\"\nfile = \"a.rs\"\nhints = []\n"
            )
        };
        let catalog = ["# Mine.".to_owned(), entry("a", Level::Basic), entry("c", Level::Advanced)]
            .join("\n");
        for (level, order) in Level::ALL.into_iter().zip(["a new c", "a new c", "a c new"]) {
            let text = with_entry(&catalog, &entry("new", level), level).unwrap();
            let names =
                Catalog::parse(&text).unwrap().exercises.into_iter().map(|entry| entry.name);
            assert!(text.starts_with("# Mine.") && names.eq(order.split(' ')), "{text}");
        }
    }
}
