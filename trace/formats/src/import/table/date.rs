//! Dates with a time of day, in ISO 8601 or as a locale writes them.

use chrono::{Month, NaiveDate, NaiveTime};
use tracescape_core::Nanos;

use super::duration::{SECOND, clock, count};

pub(super) struct Date {
    /// Since 1970 in UTC: if the day comes before the month, and if the month does.
    pub readings: [Option<Nanos>; 2],
    /// Without one, it is taken as UTC.
    pub has_zone: bool,
}

pub(super) fn date(text: &str) -> Option<Date> {
    let (days, rest) = days(text)?;
    let time = rest.strip_prefix(['T', ',']).unwrap_or(rest).trim_start();
    let (time, zone) = time.split_at(time.find(['Z', 'U', 'G', '+', '-']).unwrap_or(time.len()));
    let time =
        if time.is_empty() { 0 } else { clock(time.trim_end()).filter(|&time| time <= 86_400 * SECOND)? };
    let time = time - offset(zone)?;
    let nanos =
        |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp_nanos_opt()?.checked_add(time);
    Some(Date { readings: days.map(|day| nanos(day?)), has_zone: !zone.is_empty() })
}

fn days(text: &str) -> Option<([Option<NaiveDate>; 2], &str)> {
    let is_separator = |c| matches!(c, '-' | '/' | '.' | ' ' | ',');
    let (first, rest) = text.split_at(text.find(is_separator)?);
    let (separator, rest) = (&rest[..1], rest.trim_start_matches(is_separator));
    let (second, rest) = rest.split_at(rest.find(is_separator)?);
    let (is_regular, rest) =
        (rest.starts_with(separator) && separator != ",", rest.trim_start_matches(is_separator));
    let (third, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));

    let number = |digits: &str| count(digits).filter(|_| digits.len() <= 2).map(|number| number as u32);
    let named = |month: &str| month.parse::<Month>().ok().map(|month| month.number_from_month());
    let day = |year: &str, month: Option<u32>, day: &str| {
        // As spreadsheets take it.
        let year = match (year.len(), count(year)? as i32) {
            (2, year @ ..30) => 2000 + year,
            (2, year) => 1900 + year,
            (4, year) => year,
            _ => return None,
        };
        NaiveDate::from_ymd_opt(year, month?, number(day)?)
    };
    let days = match (named(first), named(second)) {
        (month @ Some(_), _) => [day(third, month, second); 2],
        (_, month @ Some(_)) if first.len() == 4 => [day(first, month, third); 2],
        (_, month @ Some(_)) => [day(third, month, first); 2],
        _ if !is_regular || separator == " " => return None,
        _ if first.len() == 4 => [day(first, number(second), third); 2],
        // `26-03-14` may begin with its year as well.
        _ if separator == "-" && third.len() == 2 => return None,
        _ => [day(third, number(second), first), day(third, number(first), second)],
    };
    days.iter().any(Option::is_some).then_some((days, rest))
}

fn offset(zone: &str) -> Option<Nanos> {
    let zone = ["Z", "UTC", "GMT"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let Some(digits) = zone.strip_prefix(['+', '-']) else { return zone.is_empty().then_some(0) };
    let (hours, minutes) = digits.split_once(':').or(digits.split_at_checked(2)).unwrap_or((digits, ""));
    let minutes = if minutes.is_empty() { 0 } else { count(minutes).filter(|&minutes| minutes < 60)? };
    let offset = (count(hours).filter(|&hours| hours < 24)? * 60 + minutes) * 60 * SECOND;
    Some(if zone.starts_with('-') { -offset } else { offset })
}
