//! How figures read.

/// To three figures, or more for a whole part that has them.
pub fn number(value: f64) -> String {
    if value == 0.0 || !value.is_finite() {
        return value.to_string();
    }
    let decimals = (2.0 - value.abs().log10().floor()).max(0.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').to_owned() }
}

/// `units` go up by thousands.
fn scaled(value: f64, units: &[&str]) -> String {
    let step = (1..units.len()).take_while(|&step| value >= 0.9995 * 1e3_f64.powi(step as i32)).count();
    format!("{}{}", number(value / 1e3_f64.powi(step as i32)), units[step])
}

pub fn time(milliseconds: f64) -> String {
    scaled(milliseconds, &[" ms", " s"])
}

pub fn bytes(bytes: f64) -> String {
    scaled(bytes, &[" bytes", " kB", " MB", " GB"])
}

pub fn gibibytes(bytes: f64) -> String {
    format!("{} GiB", number(bytes / f64::from(1 << 30)))
}

/// `12,400`.
pub fn count(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", self::count(thousands), count % 1000),
    }
}

/// `10k`, `1B`.
pub fn short_count(count: u64) -> String {
    scaled(count as f64, &["", "k", "M", "B"])
}

pub fn ratio(ratio: f64) -> String {
    format!("{}×", number(ratio))
}

pub fn percent(share: f64) -> String {
    format!("{}%", number(100.0 * share))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_have_three_digits_and_a_fitting_unit() {
        assert_eq!(
            [0.0, 0.01234, 100.0, 999.9, 28_440.0].map(time),
            ["0 ms", "0.0123 ms", "100 ms", "1 s", "28.4 s"]
        );
        assert_eq!([500_000, 1_000_000_000].map(short_count), ["500k", "1B"]);
        assert_eq!(count(1_002_030), "1,002,030");
    }
}
