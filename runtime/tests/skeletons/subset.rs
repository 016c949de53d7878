//! The WGSL that `#[function]` makes means what the Rust means.

use tracescape_runtime::*;

mod elsewhere {
    #[tracescape_runtime::function]
    pub fn helper(x: i32) -> i32 {
        x / 3 + x % 3
    }
}

#[function]
fn helper(x: i32) -> i32 {
    -x + elsewhere::helper(x)
}

#[function]
fn control(x: i32, n: u32) -> i32 {
    // `count` is a u32 only by inference, and `target` and `filter` are reserved in WGSL.
    let mut count = 0;
    let mut target = x;
    while count < n % 9 && {
        target += 1;
        target % 7 != 0
    } {
        count += 1;
        if count == 2 {
            continue;
        }
        let target = target * 2;
        count += (target > 0) as u32;
    }
    for filter in u32::MAX - 2..=u32::MAX {
        target -= (filter % 5) as i32;
    }
    for _ in count + 3..count {
        target = 0;
    }
    let chosen = if x < -50 {
        return i32::MIN;
    } else if x < 0 {
        1
    } else {
        helper(x)
    };
    let ordered = target + {
        target = 5;
        target
    };
    loop {
        if target > 9 || (target > 6) ^ (x > 0) {
            break;
        }
        target += 2;
    }
    ordered + chosen + target + count as i32 + (-2147483648_i32).max(x)
}

#[function]
fn bits(x: i32, n: u32) -> i32 {
    let mut mixed = !n ^ (x as u32) << (n % 8) | n >> 3 & 0xf0;
    mixed >>= 1;
    mixed ^= 4_000_000_000;
    let is_odd = !n.is_multiple_of(2) & (x != 0);
    (mixed.wrapping_mul(2_654_435_761).wrapping_sub(n).count_ones() as i32 + (x >> 2)).clamp(-9, 30)
        + is_odd as i32
        + i32::abs(x)
}

#[test]
fn control_flow_inference_and_bit_operations_agree() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (x, n) = (Vector::from_fn([2_000], |_| rng.i32(-99..99)), Vector::from_fn([2_000], |_| rng.u32(..)));
    let (mut first, mut second) = (Vector::zeros([2_000]), Vector::zeros([2_000]));
    Map::new(control).backend(Backend::Wgpu).run(&mut first, (&x, &n)).unwrap();
    Map::new(bits).backend(Backend::Wgpu).run(&mut second, (&x, &n)).unwrap();
    for (index, (&x, &n)) in x.as_slice().iter().zip(n.as_slice()).enumerate() {
        assert_eq!(
            (first.as_slice()[index], second.as_slice()[index]),
            (control(x, n), bits(x, n)),
            "{x}, {n}"
        );
    }
}

#[function]
#[rustfmt::skip]
fn maths(which: u32, x: f32) -> f32 {
    let unit = x / 8.0;
    let size = x.abs() + 0.1;
    if which == 0 { size.sqrt() + size.ln() + size.log2() + size.log10() }
    else if which == 1 { unit.exp() + unit.exp2() + size.powf(1.5) + x.powf(3.0) + x.powi(2) + size.powi(-3) }
    else if which == 2 { x.sin() + x.cos() + unit.tan() + unit.asin() + unit.acos() + x.atan() + x.atan2(size) }
    else if which == 3 { unit.sinh() + unit.cosh() + (50.0 * x).tanh() + x.asinh() + x.hypot(2.0) }
    else if which == 4 { x.floor() + 10.0 * x.ceil() + 100.0 * x.trunc() + 1e3 * x.round() + 1e4 * x.round_ties_even() }
    else if which == 5 { x.mul_add(2.0, 1.0) + size.recip() + x.clamp(-1.0, 2.0) + f32::max(x, 0.5) + x % 1.5 + std::f32::consts::PI }
    else { x.min(f32::INFINITY) + (x as u32) as f32 + (x as i32) as f32 + ((x * 1e30) as i32).clamp(-3, 3) as f32 - -1f32 }
}

#[test]
fn every_maths_function_agrees() {
    let (x, mut out) = (Vector::from_fn([49], |index| index as f32 / 4.0 - 6.0), Matrix::zeros([7, 49]));
    Map::new(maths).backend(Backend::Wgpu).run(&mut out, (Axis(0), Along(1, &x))).unwrap();
    for (index, &found) in out.as_slice().iter().enumerate() {
        let (which, x) = (index as u32 / 49, x.as_slice()[index % 49]);
        assert!(
            (found - maths(which, x)).abs() < 2e-3 + 1e-5 * found.abs(),
            "group {which} at {x}: {found}, not {}",
            maths(which, x)
        );
    }
}
