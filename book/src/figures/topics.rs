//! Runs the templates. Each is a topic, and each variable that it sets is a figure.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::{error, fmt};

use anyhow::{Context, Result, ensure};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::ValueKind;
use minijinja::{Environment, Error, ErrorKind, UndefinedBehavior, Value};

use super::{data, filters};
use crate::repository::Repository;

pub const FOLDER: &str = "docs/figures";

pub struct Topics {
    environment: Environment<'static>,
    sources: Arc<Sources>,
    /// The variables of each topic that has run.
    variables: BTreeMap<String, Value>,
}

impl Topics {
    pub fn new(repository: &Repository) -> Result<Self> {
        let sources = Arc::new(Sources { repository: repository.clone(), read: Mutex::default() });
        let mut environment = Environment::new();
        // A misspelt name must not leave a silent gap in a page.
        environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        filters::add_to(&mut environment);

        let shared = Arc::clone(&sources);
        environment.set_loader(move |topic: &str| {
            shared.text(&format!("{FOLDER}/{topic}.jinja")).map(Some)
        });
        let shared = Arc::clone(&sources);
        environment.add_function("load", move |path: &str| {
            data::parse(path, &shared.text(path)?)
                .map_err(|error| filters::invalid(format!("{path}: {error}")))
        });
        Ok(Self { environment, sources, variables: BTreeMap::new() })
    }

    /// The text for a name such as `tiled.table`. None, if this handout lacks its data.
    pub fn figure(&mut self, name: &str) -> Result<Option<String>> {
        let (topic, keys) = name.split_once('.').context("a marker has the form `topic.name`")?;
        let mut value = match self.run(topic) {
            Err(error) if error.chain().any(|cause| cause.is::<Withheld>()) => return Ok(None),
            variables => variables?,
        };
        for key in keys.split('.') {
            value = value.get_attr(key).unwrap_or_default();
        }
        ensure!(!value.is_undefined(), "{FOLDER}/{topic}.jinja sets no `{keys}`");
        ensure!(
            matches!(value.kind(), ValueKind::String | ValueKind::Number),
            "this is neither text nor a number"
        );
        Ok(Some(value.to_string().trim().to_owned()))
    }

    pub fn has_read(&self, path: &str) -> bool {
        self.sources.read.lock().unwrap().contains(path)
    }

    fn run(&mut self, topic: &str) -> Result<Value> {
        if !self.variables.contains_key(topic) {
            let output = (self.environment.get_template(topic))
                .and_then(|template| template.render_captured(()))?;
            let state = output.state();
            let variables = state.exports().into_iter().map(|name| (name, state.lookup(name)));
            self.variables.insert(topic.to_owned(), Value::from_pairs(variables));
        }
        Ok(self.variables[topic].clone())
    }
}

/// The files that templates read, with a record of which they have.
struct Sources {
    repository: Repository,
    read: Mutex<BTreeSet<String>>,
}

impl Sources {
    fn text(&self, path: &str) -> Result<String, Error> {
        if self.repository.withholds(path) {
            return Err(Error::from(ErrorKind::InvalidOperation).with_source(Withheld));
        }
        self.read.lock().unwrap().insert(path.to_owned());
        let text =
            self.repository.text(path).map_err(|error| filters::invalid(error.to_string()))?;
        Ok(text.replace("\r\n", "\n"))
    }
}

#[derive(Debug)]
struct Withheld;

impl fmt::Display for Withheld {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("this handout leaves the file out")
    }
}

impl error::Error for Withheld {}
