//! Structs, tuples and arrays as elements, several outputs, and strides.

use tracescape_runtime::*;

use crate::{BACKENDS, UNCHANGED, compose, panic_message};

/// Rust pads and reorders it, and `type` is reserved in WGSL.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Body {
    r#type: u32,
    mass: f64,
    place: [f32; 3],
    charge: Pair<i64>,
    is_fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Pair<T>(T, (u32, f32));

const NOBODY: Body =
    Body { r#type: UNCHANGED, mass: 0.0, place: [0.0; 3], charge: Pair(0, (0, 0.0)), is_fixed: false };
const PULL: [f32; 3] = [0.5, -2.0, 0.25];

fn bodies<const RANK: usize>(shape: [usize; RANK]) -> Container<Body, RANK> {
    let mut rng = fastrand::Rng::with_seed(1);
    Container::from_fn(shape, |_| Body {
        r#type: rng.u32(..) | UNCHANGED,
        mass: f64::from(rng.u16(..)),
        place: [rng.f32(), rng.f32(), rng.f32()],
        charge: Pair(rng.i64(..) >> 20, (rng.u32(..), 1.0)),
        is_fixed: rng.bool(),
    })
}

#[function]
fn moved(mut body: Body, leader: Body, all: &[Body], nth: u32) -> Body {
    let Body { place: [x, _, z], charge, .. } = all[(nth * 7) as usize % all.len()];
    let mut counts = [0; 4];
    for axis in 0..body.place.len() {
        body.place[axis] += PULL[axis] * (leader.place[axis] - x);
        counts[(body.r#type >> axis) % 4] += 1;
    }
    (body.charge.1.1, body.place[0]) = (body.place[0], z);
    let (own, other) = if body.is_fixed { (body.charge, charge) } else { (charge, NOBODY.charge) };
    Body {
        charge: own,
        mass: body.mass / 3.0 + other.0 as f64,
        r#type: counts[1] + 10 * counts[nth % 4],
        ..body
    }
}

#[function]
fn joined(a: Body, b: Body) -> Body {
    Body {
        r#type: compose(a.r#type, b.r#type),
        mass: a.mass + b.mass,
        is_fixed: a.is_fixed ^ b.is_fixed,
        ..NOBODY
    }
}

#[test]
fn structs_are_mapped_reduced_and_scanned() {
    for (backend, len) in BACKENDS.into_iter().flat_map(|backend| [1, 100, 9_001].map(|len| (backend, len))) {
        let (all, mut out) = (bodies([len]), bodies([len]));
        let (plain, leader) = (all.as_slice(), all.as_slice()[len / 2]);
        Map::new(moved).backend(backend).run(&mut out, (InPlace, leader, &all, Index)).unwrap();
        assert_eq!(format!("{out:?}").contains("on_device: true"), backend == Backend::Wgpu);
        assert_eq!(
            out.as_slice(),
            Vec::from_iter((0..).zip(plain).map(|(nth, &own)| moved(own, leader, plain, nth)))
        );

        let totals = Vec::from_iter(
            plain
                .iter()
                .scan(NOBODY, |total, &own| Some(*total).map(|old| (*total = joined(old, own), *total).1)),
        );
        assert_eq!(Reduce::new(joined, NOBODY).backend(backend).run(&all).unwrap().get(), totals[len - 1]);
        Scan::new(joined, NOBODY).backend(backend).inclusive(&mut out, &all).unwrap();
        assert_eq!(out.as_slice(), totals, "{backend}, {len}");
    }
}

#[test]
fn a_stencil_pads_with_a_struct() {
    let (all, pad) = (bodies([5, 70]), Body { mass: 0.1, ..NOBODY });
    for backend in BACKENDS {
        let (mut masses, mut types) = (Matrix::zeros([5, 70]), Matrix::zeros([5, 70]));
        let above =
            lambda!(|near: Window<Body>| -> (f64, u32) { (near.at(-1, 0).mass, near.at(0, 0).r#type) });
        MapOverlap::new(above, Edge::Pad(pad))
            .backend(backend)
            .run_into((&mut masses, &mut types), &all, ())
            .unwrap();
        let expected = Vec::from_iter([pad; 70].iter().chain(all.as_slice()).take(350).map(|own| own.mass));
        assert_eq!((masses.as_slice(), types.as_slice()[349]), (&expected[..], all.as_slice()[349].r#type));
    }
}

#[test]
fn several_outputs_are_written_and_read_in_place_by_one_call() {
    let step = lambda!(|(a, b): (u64, u64), _: u32| -> (u64, u64) { (b, a + b) });
    for backend in BACKENDS {
        let (mut a, mut b) = (Matrix::zeros([3, 100]), Matrix::from_fn([3, 100], |nth| nth as u64));
        (0..60)
            .for_each(|_| Map::new(step).backend(backend).run_into((&mut a, &mut b), (InPlace, 0)).unwrap());
        assert_eq!((a.as_slice()[2], b.as_slice()[299]), (2 * 1_548_008_755_920, 299 * 2_504_730_781_961));

        let (x, mut sums, mut is_less) =
            (Vector::from(vec![1, 2]), Matrix::zeros([2, 2]), Matrix::zeros([2, 2]));
        let both =
            MapPairs::new(lambda!(|a: i32, b: i32| -> (i32, bool) { (a + b, a < b) })).backend(backend);
        both.run_into((&mut sums, &mut is_less), &x, &x, ()).unwrap();
        assert_eq!(
            (sums.as_slice(), is_less.as_slice()),
            (&[2, 3, 3, 4][..], &[false, true, false, false][..])
        );
        let error = both.run_into((&mut sums, &mut Matrix::zeros([2, 3])), &x, &x, ()).unwrap_err();
        assert!(error.to_string().contains("has the shape [2, 3], and must have [2, 2]"), "{error}");
    }
}

#[test]
fn strides_read_and_write_what_a_loop_does() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mix = lambda!(|own: u64, x: u64| -> u64 { 3 * own + x });
    for _ in 0..60 {
        let len = rng.usize(1..700);
        let [(start, step), (to, jump)] =
            [(); 2].map(|()| (rng.usize(..=len), rng.choice([-7, -2, -1, 1, 2, 5]).unwrap()));
        let positions = |start: usize, step: isize| {
            Vec::from_iter((0..).map_while(|nth| start.checked_add_signed(nth * step).filter(|&at| at < len)))
        };
        let (read, written) = (positions(start, step), positions(to, jump));
        let (x, count, mut expected) =
            (Vector::from_fn([len], |nth| nth as u64), read.len().min(written.len()), vec![5; len]);
        read.iter().zip(&written).for_each(|(&from, &to)| expected[to] = 15 + from as u64);
        for backend in BACKENDS {
            let mut out = Vector::from(vec![5; len]);
            let arguments = (InPlace, x.strided(start, step).take(count));
            Map::new(mix)
                .backend(backend)
                .run_into(out.strided_mut(to, jump).take(count), arguments)
                .unwrap();
            assert_eq!(out.as_slice(), expected, "{backend}: {start} by {step} to {to} by {jump}");
            let sum = MapReduce::new(mix, lambda!(|a: u64, b: u64| -> u64 { a + b }), 0).backend(backend);
            assert_eq!(
                sum.run((0, x.strided(start, step))).unwrap().get(),
                read.iter().sum::<usize>() as u64
            );
        }
    }
    let error =
        Map::new(mix).run(&mut Vector::zeros([3]), (0, Vector::zeros([4]).strided(0, 2))).unwrap_err();
    assert!(error.to_string().contains("parameter 2 has 2 elements"), "{error}");
}

#[test]
fn an_index_past_an_array_panics_everywhere() {
    for backend in BACKENDS {
        let pick = Map::new(lambda!(|nth: u32| -> f32 { PULL[nth] })).backend(backend);
        let read = |len: usize| {
            let mut out = Vector::zeros([len]);
            pick.run(&mut out, (Index,)).map(|()| out.as_slice().to_vec()).unwrap()
        };
        assert!(read(3) == PULL && panic_message(|| read(4)).unwrap().contains("out of bounds"));
    }
}
