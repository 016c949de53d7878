//! Counts the primes above 2^31 by the Miller-Rabin test, with random witnesses and 64-bit products.

use tracescape_examples::{Size, record};
use tracescape_runtime::{Index, MapReduce, Random, Stream, function, lambda};

const FIRST: u64 = (1 << 31) + 1;
const WITNESSES: u32 = 8;

#[function]
fn power(mut base: u64, mut exponent: u64, modulus: u64) -> u64 {
    let mut result = 1;
    while exponent > 0 {
        if exponent & 1 == 1 {
            result = result * base % modulus;
        }
        (base, exponent) = (base * base % modulus, exponent >> 1);
    }
    result
}

/// Whether the witness shows that the odd number has a factor.
#[function]
fn exposes(witness: u64, number: u64) -> bool {
    let mut odd = number - 1;
    while odd & 1 == 0 {
        odd >>= 1;
    }
    let mut x = power(witness, odd, number);
    if x == 1 {
        return false;
    }
    while x != number - 1 && 2 * odd < number - 1 {
        (x, odd) = (x * x % number, 2 * odd);
    }
    x != number - 1
}

#[function]
fn is_prime(nth: u32, mut random: Random) -> u32 {
    let number = FIRST + 2 * nth as u64;
    for _ in 0..WITNESSES {
        if exposes(2 + random.u64() % (number - 3), number) {
            return 0;
        }
    }
    1
}

/// Of the first `count` odd numbers from [`FIRST`].
fn sieved(count: usize) -> usize {
    let mut stands = vec![true; count];
    for factor in (3..1 << 16).step_by(2) {
        let multiple = (FIRST.div_ceil(factor) | 1) * factor;
        stands
            .iter_mut()
            .skip((multiple - FIRST) as usize / 2)
            .step_by(factor as usize)
            .for_each(|own| *own = false);
    }
    stands.into_iter().filter(|&own| own).count()
}

fn main() -> anyhow::Result<()> {
    let count = Size::given().of([500, 20_000, 1_000_000]);
    let (mut stream, _recording) = (Stream::new(1), record("miller_rabin")?);

    let counting = MapReduce::new(is_prime, lambda!(|a: u32, b: u32| -> u32 { a + b }), 0);
    let (primes, expected) = (counting.run_over([count], (Index, stream.draws()))?.get(), sieved(count));

    println!("{primes} primes among {count} odd numbers");
    anyhow::ensure!(primes as usize == expected, "a sieve finds {expected}");
    Ok(())
}
