//! Figures that a few odd values do not move.

use tracescape_core::Nanos;

/// The lower one of an even number, and 0 of none.
pub fn median(values: impl IntoIterator<Item = Nanos>) -> Nanos {
    let mut values: Vec<Nanos> = values.into_iter().collect();
    let middle = values.len().checked_sub(1).map(|last| last / 2);
    middle.map_or(0, |middle| *values.select_nth_unstable(middle).1)
}

/// The median, and the standard deviation that the median distance from it implies.
pub fn median_and_spread(values: &[Nanos]) -> (Nanos, Nanos) {
    let middle = median(values.iter().copied());
    let distance = median(values.iter().map(|value| value.saturating_sub(middle).saturating_abs()));
    (middle, (1.4826 * distance as f64) as Nanos)
}
