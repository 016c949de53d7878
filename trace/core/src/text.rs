//! How times, counts and names read.

use std::borrow::Cow;

use crate::Nanos;

const UNITS: [(&str, Nanos); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("µs", 1_000), ("ns", 1)];
const LONGEST_NAME: usize = 160;
/// A longer name with brackets is taken for a C++ signature.
const SIGNATURE_LEN: usize = 64;

fn unit_for(nanos: f64) -> (&'static str, Nanos) {
    UNITS.into_iter().find(|&(_, size)| nanos.abs() >= size as f64 * 0.9995).unwrap_or(UNITS[3])
}

/// To three figures: `1.24 ms`.
pub fn duration(nanos: f64) -> String {
    if nanos >= 3.6e12 {
        return format!("{} h", number(nanos / 3.6e12));
    }
    let (unit, size) = unit_for(nanos);
    format!("{} {unit}", number(nanos / size as f64))
}

/// The same for whole nanoseconds.
pub fn time(nanos: impl TryInto<i128>) -> String {
    duration(nanos.try_into().unwrap_or(i128::MAX) as f64)
}

/// To three figures, or more for a whole part that has them.
pub fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 1e15 || (size < 1e-4 && size > 0.0) => format!("{value:.2e}"),
        size if size >= 99.95 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, count(size.round() as u64))
        }
        0.0 => "0".to_owned(),
        size => {
            let decimals = (2.0 - size.log10().floor()) as usize;
            format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
        }
    }
}

/// `1.5 KiB`.
pub fn bytes(bytes: f64) -> String {
    let step = (bytes.abs().max(1.0).log2() / 10.0).min(4.0) as usize;
    format!("{} {}", number(bytes / (1_u64 << (10 * step)) as f64), ["B", "KiB", "MiB", "GiB", "TiB"][step])
}

/// With every digit down to `resolution`: `1.204 512 s`.
pub fn exact(nanos: Nanos, resolution: Nanos) -> String {
    exact_in(nanos, unit_for(nanos as f64), resolution)
}

/// The same, in the unit that suits `largest`, so that a ruler's labels agree.
pub fn exact_like(nanos: Nanos, largest: Nanos, resolution: Nanos) -> String {
    exact_in(nanos, unit_for(largest as f64), resolution)
}

fn exact_in(nanos: Nanos, (unit, size): (&str, Nanos), resolution: Nanos) -> String {
    let (magnitude, places) = (nanos.unsigned_abs(), size.ilog10() as usize);
    let decimals = places.saturating_sub(resolution.max(1).ilog10() as usize);
    let mut text = format!("{}{}", if nanos < 0 { "-" } else { "" }, count(magnitude / size as u64));
    for (index, digit) in format!("{:0places$}", magnitude % size as u64).chars().take(decimals).enumerate() {
        text.extend((index % 3 == 0).then_some(if index == 0 { '.' } else { ' ' }));
        text.push(digit);
    }
    format!("{text} {unit}")
}

/// `12,400`.
pub fn count(count: u64) -> String {
    match count / 1000 {
        0 => count.to_string(),
        thousands => format!("{},{:03}", self::count(thousands), count % 1000),
    }
}

/// Says the words that the two begin with only once: `node 3 – 17`.
pub fn from_to(first: &str, last: &str) -> String {
    let own = last
        .rsplit_once(' ')
        .filter(|(shared, _)| first.rsplit_once(' ').is_some_and(|first| first.0 == *shared));
    format!("{first} – {}", own.map_or(last, |(_, own)| own))
}

/// In any case of letters.
pub fn has_extension(path: &std::path::Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// To two figures.
pub fn rounded(count: u64) -> u64 {
    let unit = 10_u64.pow(count.max(10).ilog10() - 1);
    (count + unit / 2) / unit * unit
}

/// `1 event`, `12,400 events`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", self::count(count), if count == 1 { "" } else { "s" })
}

/// A share that is above zero never reads as zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 1e-4 { "under 0.01%".to_owned() } else { format!("{}%", number(share * 100.0)) }
}

/// From one time to another: `+12%`, `-3.5%`, `new` or `gone`.
pub fn growth(a_ns: u128, b_ns: u128) -> String {
    match (a_ns, b_ns) {
        _ if a_ns == b_ns => "same".to_owned(),
        (0, _) => "new".to_owned(),
        (_, 0) => "gone".to_owned(),
        _ => {
            let percent = a_ns.abs_diff(b_ns) as f64 / a_ns as f64 * 100.0;
            format!("{}{}%", if b_ns > a_ns { '+' } else { '-' }, number((percent * 100.0).round() / 100.0))
        }
    }
}

/// With those that turn the direction of writing, which would reverse the figures that follow.
fn is_control(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Safe for one line of a label, a terminal or an SVG file.
pub fn printable(text: &str) -> String {
    let shown = |letter: char| match letter {
        // XML has no room for these two.
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if is_control(letter) => ' ',
        _ => letter,
    };
    text.chars().map(shown).collect()
}

/// With each control character spelt out as JSON does: `\u001b`.
pub fn escaped(text: &str) -> Cow<'_, str> {
    let spelt = |letter: char| {
        if is_control(letter) { format!("\\u{:04x}", u32::from(letter)) } else { letter.into() }
    };
    if text.contains(is_control) { Cow::Owned(text.chars().map(spelt).collect()) } else { text.into() }
}

