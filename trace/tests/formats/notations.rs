//! The ways in which a table may write its names, numbers, dates and durations.

use crate::{dump, read, try_read};

/// The start on the table's clock and the duration of each row, in nanoseconds.
fn times(text: &str) -> Vec<(i64, i64)> {
    let trace = try_read(text).unwrap_or_else(|error| panic!("{error} in {text}"));
    assert_eq!(trace.warnings(), [""; 0], "{text}");
    let slices = trace.tracks()[0].rows().iter().flat_map(|row| row.iter());
    let mut times = Vec::from_iter(slices.map(|slice| (trace.start_ns() + slice.start, slice.duration())));
    times.sort();
    times
}

fn refusal(text: &str) -> String {
    try_read(text).map(|trace| dump(&trace)).unwrap_err().to_string()
}

#[test]
fn a_header_may_name_its_unit_in_words() {
    for (pattern, nanos) in [
        ("# (ns)", 2),
        ("# Ms", 2_000_000),
        ("#Ms", 2_000_000),
        ("# [µs]", 2_000),
        ("#/μs", 2_000),
        ("# Time (s)", 2_000_000_000),
        ("#_time_us", 2_000),
        ("# in seconds", 2_000_000_000),
        ("#:ts_ns", 2),
        ("# (min)", 120_000_000_000),
    ] {
        let [start, duration] = ["Start", "Duration"].map(|word| pattern.replace('#', word));
        assert_eq!(times(&format!("Name,{start},{duration}\na,2,2\n")), [(nanos, nanos)], "{pattern}");
    }
    assert_eq!(read(b"name,start (\xb5s),end (\xb5s)\na,0,2\n").duration(), 2_000);
    assert_eq!(times("name,start time,start_us,end_us\na,7,1,2\n"), [(1_000, 1_000)]);
    for unknown in ["start (cycles)", "starts", "start (?s)", "start_line"] {
        assert!(refusal(&format!("name,{unknown},end_ns\na,1,2\n")).contains("no column \"start_ns\""));
    }
}

#[test]
fn a_duration_may_name_its_own_unit() {
    for (cell, micros) in [
        ("12.5 ms", 12_500),
        ("12,5ms", 12_500),
        ("1,200.5 ms", 1_200_500),
        ("1.5e3 µs", 1_500),
        ("1m 30s", 90_000_000),
        ("1h2m3.5s", 3_723_500_000),
        ("PT1M0.5S", 60_500_000),
        ("P1DT0H0M0S", 86_400_000_000),
        ("0 days 00:00:00.500000", 500_000),
        ("1 day, 0:00:01", 86_401_000_000),
        ("2 days", 172_800_000_000),
        ("25:00:00", 90_000_000_000),
        ("0:00:00,500", 500_000),
        ("05:30.5", 330_500_000),
    ] {
        for column in ["duration", "duration_s"] {
            assert_eq!(
                times(&format!("name,start,{column}\na,0,\"{cell}\"\n")),
                [(0, micros * 1_000)],
                "{cell}"
            );
        }
    }
    assert_eq!(times("name,start,end\na,-1 days +23:59:59,-500ms\n"), [(-1_000_000_000, 500_000_000)]);
    for (cell, cause) in [
        ("05:30", "hours and minutes, or minutes and seconds"),
        ("1 month", "is no number"),
        ("P1M", "is no number"),
        ("1m30", "is no number"),
        ("1,23,4", "is no number"),
        ("1900-01-01 00:00:05", "is a date"),
    ] {
        let message = refusal(&format!("name,start,duration_s\na,0,\"{cell}\"\n"));
        assert!(message.contains(cause) && message.contains("line 2"), "{message}");
    }
}

fn spelled(thousandths: i64, separator: &str, mark: char) -> String {
    let digits = (thousandths / 1000).to_string();
    let groups =
        Vec::from_iter(digits.as_bytes().rchunks(3).rev().map(|group| str::from_utf8(group).unwrap()));
    let fraction = format!("{mark}{:03}", thousandths % 1000);
    format!("{}{}", groups.join(separator), fraction.trim_end_matches('0').trim_end_matches(mark))
}

