//! Each student's feedback, under the name by which the platform knows their submission.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use course_copy::archive::{self, Files};
use course_gradebook::{Gradebook, Term};

use super::{Upload, listed};

/// A zip for the platform from which the submissions to the assignment at `position` were downloaded.
pub fn feedback(book: &Gradebook<'_>, term: &Term<'_>, position: usize) -> Result<Upload> {
    let (assignment, mut by_path) = (&term.assignments[position], BTreeMap::<_, Vec<_>>::new());
    let (mut unreachable, mut unmarked, mut untimely) = (Vec::new(), Vec::new(), Vec::new());
    for student in &term.students {
        let mark = &student.marks[position];
        let Some(submission) = mark.counted else {
            untimely.extend((!mark.submissions.is_empty()).then_some(student.id.as_str()));
            continue;
        };
        let text = book.feedback(assignment, student, mark)?;
        match (text, book.details(submission)?.reply_to) {
            (None, _) => unmarked.push(student.id.as_str()),
            (_, None) => unreachable.push(student.id.as_str()),
            (Some(text), Some(path)) => by_path.entry(path).or_default().push((submission, text)),
        }
    }
    ensure!(
        !by_path.is_empty(),
        "no marked submission came from a download of Canvas, Moodle or Brightspace, and no other platform takes feedback as a zip. Each student's text is a file in the folder `assignments/NAME/feedback` of the marks"
    );
    let mut files = Files::new();
    for (path, readers) in by_path {
        let text: Vec<u8> = match &readers[..] {
            [(submission, own)] if book.owners(*submission)?.len() == 1 => own.clone().into(),
            // A group's members share one file.
            _ => {
                let all = BTreeSet::from_iter(readers.iter().map(|(submission, _)| *submission));
                let texts = all.into_iter().map(|id| book.shared_feedback(assignment, id));
                texts.collect::<Result<String>>()?.into()
            }
        };
        // On Canvas, the answer to an archive has that archive's name.
        let inside = Files::from([("feedback.txt".to_owned(), text.clone())]);
        let bytes = archive::encode_for(Path::new(&path), &inside).unwrap_or(Ok(text))?;
        files.insert(path, bytes);
    }
    let notes = [
        listed("Left out, since they are not marked yet", &unmarked),
        listed("Left out, since none of their work came while the assignment was open", &untimely),
        listed("Left out, since the platform has no file of theirs to answer", &unreachable),
    ];
    Ok(Upload { bytes: archive::to_zip(&files)?, notes: notes.into_iter().flatten().collect() })
}
