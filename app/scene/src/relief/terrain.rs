//! The terrain's rows: near ones are single sites, and farther ones bands of a power of two.

use std::ops::Range;

use glam::{FloatExt, dvec3};
use tracescape_core::Nanos;
use tracescape_shaders::{Band, TerrainRow, WIDEST_BAND};

use super::{Relief, SeenRelief, Spot};
use crate::projection::{Bounds, Projection, Ray};

/// A band that is wider is split, in plot widths.
const WIDEST: f64 = 1.0 / 150.0;
/// A wide row has a level top, and this share of it on either side slopes to its neighbours.
const SLOPE: f64 = 0.15;
const RAY_STEPS: u32 = 240;

/// From the floor up to `top`, and along the part of the stage that has work.
pub(super) fn bounds(projection: &Projection, relief: &Relief, places: &Range<usize>, top: f64) -> Bounds {
    let (axis, slots) = (&projection.axis, relief.slots(places));
    let [left, right] = [relief.work().start, relief.work().end]
        .map(|time| axis.x(time).clamp(axis.stage.start, axis.stage.end));
    // In the switch from the flat view, rows and slots run alike.
    let z = |slot: f64| projection.z(slot * projection.proportions.rows_a_slot, slot);
    Bounds { min: dvec3(left, projection.y(0.0), z(slots.start)), max: dvec3(right, top, z(slots.end)) }
}

pub(super) fn rows(projection: &Projection, relief: &Relief, top: f64) -> Vec<TerrainRow> {
    let (count, widest) = (relief.shown.len(), WIDEST * f64::from(projection.plot.width()));
    let (mut open, mut rows) = (vec![(0, count.next_power_of_two())], Vec::new());
    while let Some((first, len)) = open.pop() {
        let places = first..(first + len).min(count);
        let own = bounds(projection, relief, &places, top);
        let Some(x) = projection.visible_x(own).filter(|_| !places.is_empty()) else { continue };
        let nearest = own
            .min
            .with_x(0_f64.clamp(x.start, x.end))
            .with_z(projection.eye().z.clamp(own.min.z, own.max.z));
        let width = (own.max.z - own.min.z) / projection.distance(nearest);
        if len > WIDEST_BAND || len > 1 && width * len as f64 / places.len() as f64 > widest {
            open.extend(
                [(first + len / 2, len / 2), (first, len / 2)].into_iter().filter(|half| half.0 < count),
            );
            continue;
        }
        let slope = if width > widest { SLOPE } else { 0.5 };
        let shares =
            [if first == 0 { 0.0 } else { slope }, if places.end == count { 1.0 } else { 1.0 - slope }];
        let z = shares.map(|share| own.min.z.lerp(own.max.z, share) as f32);
        rows.push(TerrainRow { band: Band { field: relief.base.id, sites: places }, z, x });
    }
    rows
}

/// Steps along the ray until it is under the surface.
pub(super) fn spot(seen: &SeenRelief, projection: &Projection, ray: Ray) -> Option<Spot> {
    let (relief, survey) = (seen.relief(), &seen.survey);
    let places = seen.rows.first()?.band.sites.start..seen.rows.last()?.band.sites.end;
    let within =
        ray.through(bounds(projection, relief, &places, f64::from(seen.scale.y(seen.limits[1])) + 1.0))?;
    (0..=RAY_STEPS).find_map(|step| {
        let point = ray.at(within.start.lerp(within.end, f64::from(step) / f64::from(RAY_STEPS)));
        let is_behind = |row: &TerrainRow| bounds(projection, relief, &row.band.sites, 0.0).max.z < point.z;
        let sites = &seen.rows[seen.rows.partition_point(is_behind).min(seen.rows.len() - 1)].band.sites;
        let (patch, cells) = survey.locate(projection.axis.time(point.x));
        let (value, place) = patch.value(sites, cells.round() as usize);
        let middle = patch.tile.time().start.saturating_add((cells.round() as Nanos) << survey.level);
        let (half, work) = ((survey.window / 2.0).ceil() as Nanos, relief.work());
        let start = (middle - half).min(work.end - 2 * half).max(work.start);
        let time = start..start.saturating_add(2 * half).min(work.end);
        (point.y <= f64::from(seen.scale.y(value))).then_some(Spot {
            point,
            place,
            among: sites.len(),
            value,
            time,
        })
    })
}