/// A name short enough for a label. A C++ signature loses its types and arguments.
pub fn short_name(name: &str) -> String {
    let signature =
        name.strip_prefix("void ")
            .or(Some(name)
                .filter(|name| name.len() > SIGNATURE_LEN && name.contains('<') && name.contains("::")));
    let mut nesting = 0_usize;
    let outside_brackets = |&letter: &char| {
        nesting += usize::from(matches!(letter, '<' | '('));
        let outside = nesting == 0;
        nesting = nesting.saturating_sub(usize::from(matches!(letter, '>' | ')')));
        outside
    };
    let bare = signature.map(|signature| {
        signature.chars().filter(outside_brackets).collect::<String>().replace("::::", "::")
    });
    let short = bare
        .as_deref()
        .map(|bare| bare.trim_matches([' ', ':']))
        .filter(|bare| !bare.is_empty())
        .unwrap_or(name);
    match short.char_indices().nth(LONGEST_NAME) {
        Some((cut, _)) => printable(&short[..cut]) + "…",
        None if short.is_empty() => "(unnamed)".to_owned(),
        None => printable(short),
    }
}

/// `Backward0` for `autograd::evaluate_function: Backward0`. None for a name without a namespace.
pub fn unqualified(name: &str) -> Option<&str> {
    // Rust's `{{closure}}` says nothing without its function.
    let head = name.split(['(', '<']).next()?.split("::{").next().filter(|head| head.contains("::"))?;
    Some(name[head.rfind(':')? + 1..].trim_start()).filter(|rest| !rest.is_empty())
}

/// `40ns`, `250us`, `1.5ms` or `2s`, read exactly.
pub fn parse_time(text: &str) -> Result<Nanos, String> {
    let parse = || {
        let text = text.trim().replace(['u', 'μ'], "µ");
        let (number, size) =
            UNITS.iter().rev().find_map(|&(unit, size)| Some((text.strip_suffix(unit)?.trim(), size)))?;
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
        let divisor = 10_u128.checked_pow(fraction.len() as u32)?;
        Nanos::try_from(digits.checked_mul(size as u128)?.checked_add(divisor / 2)? / divisor).ok()
    };
    parse().ok_or_else(|| "expected a time with a unit, such as 40ns, 250us, 1.5ms or 2s".to_owned())
}

pub fn parse_memory(text: &str) -> Result<u64, &'static str> {
    let size = text.parse::<bytesize::ByteSize>().ok().filter(|&size| size >= bytesize::ByteSize::mb(1));
    size.map(|size| size.as_u64()).ok_or("expected a size of 1MB or more, such as 512MiB or 2GiB")
}

/// Puts `rank 2` before `Rank 10`, by the length of each number before its digits.
pub fn natural_key(name: &str) -> Vec<u8> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.extend([b'0', run.len().min(255) as u8]);
        }
        key.extend(run.to_ascii_lowercase());
    }
    key
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_of_names_says_shared_words_once() {
        assert_eq!(
            [from_to("node 3", "node 17"), from_to("CPU", "GPU 2"), from_to("rank 1", "GPU 2")],
            ["node 3 – 17", "CPU – GPU 2", "rank 1 – GPU 2"]
        );
    }

    #[test]
    fn times_read_with_three_figures_or_with_all() {
        let short = [0.0, 0.004, 12.0, 999.9, 4_096.0, 1_240_000.0, 1e10, 1.5e11, 8.64e13].map(duration);
        assert_eq!(
            short,
            ["0 ns", "0.004 ns", "12 ns", "1 µs", "4.1 µs", "1.24 ms", "10 s", "150 s", "24 h"]
        );
        assert_eq!(exact(86_400_000_000_001, 1), "86,400.000 000 001 s");
        assert_eq!(exact(1_204_500, 500), "1.204 5 ms");
        assert_eq!(exact_like(0, 2_000_000, 500_000), "0.0 ms");
    }

    #[test]
    fn time_arguments_are_exact_and_need_a_unit() {
        for (text, nanos) in [
            ("40ns", 40),
            ("250us", 250_000),
            ("1.5ms", 1_500_000),
            ("2 s", 2_000_000_000),
            ("86400.000000001s", 86_400_000_000_001),
        ] {
            assert_eq!(parse_time(text), Ok(nanos));
        }
        assert!(["5", "ms", "-1s", "1.2.3s", "99999999999s"].iter().all(|text| parse_time(text).is_err()));
    }

    #[test]
    fn a_kernel_signature_is_cut_down_to_its_name() {
        assert_eq!(
            short_name("void at::(anonymous namespace)::fill<4, Op<float> >(int, float*)"),
            "at::fill"
        );
        assert_eq!(short_name("Memcpy DtoD (Device -> Device)"), "Memcpy DtoD (Device -> Device)");
        assert_eq!(unqualified("autograd::evaluate: Conv(std::size)"), Some("Conv(std::size)"));
        assert_eq!(
            unqualified("core::sweep::{{closure}}::{{closure}}"),
            Some("sweep::{{closure}}::{{closure}}")
        );
        assert_eq!(short_name("a\nb\u{1b}"), "a b ");
        assert_eq!(short_name(&"行".repeat(5_000)).chars().count(), LONGEST_NAME + 1);
    }
}
