//! The network's user functions. A `slope` is the loss's derivative by something.

use tracescape_runtime::{Window, function};

use super::{BATCH, CLASSES, CONVOLVED, FEATURES, FILTERS, IMAGE, KERNEL, POOLED};

#[function]
pub fn convolve(
    image: u32,
    filter: u32,
    row: u32,
    column: u32,
    bias: f32,
    pixels: &[f32],
    filters: &[f32],
) -> f32 {
    let corner = (image as usize * IMAGE + row as usize) * IMAGE + column as usize;
    let mut sum = bias;
    for down in 0..KERNEL {
        for right in 0..KERNEL {
            sum += pixels[corner + down * IMAGE + right]
                * filters[(filter as usize * KERNEL + down) * KERNEL + right];
        }
    }
    sum
}

#[function]
pub fn relu(x: f32) -> f32 {
    x.max(0.0)
}

#[function]
pub fn max_pool(pool: Window<f32>) -> f32 {
    pool.at(0, 0).max(pool.at(0, 1)).max(pool.at(1, 0)).max(pool.at(1, 1))
}

#[function]
pub fn weigh(image: u32, class: u32, bias: f32, features: &[f32], weights: &[f32]) -> f32 {
    let mut sum = bias;
    for feature in 0..FEATURES {
        sum += features[image as usize * FEATURES + feature] * weights[class as usize * FEATURES + feature];
    }
    sum
}

#[function]
pub fn exponentiate(score: f32, greatest: f32) -> f32 {
    (score - greatest).exp()
}

#[function]
pub fn normalise(value: f32, total: f32) -> f32 {
    value / total
}

#[function]
pub fn cross_entropy(image: u32, label: u32, chances: &[f32]) -> f32 {
    -chances[image as usize * CLASSES + label as usize].max(1e-30).ln() / BATCH as f32
}

#[function]
pub fn is_right(image: u32, label: u32, chances: &[f32]) -> f32 {
    let first = image as usize * CLASSES;
    for class in 0..CLASSES {
        if class != label as usize && chances[first + class] >= chances[first + label as usize] {
            return 0.0;
        }
    }
    1.0
}

#[function]
pub fn score_slope(chance: f32, class: u32, label: u32) -> f32 {
    (chance - if class == label { 1.0 } else { 0.0 }) / BATCH as f32
}

#[function]
pub fn weight_slope(class: u32, feature: u32, score_slopes: &[f32], features: &[f32]) -> f32 {
    let mut sum = 0.0;
    for image in 0..BATCH {
        sum += score_slopes[image * CLASSES + class as usize] * features[image * FEATURES + feature as usize];
    }
    sum
}

#[function]
pub fn feature_slope(image: u32, feature: u32, score_slopes: &[f32], weights: &[f32]) -> f32 {
    let mut sum = 0.0;
    for class in 0..CLASSES {
        sum += score_slopes[image as usize * CLASSES + class] * weights[class * FEATURES + feature as usize];
    }
    sum
}

/// Only the greatest of a pool has a slope, and only if ReLU let it through.
#[function]
pub fn unpool(activation: f32, index: u32, features: &[f32], feature_slopes: &[f32]) -> f32 {
    let pool = index as usize / (2 * CONVOLVED) * POOLED + index as usize % CONVOLVED / 2;
    if activation > 0.0 && activation == features[pool] { feature_slopes[pool] } else { 0.0 }
}

/// What one row of one image's map adds to the slope of one weight of a filter.
#[function]
pub fn filter_slope(weight: u32, line: u32, map_slopes: &[f32], pixels: &[f32]) -> f32 {
    let filter = weight as usize / (KERNEL * KERNEL);
    let image = line as usize / CONVOLVED;
    let row = line as usize % CONVOLVED;
    let first_slope = ((image * FILTERS + filter) * CONVOLVED + row) * CONVOLVED;
    let first_pixel =
        (image * IMAGE + row + weight as usize / KERNEL % KERNEL) * IMAGE + weight as usize % KERNEL;
    let mut sum = 0.0;
    for column in 0..CONVOLVED {
        sum += map_slopes[first_slope + column] * pixels[first_pixel + column];
    }
    sum
}

#[function]
pub fn bias_slope(filter: u32, place: u32, map_slopes: &[f32]) -> f32 {
    let area = CONVOLVED * CONVOLVED;
    map_slopes[(place as usize / area * FILTERS + filter as usize) * area + place as usize % area]
}

#[function]
pub fn descend(parameter: f32, slope: f32, rate: f32) -> f32 {
    parameter - rate * slope
}
