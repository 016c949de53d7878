//! Expressions as user functions on every back end, against the same text as plain Rust.

use tracescape_runtime::internal::SliceOf;
use tracescape_runtime::*;

use crate::{BACKENDS, caught, panic_message};
use inputs::{Inputs, TABLE};

/// Makes a test of each list. Its expressions share one user function, and so one pipeline.
macro_rules! agree {
    (
        |$x:ident, $y:ident, $z:ident, $i:ident, $j:ident, $m:ident, $n:ident, $table:ident|
        $($test:ident: $output:ident within $ulps:literal [$($case:expr),* $(,)?])*
    ) => {$(
        #[test]
        #[allow(unused, unused_comparisons, clippy::all)]
        fn $test() {
            #[tracescape_runtime::function]
            fn chosen(
                which: u32, $x: f32, $y: f32, $z: f32, $i: i32, $j: i32, $m: u32, $n: u32, $table: &[i32],
            ) -> $output {
                let mut number = 0;
                let mut result = 0 as $output;
                $(
                    if number == which {
                        result = $case;
                    }
                    number += 1;
                )*
                result
            }
            let cases: &[super::Case<$output>] =
                &[$((stringify!($case), |($x, $y, $z, $i, $j, $m, $n), $table| $case)),*];
            super::check(&|backend, which, inputs| super::run(chosen, backend, which, inputs), cases, $ulps);
        }
    )*};
}

#[rustfmt::skip]
mod generated;
mod generator;
mod inputs;
mod operations;
mod wide;

type Case<T> = (&'static str, fn(Inputs, &[i32]) -> T);
type Run<T> = dyn Fn(Backend, u32, &[Inputs]) -> Vec<T>;
type Parameters = (u32, f32, f32, f32, i32, i32, u32, u32, SliceOf<i32>);

/// Each takes a call of its own.
const PANICS_TRIED: usize = 12;

trait Output: Element {
    fn is_within(self, ulps: u32, of: Self) -> bool;
}

impl Output for f32 {
    fn is_within(self, ulps: u32, of: Self) -> bool {
        if self.is_nan() || of.is_nan() {
            return self.is_nan() && of.is_nan();
        }
        self.to_bits().abs_diff(of.to_bits()) <= ulps
    }
}

impl Output for f64 {
    fn is_within(self, ulps: u32, of: Self) -> bool {
        self.is_nan() && of.is_nan() || self.to_bits().abs_diff(of.to_bits()) <= ulps.into()
    }
}

impl Output for u64 {
    fn is_within(self, _: u32, of: Self) -> bool {
        self == of
    }
}

impl Output for u32 {
    fn is_within(self, _: u32, of: Self) -> bool {
        self == of
    }
}

fn run<F: Function<Parameters = Parameters>>(
    function: F,
    backend: Backend,
    which: u32,
    inputs: &[Inputs],
) -> Vec<F::Output> {
    fn column<T: Element>(inputs: &[Inputs], field: fn(&Inputs) -> T) -> Vector<T> {
        inputs.iter().map(field).collect::<Vec<_>>().into()
    }
    let (x, y, z) = (column(inputs, |all| all.0), column(inputs, |all| all.1), column(inputs, |all| all.2));
    let (i, j) = (column(inputs, |all| all.3), column(inputs, |all| all.4));
    let (m, n) = (column(inputs, |all| all.5), column(inputs, |all| all.6));
    let mut out = Vector::zeros([inputs.len()]);
    Map::new(function)
        .backend(backend)
        .run(&mut out, (which, &x, &y, &z, &i, &j, &m, &n, &Vector::from(TABLE.to_vec())))
        .unwrap();
    let place = format!("{out:?}");
    let values = out.as_slice().to_vec();
    assert_eq!(place.contains("on_device: true"), backend == Backend::Wgpu, "it ran elsewhere");
    values
}

fn check<T: Output>(run: &Run<T>, cases: &[Case<T>], ulps: u32) {
    let (all, mut rng, mut wrong) = (inputs::all(), fastrand::Rng::with_seed(3), Vec::new());
    for (which, &(text, plain)) in (0..).zip(cases) {
        let (mut sound, mut expected, mut panicking) = (Vec::new(), Vec::new(), Vec::new());
        for &inputs in &all {
            match caught(|| plain(inputs, &TABLE)) {
                Ok(value) => _ = (sound.push(inputs), expected.push(value)),
                Err(_) => panicking.push(inputs),
            }
        }
        assert!(!sound.is_empty(), "{text} always panics");
        let panicking = rng.choose_multiple(panicking, PANICS_TRIED);
        for backend in BACKENDS {
            let found = run(backend, which, &sound);
            if let Some(at) = (0..sound.len()).find(|&at| !found[at].is_within(ulps, expected[at])) {
                let (inputs, found, expected) = (sound[at], found[at], expected[at]);
                wrong.push(format!("{backend}: {text} of {inputs:?} is {expected:?}, not {found:?}"));
            }
            let gives_value = |inputs: &&Inputs| panic_message(|| run(backend, which, &[**inputs])).is_none();
            if let Some(inputs) = panicking.iter().find(gives_value) {
                wrong.push(format!("{backend}: {text} of {inputs:?} should have no value"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
