//! What is kept of the results: a digest for each instruction and type, and samples of the approximate ones.

use std::collections::BTreeMap;
use std::fmt;

use warplab_arithmetic::Type;

use crate::approximate;
use crate::operands::digest;
use crate::program::Program;

/// Each line is a name and some numbers.
#[derive(Default)]
pub struct Summary(BTreeMap<String, Vec<u64>>);

/// The name of a check without its modifiers, as in `add.f32`.
fn group_of(name: &str) -> String {
    let opcode = name.split(':').next().unwrap_or(name);
    let words = opcode.split('.').enumerate();
    let kept = words.filter(|&(position, word)| position == 0 || Type::named(word).is_some());
    kept.map(|(_, word)| word).collect::<Vec<_>>().join(".")
}

impl Summary {
    pub fn of(programs: &[Program], run: impl Fn(&Program) -> Vec<u64>) -> Self {
        let mut summary = Self::default();
        for program in programs {
            let output = run(program);
            for check in &program.checks {
                summary.add(&check.name, &output[check.words.clone()]);
            }
        }
        summary
    }

    /// A group's numbers are how many forms it has, and a digest of their names and results.
    fn add(&mut self, name: &str, results: &[u64]) {
        if approximate::is_approximate(name) {
            self.0.insert(name.into(), approximate::sample(results));
            return;
        }
        let numbers = self.0.entry(group_of(name)).or_insert(vec![0; 2]);
        numbers[0] += 1;
        numbers[1] = numbers[1]
            .wrapping_add(digest(name.bytes().map(u64::from).chain(results.iter().copied())));
    }

    pub fn parse(text: &str) -> Self {
        let lines = text.lines().filter(|line| !line.starts_with('#')).map(|line| {
            let mut words = line.split(' ');
            let name = words.next().unwrap().to_owned();
            (name, words.map(|word| u64::from_str_radix(word, 16).unwrap()).collect())
        });
        Self(lines.collect())
    }

    pub fn differences_from(&self, recorded: &Self) -> Vec<String> {
        let gone = recorded.0.keys().filter(|name| !self.0.contains_key(*name));
        let gone = gone.map(|name| format!("{name} is recorded, but no longer tried"));
        let changed = self.0.iter().filter_map(|(name, ours)| {
            let difference = match recorded.0.get(name) {
                None => "it is not recorded".into(),
                Some(theirs) if approximate::is_approximate(name) => {
                    approximate::excess(name, ours, theirs)?
                }
                Some(theirs) if ours[0] != theirs[0] => {
                    format!("{} forms are tried, and {} are recorded", ours[0], theirs[0])
                }
                Some(theirs) => (ours != theirs).then(|| "some form gives other results".into())?,
            };
            Some(format!("{name}: {difference}"))
        });
        gone.chain(changed).collect()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, numbers) in &self.0 {
            let numbers: Vec<_> = numbers.iter().map(|number| format!("{number:x}")).collect();
            writeln!(f, "{name} {}", numbers.join(" "))?;
        }
        Ok(())
    }
}
