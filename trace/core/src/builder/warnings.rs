/// Of one file. A file may give cause for a note over and over.
const MAX_NOTES: usize = 1_000;

#[derive(Clone)]
struct Tally {
    what: &'static str,
    count: u64,
    first: String,
}

/// Gathers faults by kind, so that a million bad events make one line.
#[derive(Clone, Default)]
pub struct Warnings {
    lines: Vec<String>,
    /// How many lines belong to files that are already read.
    settled: usize,
    tallies: Vec<Tally>,
}

impl Warnings {
    pub fn note(&mut self, line: impl Into<String>) {
        if self.lines.len() - self.settled < MAX_NOTES {
            self.lines.push(line.into());
        } else {
            self.count("Further warnings are not listed", || format!("{:?}", line.into()));
        }
    }

    /// Counts one case of `what`. Only the first is asked where it is.
    pub fn count(&mut self, what: &'static str, place: impl FnOnce() -> String) {
        self.count_many(what, 1, place);
    }

    pub fn count_many(&mut self, what: &'static str, count: u64, place: impl FnOnce() -> String) {
        match self.tallies.iter_mut().find(|tally| tally.what == what) {
            Some(tally) => tally.count += count,
            None if count == 0 => {}
            None => self.tallies.push(Tally { what, count, first: place() }),
        }
    }

    /// Takes over what another thread has gathered.
    pub fn absorb(&mut self, other: Self) {
        self.lines.extend(other.lines);
        for Tally { what, count, first } in other.tallies {
            self.count_many(what, count, || first);
        }
    }

    /// Closes the current file's warnings, under its name if one is given.
    pub fn settle(&mut self, file: Option<&str>) {
        self.flush_tallies();
        if let Some(file) = file {
            self.lines[self.settled..].iter_mut().for_each(|line| *line = format!("{file}: {line}"));
        }
        self.settled = self.lines.len();
    }

    /// Takes back the current file's warnings.
    pub fn withdraw(&mut self) -> Vec<String> {
        self.flush_tallies();
        self.lines.split_off(self.settled)
    }

    pub fn into_lines(mut self) -> Vec<String> {
        self.flush_tallies();
        self.lines
    }

    fn flush_tallies(&mut self) {
        self.lines.extend(self.tallies.drain(..).map(|Tally { what, count, first }| match count {
            1 => format!("{what}: 1, at {first}"),
            _ => format!("{what}: {count}, the first at {first}"),
        }));
    }
}
