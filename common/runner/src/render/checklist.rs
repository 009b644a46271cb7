//! The checklist, for a terminal.

use super::{BOLD, DIM, harmless, style_of};
use crate::check::Status;
use crate::checklist::{Checklist, State};

pub fn table(checklist: &Checklist) -> String {
    let Checklist { score, out_of, lines } = checklist;
    let others =
        [State::Missed, State::NotApplicable, State::Unknown].into_iter().filter_map(|state| {
            let count = lines.iter().filter(|line| line.mark.state == state).count();
            (count > 0).then(|| format!(", {count} {state}"))
        });
    let mut text = vec![format!(
        "\n  Checklist: {BOLD}{score} of {out_of} met{BOLD:#}{}",
        others.collect::<String>()
    )];
    for group in lines.chunk_by(|line, next| line.group == next.group) {
        text.push(format!("    {}", group[0].group));
        for line in group {
            let (style, word) = match line.mark.state {
                State::Met => (style_of(Status::Passed), "met"),
                State::Missed => (style_of(Status::Slow), "missed"),
                State::NotApplicable => (DIM, "n/a"),
                State::Unknown => (DIM, "unknown"),
            };
            text.push(format!(
                "      {style}{word:8}{style:#}{}  {DIM}{}{DIM:#}",
                line.name, line.page
            ));
            text.push(format!("{:16}{}", "", harmless(&line.mark.measurement)));
        }
    }
    text.join("\n")
}
