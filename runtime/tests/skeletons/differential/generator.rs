//! Writes `generated.rs`: random programs over the operations whose results are exact.

use fastrand::Rng;

const SEED: u64 = 14;
const PROGRAMS: usize = 10;

/// Each type's letter, its leaves and its operations. A capital letter is an operand of that type.
#[rustfmt::skip]
const GRAMMAR: [(char, &[&str], &[&str]); 5] = [
    ('F', &["x", "y", "z", "f", "f", "0.0_f32", "1.0_f32", "0.1_f32", "(-7.0_f32)", "1e30_f32", "1e-40_f32"], &[
        "(F + F)", "(F - F)", "(F * F)", "(F / F)", "(F % F)", "(-F)", "F.abs().sqrt()", "F.floor()", "F.round()",
        "(F.min(F) + 0.0)", "(F.max(F) + 0.0)", "F.mul_add(F, F)", "F.powi(I % 5)", "(I as f32)", "(U as f32)",
        "(L as f32)", "(if B { F } else { F })",
    ]),
    ('I', &["i", "j", "k", "k", "(-1_i32)", "7_i32", "(-768_i32)", "2147483647_i32"], &[
        "I.wrapping_add(I)", "I.wrapping_mul(I)", "(I / 4 - I / 4)", "(I / (I | 1))", "(I % (I | 1))", "(I % j)",
        "(I >> (U % 32))", "(I ^ I)", "I.max(I)", "(F as i32)", "(U as i32)", "(L as i32)", "table[L % 5]",
        "(if B { I } else { I })",
    ]),
    ('U', &["m", "n", "u", "u", "3_u32", "4294967295_u32"], &[
        "U.wrapping_sub(U)", "U.wrapping_mul(U)", "(U / U.max(1))", "(U % U.max(1))", "(U << (I & 31))", "(!U)",
        "(U | U)", "L.count_ones()", "(F as u32)", "(I as u32)", "((L >> 20) as u32)", "(B as u32)",
    ]),
    ('L', &["(m as usize)", "(j as usize)", "table.len()", "5000000000_usize"], &[
        "L.wrapping_add(L)", "L.wrapping_mul(L)", "(L / L.max(1))", "(L % L.max(1))", "(L << (U % 64))",
        "(F as usize)", "(I as usize)",
    ]),
    ('B', &["(x < y)", "(i < 0)", "(f != f)"], &[
        "(F < F)", "(F >= F)", "(F != F)", "(I <= I)", "(U > U)", "(L < L)", "(B && B)", "(B || B)", "(!B)",
    ]),
];

#[rustfmt::skip]
const STATEMENTS: [&str; 9] = [
    "f += F;", "f *= F;", "k ^= I;", "u = u.wrapping_add(U);", "u >>= U % 9;",
    "if B { f -= F; } else { k %= I | 1; }",
    "for turn in 0..U % 5 { if B { continue; } f += F; u ^= turn; }",
    "for turn in -2..=1 { k = k.wrapping_add(turn ^ I); if B { break; } }",
    "while u > 9 && B { u /= 16; f /= F; }",
];

fn expand(template: &str, depth: u32, rng: &mut Rng) -> String {
    let operand = |letter: char| match GRAMMAR.iter().find(|(own, ..)| *own == letter) {
        Some((_, leaves, _)) if depth == 0 => leaves[rng.u32(..leaves.len() as u32) as usize].to_owned(),
        Some((.., operations)) => {
            expand(operations[rng.u32(..operations.len() as u32) as usize], depth - 1, rng)
        }
        None => letter.to_string(),
    };
    template.chars().map(operand).collect()
}

fn source() -> String {
    let mut rng = Rng::with_seed(SEED);
    let mut text = "// Written by `generator.rs`.\n\nagree! {\n    |x, y, z, i, j, m, n, table|\n".to_owned();
    for (output, result) in [("f32", "f + F"), ("u32", "u ^ k as u32 ^ f as u32 ^ U")] {
        text += &format!("\n    programs_that_give_{output}: {output} within 0 [\n");
        for _ in 0..PROGRAMS {
            text += "        {\n            let mut f = z; let mut k = i; let mut u = n;\n";
            for line in rng.choose_multiple(STATEMENTS, 3).into_iter().chain([result]) {
                text += &format!("            {}\n", expand(line, 2, &mut rng));
            }
            text += "        },\n";
        }
        text += "    ]\n";
    }
    text + "}\n"
}

#[test]
fn the_generated_programs_are_those_of_the_seed() {
    let fresh = concat!(env!("CARGO_TARGET_TMPDIR"), "/generated.rs");
    std::fs::write(fresh, source()).unwrap();
    assert!(include_str!("generated.rs").lines().eq(source().lines()), "replace generated.rs with {fresh}");
}
