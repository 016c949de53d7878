//! What the word at the cursor may become.

use std::ops::Range;
use std::sync::LazyLock;

use tracescape_core::{Role, Trace};
use tracescape_sql::TABLES;
use tracescape_sql::text::{KEYWORDS, Token, tokens};

const MAX_OFFERS: usize = 8;
/// Of a trace's labels, so many are looked through as the user types.
const MAX_LABELS: usize = 50_000;

static FUNCTIONS: LazyLock<Vec<String>> = LazyLock::new(tracescape_sql::function_names);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub text: String,
    pub about: &'static str,
}

/// With the bytes that each would replace. Within quotes they are the trace's own names.
pub fn offers(sql: &str, cursor: usize, trace: &Trace) -> Option<(Range<usize>, Vec<Offer>)> {
    let (token, place) = tokens(sql).find(|(_, place)| place.start < cursor && cursor <= place.end)?;
    let (before, typed) = (&sql[..place.start], &sql[place.start..cursor]);
    let offers = match token {
        Token::Text if typed.matches('\'').count() == 1 && typed.len() > 1 && !before.ends_with('\'') => {
            // An open quote runs to the next one, which may be another text's.
            let end = cursor + usize::from(sql[cursor..].starts_with('\''));
            return Some((place.start..end, texts(before, &typed[1..], trace)))
                .filter(|own| !own.1.is_empty());
        }
        Token::Sign if typed == "." => return Some((cursor..cursor, words(&sql[..cursor], ""))),
        Token::Keyword | Token::Function | Token::Name if cursor == place.end => words(before, typed),
        _ => return None,
    };
    let is_typed_out = offers.iter().any(|offer| offer.text.eq_ignore_ascii_case(typed));
    (!offers.is_empty() && !is_typed_out).then_some((place, offers))
}

fn last_word(text: &str) -> &str {
    let words = tokens(text).filter(|(token, _)| matches!(token, Token::Keyword | Token::Name));
    words.last().map_or("", |(_, place)| &text[place])
}

fn first(offers: impl Iterator<Item = Offer>) -> Vec<Offer> {
    let mut distinct: Vec<Offer> = Vec::new();
    for offer in offers {
        if distinct.iter().all(|known| known.text != offer.text) {
            distinct.push(offer);
        }
        if distinct.len() == MAX_OFFERS {
            break;
        }
    }
    distinct
}

fn words(before: &str, typed: &str) -> Vec<Offer> {
    let offer = |text: &str, about| Offer { text: text.to_owned(), about };
    let (last, is_column) = (last_word(before), before.ends_with('.'));
    let is_table = !is_column && ["from", "join"].iter().any(|word| last.eq_ignore_ascii_case(word));
    let is_named = |name: &str| !is_column || name == last || TABLES.iter().all(|(own, _)| *own != last);
    let columns = TABLES.iter().filter(|table| !is_table && is_named(table.0)).flat_map(|table| table.1);
    let tables = TABLES.iter().filter(|_| !is_column).map(|table| offer(table.0, "table"));
    let keywords = KEYWORDS.iter().map(|word| offer(word, ""));
    let functions = FUNCTIONS.iter().map(|name| offer(&format!("{name}("), "function"));
    let others = keywords.chain(functions).filter(|_| !is_column && !is_table);
    let begins =
        |offer: &Offer| offer.text.get(..typed.len()).is_some_and(|own| own.eq_ignore_ascii_case(typed));
    first(columns.map(|column| offer(column.0, column.2)).chain(tables).chain(others).filter(begins))
}

fn texts(before: &str, typed: &str, trace: &Trace) -> Vec<Offer> {
    let labels = trace.labels().take(MAX_LABELS);
    let all: Box<dyn Iterator<Item = &str>> = match last_word(before) {
        "role" => Box::new(Role::ALL.into_iter().map(|role| role.name())),
        "category" => Box::new(labels.map(|label| trace.category(label))),
        "device" => Box::new(trace.devices().iter().map(|device| device.name())),
        "host" => Box::new(trace.hosts().iter().map(|host| host.name())),
        "args" => return Vec::new(),
        _ => {
            let tracks = trace.tracks().iter().map(|track| track.name());
            Box::new(
                labels
                    .map(|label| trace.name(label))
                    .chain(tracks)
                    .chain(trace.counters().iter().map(|own| own.name())),
            )
        }
    };
    let typed = typed.to_lowercase();
    let holding = all.filter(|text| text[..text.floor_char_boundary(200)].to_lowercase().contains(&typed));
    first(holding.map(|text| Offer { text: format!("'{}'", text.replace('\'', "''")), about: "" }))
}

#[test]
fn offers_suit_the_place_of_the_cursor() {
    let json = r#"[{"ph":"X","name":"it's matmul","cat":"op","pid":1,"tid":1,"ts":1,"dur":2}]"#;
    let trace = tracescape_formats::read(json.as_bytes(), "test", &Default::default()).unwrap();
    let completed = |typed: &str| {
        let (before, after) = typed.split_once('|').unwrap();
        let mut sql = format!("{before}{after}");
        let (place, offers) = offers(&sql, before.len(), &trace)?;
        sql.replace_range(place, &offers[0].text);
        Some(sql)
    };
    assert_eq!(completed("SELECT self| FROM slice").unwrap(), "SELECT self_dur FROM slice");
    assert_eq!(completed("select 1 from s|").unwrap(), "select 1 from slice");
    assert_eq!(completed("SELECT flow.|").unwrap(), "SELECT flow.slice_out");
    assert_eq!(completed("WHERE name = 'MATM|' AND 1").unwrap(), "WHERE name = 'it''s matmul' AND 1");
    assert_eq!(completed("WHERE role = 'wa| OR name = 'x'").unwrap(), "WHERE role = 'wait' OR name = 'x'");
    assert_eq!(
        [completed("SELECT dur|"), completed("-- sel|"), completed("name = 'it'|")],
        [None, None, None]
    );
}
