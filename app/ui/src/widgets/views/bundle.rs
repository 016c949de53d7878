//! The hierarchical edge bundle. A link has its source's colour, and is as wide as the root of its value.

use egui::{Align2, Pos2, Shape, Stroke, Vec2, pos2, vec2};

use super::canvas::{Canvas, LINE, Target, label};
use crate::layouts::bundle::{Leaf, Ring};

const WIDEST_LINK: f32 = 6.0;
/// With more than this many as heavy as the heaviest, all are drawn thinner.
const WIDE_LINKS: f32 = 8.0;
/// The pointer is on a link within this distance.
const REACH: f32 = 5.0;

pub fn draw(canvas: &mut Canvas, ring: &Ring) -> Option<Target> {
    let (data, theme, room) = (canvas.data, canvas.look.theme(), canvas.room);
    let levels = data.axes.len() / 2;
    let colours = canvas.colours(&data.axes[ring.top_level]);
    let colour = |leaf: usize| colours[ring.leaves[leaf].path[ring.top_level]];
    let names: Vec<[String; 2]> = ring.leaves.iter().map(|leaf| names(canvas, ring, leaf)).collect();
    let widths = names.iter().take(200).map(|[own, group]| canvas.width_of(own) + canvas.width_of(group));
    let widest = widths.fold(0.0, f32::max);
    let label_width = (widest + 24.0).min(room.width() * 0.32);
    let half_height = (room.height() - 2.0 * LINE).max(LINE) / 2.0;
    let radii = vec2((room.width() / 2.0 - label_width).min(2.2 * half_height), half_height);
    let place = |point: Vec2| room.center() - vec2(0.0, LINE / 2.0) + point * radii;

    let weights: Vec<f64> = data.cells.iter().map(|cell| canvas.value(cell).unwrap_or(0.0).abs()).collect();
    let greatest = weights.iter().copied().fold(0.0, f64::max);
    let is_on_leaf = |leaf: &Leaf| {
        let (at, pitch) = (place(leaf.at), (ring.pitch * radii.y).min(LINE + 4.0));
        canvas.pointer.is_some_and(|pointer| {
            (pointer.y - at.y).abs() <= pitch / 2.0
                && (-4.0..label_width).contains(&((pointer.x - at.x) * leaf.at.x.signum()))
        })
    };
    let on_leaf = ring.leaves.iter().position(is_on_leaf);
    let on_link = canvas.pointer.filter(|_| on_leaf.is_none()).and_then(|pointer| {
        let nearness = |link: usize| {
            let spans = ring.links[link].points.windows(2);
            spans.map(|ends| distance(pointer, [place(ends[0]), place(ends[1])])).fold(f32::MAX, f32::min)
        };
        let near = (0..ring.links.len()).map(|link| (nearness(link), link)).filter(|near| near.0 < REACH);
        near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, link)| link)
    });
    let is_lit = |link: usize| {
        on_link == Some(link) || on_leaf.is_some_and(|leaf| ring.links[link].ends.contains(&leaf))
    };
    let has_lit = on_link.or(on_leaf).is_some();

    let sum = weights.iter().sum::<f64>() / greatest.max(f64::MIN_POSITIVE);
    let widest = (WIDEST_LINK * (WIDE_LINKS / sum as f32).sqrt()).clamp(1.5, WIDEST_LINK);
    // The heaviest come first, and lie on top.
    let mut order: Vec<usize> = (0..ring.links.len()).rev().collect();
    order.sort_by_key(|&link| is_lit(link));
    for at in order {
        let (link, share) = (&ring.links[at], (weights[at] / greatest.max(f64::MIN_POSITIVE)).sqrt() as f32);
        let strength = if is_lit(at) {
            1.0
        } else if has_lit {
            0.1
        } else {
            0.4 + 0.4 * share
        };
        let stroke = Stroke::new(1.0 + (widest - 1.0) * share, colour(link.ends[0]).gamma_multiply(strength));
        canvas.painter.add(Shape::line(link.points.iter().map(|&point| place(point)).collect(), stroke));
    }

    let (mut last_label, mut last_group): (Option<Pos2>, _) = (None, None);
    let mut leaves: Vec<_> = ring.leaves.iter().zip(&names).enumerate().collect();
    leaves[ring.leaves.len().div_ceil(2)..].reverse();
    for (at, (leaf, [own, group])) in leaves {
        let (point, side) = (place(leaf.at), leaf.at.x.signum());
        let radius = (ring.pitch * radii.y * 0.4).clamp(1.5, 4.0);
        canvas.painter.circle(point, radius, colour(at), (1.0, theme.panel.0));
        let is_crowded = last_label
            .is_some_and(|last| (last.x - room.center().x) * side > 0.0 && point.y - last.y < LINE - 1.0);
        if is_crowded {
            continue;
        }
        let is_quiet =
            has_lit && !(0..ring.links.len()).any(|link| is_lit(link) && ring.links[link].ends.contains(&at));
        let anchor = if side > 0.0 { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
        let free = room.width() / 2.0 - (point.x - room.center().x).abs() - 9.0;
        let taken = canvas.write(point + vec2(8.0 * side, 0.0), anchor, own, is_quiet, free).width() + 8.0;
        // A group is named at its first leaf on each side.
        if last_group.replace((side, &leaf.path[..levels - 1])) != last_group && free - taken > 24.0 {
            canvas.write(point + vec2((8.0 + taken) * side, 0.0), anchor, group, true, free - taken);
        }
        last_label = Some(point);
    }
    let key = format!("A link has the colour of its source. The widest is {}.", canvas.figure(greatest));
    canvas.write(pos2(room.left(), room.bottom()), Align2::LEFT_BOTTOM, &key, true, room.width());

    let heaviest = |leaf: usize| {
        let own = (0..ring.links.len()).filter(|&link| ring.links[link].ends.contains(&leaf));
        own.max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
    };
    on_link.or(on_leaf.and_then(heaviest)).map(Target::Cell)
}

/// The leaf's, and its group's. A track's text repeats those of its device and host.
fn names(canvas: &Canvas, ring: &Ring, leaf: &Leaf) -> [String; 2] {
    let tick = |level: usize| &canvas.data.axes[level].ticks[leaf.path[level]];
    let own = |level: usize| {
        let parent = level.checked_sub(1).map(|above| format!("{} / ", tick(above).text));
        let whole = label(tick(level));
        parent.and_then(|parent| whole.strip_prefix(&parent).map(str::to_owned)).unwrap_or(whole)
    };
    let last = leaf.path.len() - 1;
    // Below a range, the levels are only parts of it.
    let is_range = |&level: &usize| tick(level).joined > 0 && !tick(level).is_rest;
    let last = (ring.top_level..last).find(is_range).unwrap_or(last);
    let groups = (ring.top_level..last).filter(|&level| !tick(level).text.is_empty());
    [own(last), groups.map(own).collect::<Vec<_>>().join(" / ")]
}

fn distance(point: Pos2, [from, to]: [Pos2; 2]) -> f32 {
    let along = ((point - from).dot(to - from) / (to - from).length_sq().max(1e-6)).clamp(0.0, 1.0);
    point.distance(from.lerp(to, along))
}
