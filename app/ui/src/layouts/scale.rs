//! Round numbers for a chart's axis of values.

use tracescape_analysis::views::Unit;

/// Steps of 1, 2 or 5 times a power of ten, from zero to just past `least` and `greatest`. There
/// are at least two, and about `most` at most.
pub fn steps(least: f64, greatest: f64, unit: Unit, most: usize) -> Vec<f64> {
    let (least, greatest) =
        (least.min(0.0), if greatest <= 0.0 && least >= 0.0 { 1.0 } else { greatest.max(0.0) });
    let base = if unit == Unit::Bytes {
        1024_f64.powf((greatest - least).max(1.0).log(1024.0).floor())
    } else {
        1.0
    };
    let finest = if unit == Unit::Number { f64::MIN_POSITIVE } else { 1.0 / base };
    let wanted = ((greatest - least) / base / most.max(2) as f64).max(finest);
    let power = 10_f64.powf(wanted.log10().floor());
    let factor = [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power >= wanted).unwrap_or(10.0);
    let step = factor * power * base;
    ((least / step).floor() as i64..=(greatest / step).ceil() as i64).map(|nth| nth as f64 * step).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_round_hold_zero_and_cover_the_values() {
        assert_eq!(steps(30.0, 170.0, Unit::Ns, 4), [0.0, 50.0, 100.0, 150.0, 200.0]);
        assert_eq!(steps(0.0, 2.0, Unit::Count, 8), [0.0, 1.0, 2.0]);
        assert_eq!(steps(0.0, 3500.0, Unit::Bytes, 2), [0.0, 2048.0, 4096.0]);
        assert_eq!(steps(-3.0, -1.0, Unit::Number, 2), [-4.0, -2.0, 0.0]);
        assert_eq!(steps(0.0, 0.0, Unit::Ns, 5), [0.0, 1.0]);
    }
}
