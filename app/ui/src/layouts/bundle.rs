//! Hierarchical edge bundling, after Holten (2006): leaves stand on a ring, and a link follows the
//! way through the hierarchy from one to the other, smoothed. All within the square from -1 to 1.

use std::collections::BTreeMap;

use egui::{Vec2, vec2};

/// 0 draws straight lines, and 1 keeps to the hierarchy.
const STRENGTH: f32 = 0.82;
const POINTS_PER_SPAN: usize = 6;
/// Between groups, in leaves.
const GAP: f32 = 0.6;

pub struct Leaf {
    pub path: Vec<usize>,
    pub at: Vec2,
}

pub struct Link {
    /// Positions among the leaves.
    pub ends: [usize; 2],
    pub points: Vec<Vec2>,
}

#[derive(Default)]
pub struct Ring {
    /// Clockwise from the top.
    pub leaves: Vec<Leaf>,
    /// In the order in which they were given.
    pub links: Vec<Link>,
    /// The first level at which leaves differ.
    pub top_level: usize,
    /// From one leaf down to the next.
    pub pitch: f32,
}

impl Ring {
    /// Each link is the path of its source and then that of its target.
    pub fn new(links: &[&[usize]]) -> Self {
        let ends = links.iter().map(|link| link.split_at(link.len() / 2)).map(|(from, to)| [from, to]);
        let mut paths: Vec<&[usize]> = ends.clone().flatten().collect();
        paths.sort_unstable();
        paths.dedup();
        let (Some(first), Some(last)) = (paths.first(), paths.last()) else { return Self::default() };
        let (levels, top_level) = (first.len(), shared(first, last).min(first.len() - 1));

        // Evenly spaced in height down the right side and up the left, so that level labels never meet.
        let mut leaves = Vec::new();
        let sides = paths.chunks(paths.len().div_ceil(2)).map(|side| {
            let gap = |pair: &[&[usize]]| if shared(pair[0], pair[1]) + 1 < levels { GAP } else { 0.0 };
            let rows = side
                .windows(2)
                .scan(0.0, |row, pair| Some(*row + 1.0 + gap(pair)).inspect(|next| *row = *next));
            (side, [0.0].into_iter().chain(rows).collect::<Vec<f32>>())
        });
        let sides: Vec<_> = sides.collect();
        let pitch = 2.0 / sides.iter().map(|(_, rows)| rows[rows.len() - 1] + 1.0).fold(1.0, f32::max);
        for ((side, rows), sign) in sides.into_iter().zip([1.0, -1.0]) {
            leaves.extend(side.iter().zip(&rows).map(|(path, row)| {
                let y = (row - rows[rows.len() - 1] / 2.0) * pitch;
                Leaf { path: path.to_vec(), at: sign * vec2((1.0 - 0.8 * y * y).sqrt(), y) }
            }));
        }

        let mut middles: BTreeMap<&[usize], (Vec2, f32)> = BTreeMap::new();
        for (leaf, depth) in
            leaves.iter().flat_map(|leaf| (top_level..=levels).map(move |depth| (leaf, depth)))
        {
            let middle = middles.entry(&leaf.path[..depth]).or_default();
            *middle = (middle.0 + leaf.at, middle.1 + 1.0);
        }
        let node = |path: &[usize]| {
            let (sum, count) = middles[path];
            sum / count * (path.len() - top_level) as f32 / (levels - top_level) as f32
        };
        let link = |[from, to]: [&[usize]; 2]| {
            let meeting = shared(from, to);
            let points = if meeting == levels {
                let (leaf, inwards) = (node(from), -0.22 * node(from));
                smooth(&[leaf, leaf + inwards + vec2(0.0, 0.1), leaf + inwards - vec2(0.0, 0.1), leaf], 1.0)
            } else if meeting + 1 == levels {
                // Neighbours in one group are joined near the ring, and not by way of its middle.
                let (start, end) = (node(from), node(to));
                // The way back is flatter, so that neither link hides the other.
                let pull = ((end - start).length() / 2.0).clamp(0.2, 1.0) * if from < to { 1.0 } else { 0.7 };
                let middle = (start + end) / 2.0 * (1.0 - pull) + node(&from[..meeting]) * 0.6 * pull;
                smooth(&[start, middle, end], 1.0)
            } else {
                // The highest node would only pull all links through one point.
                let up = (meeting + 1..=levels).rev().map(|depth| node(&from[..depth]));
                smooth(
                    &up.chain((meeting + 1..=levels).map(|depth| node(&to[..depth]))).collect::<Vec<_>>(),
                    STRENGTH,
                )
            };
            Link { ends: [from, to].map(|path| paths.partition_point(|other| *other < path)), points }
        };
        let links = ends.map(link).collect();
        Self { leaves, links, top_level, pitch }
    }
}

fn shared(a: &[usize], b: &[usize]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

/// A cubic B-spline from the first point to the last, which the others draw towards them.
fn smooth(way: &[Vec2], strength: f32) -> Vec<Vec2> {
    let (first, last) = (way[0], way[way.len() - 1]);
    let straightened = way.iter().enumerate().map(|(at, &point)| {
        point * strength + (first + (last - first) * at as f32 / (way.len() - 1) as f32) * (1.0 - strength)
    });
    let controls: Vec<Vec2> = [first; 2].into_iter().chain(straightened).chain([last; 2]).collect();
    let span = |c: &[Vec2]| {
        let [a, b, c, d] = [c[0], c[1], c[2], c[3]];
        (0..POINTS_PER_SPAN).map(|step| step as f32 / POINTS_PER_SPAN as f32).map(move |t| {
            let s = 1.0 - t;
            (a * s.powi(3)
                + b * (3.0 * t.powi(3) - 6.0 * t * t + 4.0)
                + c * (3.0 * s.powi(3) - 6.0 * s * s + 4.0)
                + d * t.powi(3))
                / 6.0
        })
    };
    controls.windows(4).flat_map(span).chain([last]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_join_their_leaves_and_those_between_two_groups_run_together() {
        let links: Vec<[usize; 6]> =
            (0..8).map(|leaf| [0, 0, leaf, 0, 1, 7 - leaf]).chain([[0; 6]]).collect();
        let ring = Ring::new(&links.iter().map(|link| &link[..]).collect::<Vec<_>>());
        assert_eq!((ring.leaves.len(), ring.top_level), (16, 1));
        for (link, given) in ring.links.iter().zip(&links) {
            let [from, to] = link.ends.map(|end| &ring.leaves[end]);
            assert_eq!([&from.path[..], &to.path].concat(), given);
            assert!((link.points[0] - from.at).length() < 1e-5 && link.points.last() == Some(&to.at));
            assert!(link.points.iter().all(|point| point.abs().max_elem() <= 1.001));
        }
        let height = |link: usize, at: usize| ring.links[link].points[at].y;
        let middle = ring.links[0].points.len() / 2;
        assert!((height(0, middle) - height(7, middle)).abs() < 0.3 * (height(0, 0) - height(7, 0)).abs());
        assert!(ring.leaves[..8].windows(2).all(|pair| pair[1].at.y - pair[0].at.y > 0.99 * ring.pitch));
        assert!(Ring::new(&[]).leaves.is_empty() && Ring::new(&[&[3, 3]]).links[0].points[2].is_finite());
    }
}
