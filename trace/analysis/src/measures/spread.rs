//! What is usual among many values, and which of them are not.

use tracescape_core::paging;

/// The median is that of so many.
const SAMPLED: usize = 1_001;
/// An odd value is this many median deviations from the median.
const DEVIATIONS: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spread {
    pub least: f32,
    pub usual: f32,
    pub most: f32,
}

fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len().saturating_sub(1) / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

fn sample(values: &[f32]) -> Vec<f32> {
    paging::sample(0..values.len(), SAMPLED).map(|nth| values[nth]).collect()
}

impl Spread {
    pub fn of(values: &[f32]) -> Self {
        let usual = median(sample(values));
        let (least, most) =
            values.iter().fold((usual, usual), |(least, most), &value| (least.min(value), most.max(value)));
        Self { least, usual, most }
    }

    /// The usual value is the median of theirs.
    pub fn over(parts: &[Self]) -> Self {
        let usual = median(parts.iter().map(|part| part.usual).collect());
        let widen = |all: Self, part: &Self| Self {
            least: all.least.min(part.least),
            usual,
            most: all.most.max(part.most),
        };
        parts.iter().fold(Self { least: usual, usual, most: usual }, widen)
    }
}

/// The positions of up to `most` values that stand out by more than `least`, the oddest first. None
/// does where so many more are just as odd.
pub fn odd_ones(values: &[f32], least: f32, most: usize) -> Vec<usize> {
    let usual = median(sample(values));
    let deviation = median(sample(values).into_iter().map(|value| (value - usual).abs()).collect());
    let oddness = |nth: usize| (values[nth] - usual).abs();
    let least = least.max(DEVIATIONS * deviation);
    let mut odd: Vec<usize> = (0..values.len()).filter(|&nth| oddness(nth) > least).collect();
    let order = |a: &usize, b: &usize| oddness(*b).total_cmp(&oddness(*a)).then(a.cmp(b));
    let crowd = (values.len() / 12).max(most);
    let background = (odd.len() > crowd).then(|| oddness(*odd.select_nth_unstable_by(crowd, order).1));
    odd.truncate(crowd);
    odd.sort_unstable_by(order);
    let floor = odd.first().map_or(0.0, |&first| 0.5 * oddness(first)).max(1.2 * background.unwrap_or(0.0));
    odd.into_iter().take(most).take_while(|&nth| oddness(nth) >= floor).collect()
}
