//! A view's answer as a table.

use super::data::{Cell, Unit, ViewData};
use crate::sheet::{Column, Sheet, Value};

/// Without the detours of a path such as `/usr/bin/../include/map`, which compilers report.
pub fn tidied(text: &str) -> String {
    if !text.starts_with('/') || !text.contains("/../") {
        return text.to_owned();
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in text.split('/') {
        if part != ".." || parts.pop_if(|last| !["", ".", ".."].contains(last)).is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

impl ViewData {
    /// A row for each cell.
    pub fn sheet(&self) -> Sheet {
        let row = |cell: &Cell| {
            let groups = self.axes.iter().zip(&cell.at).map(|(axis, &at)| match &axis.ticks[at] {
                tick if axis.has_names && !tick.is_rest && tick.joined == 0 => Value::Name(tick.text.clone()),
                tick => tick
                    .time
                    .as_ref()
                    .map_or(Value::Text(tidied(&tick.text)), |bin| Value::Nanos(bin.start.into())),
            });
            let values =
                self.columns.iter().zip(&cell.values).map(|(column, value)| match (column.unit, *value) {
                    (_, None) => Value::None,
                    (Unit::Ns, Some(nanos)) => Value::Nanos(nanos as i128),
                    (Unit::Count, Some(count)) => Value::Count(count as u64),
                    (Unit::Bytes, Some(bytes)) => Value::Bytes(bytes),
                    (Unit::Number, Some(number)) => Value::Number(number),
                });
            groups.chain(values).collect()
        };
        let groups = self.axes.iter().map(|axis| Column::new(&axis.title, ""));
        let measures = self.columns.iter().map(|column| Column::new(&column.title, column.meaning));
        Sheet { columns: groups.chain(measures).collect(), rows: self.cells.iter().map(row).collect() }
    }
}