#[test]
fn numbers_of_any_locale_are_read_rightly_once_one_cell_tells_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let locales = [("", '.'), (",", '.'), ("'", '.'), ("", ','), (".", ','), ("\u{202f}", ','), (" ", ',')];
    for _ in 0..300 {
        let (separator, mark) = random.choice(locales).unwrap();
        let delimiter = random.choice([",", ";", "\t"]).unwrap();
        // Most can be read in two ways.
        let mut number = || random.i64(1_000..1_000_000) * random.choice([1, 1_000]).unwrap();
        let mut expected = Vec::from_iter((0..6).map(|_| (number(), number())));
        expected.insert(random.usize(..7), (7_000, 12_500));
        let line = |&(start, duration): &(i64, i64)| {
            let [start, duration] = [start, duration].map(|number| spelled(number, separator, mark));
            format!("a{delimiter}\"{start}\"{delimiter}\"{duration}\"\n")
        };
        let text = ["name", "start_us", "duration_us\n"].join(delimiter)
            + &String::from_iter(expected.iter().map(line));
        expected.sort();
        assert_eq!(times(&text), expected, "{text}");
    }
}

#[test]
fn a_number_that_nothing_settles_has_the_mark_of_its_delimiter_or_is_refused() {
    assert_eq!(times("name,start_us,duration_us\na,1.234,5\n"), [(1_234, 5_000)]);
    assert_eq!(times("name;start_us;duration_us\na;1,234;5\n"), [(1_234, 5_000)]);
    assert_eq!(times("name;start_us;duration_us\na;1,5;2.5\n"), [(1_500, 2_500)]);
    assert_eq!(times("name,start_us,duration_us\na,\"12,34,567\",\"1,000\"\n"), [(1_234_567_000, 1_000_000)]);
    for (text, cause) in [
        (
            "name,start_us,duration_us\na,1,2\na,\"1,234\",5\n",
            r#""1,234" in column "start_us" (line 3, byte 32) may have"#,
        ),
        ("name;start_us;duration_us\na;1.234;5\n", "no other cell tells which"),
        ("name;start_us;duration_us\na;0.5;1.234\na;2,5;1\n", r#"and "2,5" in column "start_us" (line 3"#),
        ("name,start_ns,duration_ns\na,1.76723E+18,5\n", "lost its last digits"),
    ] {
        assert!(refusal(text).contains(cause), "{}", refusal(text));
    }
}

#[test]
fn arguments_and_samples_follow_the_tables_notation() {
    let plain = "kind,name,start_ms,end_ms,value,bytes,ids\n,a,1,2,,4096,1.2.3\ncounter,n,1,,1234,,\n,b,3,4.5,0.5,,\n";
    for text in [
        plain.replace("4096", "\"4,096\"").replace("1234", "\"1,234\""),
        plain.replace(',', ";").replace("4096", "4.096").replace("1234", "1.234").replace(".5", ",5"),
    ] {
        assert_eq!(dump(&read(&text)), dump(&read(plain)), "{text}");
    }
    assert!(dump(&read("name,start_ms,end_ms,ids\na,1,2,\"1,2\"\n")).contains(r#"("ids", "1,2")"#));
}

#[test]
fn dates_of_any_locale_are_read_rightly_once_one_cell_tells_their_order() {
    let mut random = fastrand::Rng::with_seed(2);
    // As `date -ud 2026-03-01 +%s` has it.
    let march = 1_772_323_200;
    let patterns = [
        "2026-03-{dd}T{time}",
        "{dd}.03.2026 {time}",
        "{dd}.03.26 {time}",
        "{dd}/03/2026, {time}",
        "3/{d}/2026 {twelve}",
        "{dd}-03-2026 {time}",
        "2026/03/{dd} {time}",
        "{d} Mar 2026 {time}",
        "March {d}, 2026 {twelve}",
        "{dd}-Mar-26 {time}",
        "2026-03-{dd} {time}.000 +0000",
    ];
    for pattern in patterns {
        let mut seconds = Vec::from_iter((0..20).map(|_| random.i64(0..12 * 86_400 - 90)));
        seconds.insert(random.usize(..21), 13 * 86_400);
        let cell = |at: i64| {
            let (day, hour, rest) =
                (1 + at / 86_400, at / 3_600 % 24, format!("{:02}:{:02}", at / 60 % 60, at % 60));
            let twelve = format!("{}:{rest} {}", (hour + 11) % 12 + 1, if hour < 12 { "AM" } else { "PM" });
            let text = pattern.replace("{dd}", &format!("{day:02}")).replace("{d}", &day.to_string());
            text.replace("{time}", &format!("{hour:02}:{rest}")).replace("{twelve}", &twelve)
        };
        let lines = seconds.iter().map(|&start| format!("a,\"{}\",\"{}\"\n", cell(start), cell(start + 90)));
        let found = times(&format!("name,start,end\n{}", String::from_iter(lines)));
        seconds.sort();
        let expected = seconds.iter().map(|start| ((march + start) * 1_000_000_000, 90_000_000_000));
        assert_eq!(found, Vec::from_iter(expected), "{pattern}");
    }
}

#[test]
fn dates_that_nothing_settles_are_refused() {
    for (rows, cause) in [
        (
            "a,04.03.2026 10:00,04.03.2026 11:00",
            r#""04.03.2026 10:00" in column "start" (line 2, byte 15) may have the day"#,
        ),
        ("a,4/3/2026,4/3/2026\nb,14/3/2026,3/15/2026", "can be read in two ways"),
        ("a,2026-03-04 10:00:00,2026-03-04 12:00:00+01:00", "has a date with a time zone, but"),
        ("a,10:00:00,2026-03-04 12:00:00", "has no date"),
        ("a,2026-02-30,2026-03-04", "is no number, date or duration"),
    ] {
        let message = refusal(&format!("name,start,end\n{rows}\n"));
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(times("name,start,end\na,1.1.1970,01.01.1970 0:01\n"), [(0, 60_000_000_000)]);
}

#[test]
fn no_cell_panics() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = [
        "1",
        "04",
        "2026",
        "9223372036854775807",
        "000",
        ".",
        ",",
        ":",
        "-",
        "+",
        "/",
        " ",
        "e",
        "T",
        "P",
        "µs",
        "d",
        "−",
        "Z",
        "Mar",
        "PM",
        "\u{a0}",
    ];
    let mut opened = 0;
    for _ in 0..5_000 {
        let mut cell = || String::from_iter((0..random.usize(1..9)).map(|_| random.choice(pieces).unwrap()));
        let text =
            format!("name;start_s;duration_s;end{}\na;{};1;{}\nb;0;{};\n", cell(), cell(), cell(), cell());
        opened += usize::from(try_read(format!("name;start_s;duration_s\na;0;{}\n", cell())).is_ok());
        opened += usize::from(try_read(text).is_ok());
    }
    assert!(opened > 100, "{opened}");
}

#[test]
fn names_in_another_encoding_stay_apart_and_columns_that_disagree_are_told() {
    let trace = crate::read(b"name,start_ms,duration_ms\nGr\xf6\xdfe,0,1\nGr\xfc\xdfe,1,1\n");
    assert_eq!(crate::rows(&trace, 0), [r"Gr\xf6\xdfe 0..1000, Gr\xfc\xdfe 1000..2000"]);
    let ending = |end: &str| crate::read(format!("name,start_ms,duration_ms,end_ms\na,0,1.4,{end}\n"));
    assert!(ending("1").warnings().is_empty() && crate::has_warning(&ending("5"), "given their duration"));
    let twice = crate::try_read("name,start_ms,duration_ms,duration_ms\na,0,1,2\n");
    assert!(twice.unwrap_err().to_string().contains("two columns"));
}
