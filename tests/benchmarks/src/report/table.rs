//! Markdown tables of figures, and of targets.

use std::fmt;

pub struct Table {
    lines: Vec<String>,
}

impl Table {
    pub fn new(headings: &[&str]) -> Self {
        Self { lines: vec![line(headings), line(&vec!["---"; headings.len()])] }
    }

    pub fn row(&mut self, cells: &[String]) {
        self.lines.push(line(cells));
    }
}

fn line(cells: &[impl std::borrow::Borrow<str>]) -> String {
    format!("| {} |", cells.join(" | "))
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.lines.join("\n"))
    }
}

#[derive(Clone, Copy)]
pub enum Limit {
    AtMost(f64),
    AtLeast(f64),
    Under(f64),
}

/// A figure, or why there is none.
pub type Measured = Result<f64, &'static str>;

pub struct Targets(Table);

impl Targets {
    pub fn new() -> Self {
        Self(Table::new(&["what", "measured", "target", "result"]))
    }

    pub fn check(&mut self, what: &str, measured: Measured, limit: Limit, show: fn(f64) -> String) {
        let (relation, bound, holds): (&str, f64, fn(&f64, &f64) -> bool) = match limit {
            Limit::AtMost(bound) => ("at most", bound, f64::le),
            Limit::AtLeast(bound) => ("at least", bound, f64::ge),
            Limit::Under(bound) => ("under", bound, f64::lt),
        };
        let (figure, result) = match measured {
            Ok(value) => (show(value), if holds(&value, &bound) { "met" } else { "**missed**" }),
            Err(reason) => (reason.to_owned(), "not measured"),
        };
        self.0.row(&[what.to_owned(), figure, format!("{relation} {}", show(bound)), result.to_owned()]);
    }
}

impl fmt::Display for Targets {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::text;

    #[test]
    fn a_target_is_met_missed_or_not_measured() {
        let mut targets = Targets::new();
        targets.check("a", Ok(2.0), Limit::AtMost(2.0), text::ratio);
        targets.check("b", Ok(9.5), Limit::AtLeast(10.0), text::ratio);
        targets.check("c", Ok(0.01), Limit::Under(0.01), text::percent);
        targets.check("d", Err("no peer"), Limit::AtMost(0.2), text::ratio);
        assert_eq!(
            targets.to_string(),
            "| what | measured | target | result |\n\
             | --- | --- | --- | --- |\n\
             | a | 2× | at most 2× | met |\n\
             | b | 9.5× | at least 10× | **missed** |\n\
             | c | 1% | under 1% | **missed** |\n\
             | d | no peer | at most 0.2× | not measured |"
        );
    }
}
