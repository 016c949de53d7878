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
fn a_local_of_a_macro_does_not_hide_that_of_its_caller() {
    macro_rules! define {
        ($x:ident) => {
            #[function]
            fn both(mut $x: u32) -> u32 {
                let x = 100;
                $x += 1;
                x + $x
            }
        };
    }
    define!(x);
    let mut out = Vector::zeros([1]);
    Map::new(both).backend(Backend::Wgpu).run(&mut out, (5,)).unwrap();
    assert_eq!(out.as_slice(), [106]);
}

#[test]
fn asinh_is_finite_up_to_the_greatest_float() {
    #[function]
    fn twice(x: f32) -> f32 {
        x.asinh() + f32::asinh(x)
    }
    for backend in crate::BACKENDS {
        let mut out = Vector::zeros([1]);
        Map::new(twice).backend(backend).run(&mut out, (f32::MIN,)).unwrap();
        assert!((f64::from(out.as_slice()[0]) - 2.0 * f64::from(f32::MIN).asinh()).abs() < 1e-4, "{backend}");
    }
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
