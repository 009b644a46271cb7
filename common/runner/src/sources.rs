//! A lab's code, as reports quote it.

/// The text of each source file, under its path from the workspace's root.
#[derive(Clone, Copy)]
pub struct Sources(pub &'static [(&'static str, &'static str)]);

impl Sources {
    /// The same files as they are in the folder that `WARPLAB_SOURCES` names, if it is set: a report
    /// must quote the code that the worker was built from.
    pub(crate) fn of_worker(self) -> Self {
        let Some(root) = std::env::var_os("WARPLAB_SOURCES").map(std::path::PathBuf::from) else {
            return self;
        };
        let read = |&(name, own): &(&'static str, &'static str)| {
            (name, std::fs::read_to_string(root.join(name)).map_or(own, |text| text.leak()))
        };
        Self(self.0.iter().map(read).collect::<Vec<_>>().leak())
    }

    /// These files, and one more.
    pub(crate) fn with(self, file: &str, text: &str) -> Self {
        let added: (&str, &str) = (file.to_owned().leak(), text.to_owned().leak());
        Self([&[added], self.0].concat().leak())
    }

    /// The text of `file`, if it is one of the lab's.
    pub fn get(&self, file: &str) -> Option<&'static str> {
        self.0.iter().find(|(name, _)| *name == file).map(|(_, text)| *text)
    }
}
