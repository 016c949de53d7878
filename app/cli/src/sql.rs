use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use tracescape_analysis::report::{Part, Report, write_json};
use tracescape_analysis::sheet::{Sheet, Value};
use tracescape_core::{Error, Trace, sampled};
use tracescape_formats::Opener;
use tracescape_sql::{Mistake, RecordBatch, SqlError, cells};

use crate::options::{Input, bad_usage};
use crate::terminal;

/// A table's columns are as wide as its widest row, so it cannot be printed as it comes.
const LISTED: usize = 1_000;

#[derive(clap::Args)]
pub struct Sql {
    /// One SELECT over the tables slice, track, flow, counter and sample
    #[arg(value_name = "QUERY", allow_hyphen_values = true)]
    query: String,
    #[command(flatten)]
    input: Input,
    /// Print JSON, not a table
    #[arg(long)]
    json: bool,
    /// Print CSV, not a table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Sql {
    pub fn run(self, opener: &Opener) -> anyhow::Result<()> {
        tracescape_sql::check(&self.query).unwrap_or_else(|mistake| self.refuse(&mistake));
        let trace = &Arc::new(terminal::read(&self.input.origin(), opener)?);
        if !trace.has_timeline() && !sampled::has_samples(trace) {
            terminal::warn("The trace is a profile, so it has no slices. `analyze profile` lists its sums");
        }
        let mut out = BufWriter::new(io::stdout().lock());
        if self.json {
            self.print_json(trace, &mut out)?;
        } else if self.csv {
            self.each_batch(trace, |batch, is_first| {
                let sheet = cells::sheet(batch)?;
                Ok(sheet.write_csv_part(is_first, 0..sheet.rows.len(), &mut out)?)
            })?;
        } else {
            out.write_all(self.table(trace)?.text().as_bytes())?;
        }
        Ok(out.flush()?)
    }

    fn refuse(&self, mistake: &Mistake) -> ! {
        bad_usage(&mistake.pointed(&self.query))
    }

    /// `take` is told which is the first. There always is one.
    fn each_batch(
        &self,
        trace: &Arc<Trace>,
        mut take: impl FnMut(&RecordBatch, bool) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let (mut taken, mut is_first) = (Ok(()), true);
        let outcome = terminal::with_progress(|progress| {
            tracescape_sql::run(trace, &self.query, None, progress, &mut |batch| {
                taken = take(&batch, std::mem::take(&mut is_first));
                if taken.is_ok() { Ok(()) } else { Err(Error::Cancelled) }
            })
        });
        match taken.map(|()| outcome)? {
            Ok(()) => Ok(()),
            Err(SqlError::Mistake(mistake)) => self.refuse(&mistake),
            Err(SqlError::Failed(error)) => Err(error.into()),
        }
    }

    fn print_json(&self, trace: &Arc<Trace>, out: &mut dyn Write) -> anyhow::Result<()> {
        let (mut text, mut has_rows) = (Vec::new(), false);
        self.each_batch(trace, |batch, is_first| {
            if is_first {
                write_json(
                    &Vec::from_iter(batch.schema_ref().fields().iter().map(|field| field.name())),
                    &mut text,
                )?;
                write!(out, r#"{{"columns":{},"rows":["#, String::from_utf8_lossy(text.trim_ascii_end()))?;
            }
            for row in cells::rows(batch)? {
                text.clear();
                text.extend(std::mem::replace(&mut has_rows, true).then_some(b','));
                write_json(&row, &mut text)?;
                out.write_all(text.trim_ascii_end())?;
            }
            Ok(())
        })?;
        Ok(writeln!(out, "]}}")?)
    }

    fn table(&self, trace: &Arc<Trace>) -> anyhow::Result<Report> {
        let (mut listed, mut count) = (Sheet::default(), 0);
        self.each_batch(trace, |batch, _| {
            let Sheet { columns, rows } =
                cells::sheet(&batch.slice(0, batch.num_rows().min(LISTED - listed.rows.len())))?;
            listed.rows.extend(rows);
            (listed.columns, count) = (columns, count + batch.num_rows());
            Ok(())
        })?;
        let is_figure = |at: usize| listed.rows.iter().all(|row| row[at].words().is_none());
        let titles = listed.columns.iter().map(|column| Value::Text(column.title.clone())).collect();
        let table = Part::Table {
            rows: [&titles]
                .into_iter()
                .chain(&listed.rows)
                .map(|row| row.iter().map(Value::text).collect())
                .collect(),
            figures: (0..listed.columns.len()).map(is_figure).collect(),
        };
        Ok(Report { parts: vec![table] }.rest(count - listed.rows.len()))
    }
}
