//! A query's text in tokens, for highlighting and completing. Unlike a parser, it takes any text.

use std::ops::Range;

pub const KEYWORDS: &[&str] = &[
    "ALL",
    "AND",
    "AS",
    "ASC",
    "BETWEEN",
    "BIGINT",
    "BY",
    "CASE",
    "CAST",
    "CROSS",
    "DESC",
    "DISTINCT",
    "DOUBLE",
    "ELSE",
    "END",
    "EXCEPT",
    "EXISTS",
    "EXPLAIN",
    "FALSE",
    "FILTER",
    "FOLLOWING",
    "FROM",
    "FULL",
    "GLOB",
    "GROUP",
    "HAVING",
    "ILIKE",
    "IN",
    "INNER",
    "INTERSECT",
    "IS",
    "JOIN",
    "LEFT",
    "LIKE",
    "LIMIT",
    "NOT",
    "NULL",
    "OFFSET",
    "ON",
    "OR",
    "ORDER",
    "OVER",
    "PARTITION",
    "PRECEDING",
    "QUALIFY",
    "RECURSIVE",
    "REGEXP",
    "RIGHT",
    "ROWS",
    "SELECT",
    "TEXT",
    "THEN",
    "TRUE",
    "TRY_CAST",
    "UNION",
    "USING",
    "VALUES",
    "WHEN",
    "WHERE",
    "WITH",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Space,
    Comment,
    Keyword,
    /// A name before a bracket.
    Function,
    Name,
    Text,
    Number,
    Sign,
}

/// They cover the text.
pub fn tokens(sql: &str) -> impl Iterator<Item = (Token, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (token, len) = first_token(&sql[at..])?;
        at += len;
        Some((token, at - len..at))
    })
}

fn first_token(rest: &str) -> Option<(Token, usize)> {
    let run = |is_in: fn(char) -> bool| rest.find(|letter| !is_in(letter)).unwrap_or(rest.len());
    let through =
        |from: usize, end: &str| rest[from..].find(end).map_or(rest.len(), |at| from + at + end.len());
    Some(match rest.chars().next()? {
        '-' if rest.starts_with("--") => (Token::Comment, through(2, "\n")),
        '/' if rest.starts_with("/*") => (Token::Comment, through(2, "*/")),
        '\'' => (Token::Text, through(1, "'")),
        '"' => (Token::Name, through(1, "\"")),
        '`' => (Token::Name, through(1, "`")),
        '0'..='9' => (Token::Number, run(|letter| letter.is_alphanumeric() || letter == '.')),
        first if first.is_whitespace() => (Token::Space, run(char::is_whitespace)),
        first if first.is_alphabetic() || first == '_' => {
            let (word, after) = rest.split_at(run(|letter| letter.is_alphanumeric() || letter == '_'));
            let is_keyword = KEYWORDS.iter().any(|own| own.eq_ignore_ascii_case(word));
            let name = if after.starts_with('(') { Token::Function } else { Token::Name };
            (if is_keyword { Token::Keyword } else { name }, word.len())
        }
        sign => (Token::Sign, sign.len_utf8()),
    })
}

/// The same query without comments and line breaks.
pub fn on_one_line(sql: &str) -> String {
    let mut line = String::new();
    for (token, place) in tokens(sql) {
        match token {
            Token::Space | Token::Comment if line.ends_with(' ') => {}
            Token::Space | Token::Comment => line.push(' '),
            _ => line.push_str(&sql[place]),
        }
    }
    line.trim().to_owned()
}

#[test]
fn one_line_keeps_the_text_within_quotes() {
    let sql = "SELECT id -- why\r\n  FROM /* a */ slice WHERE name = 'it''s  -- so'\n";
    assert_eq!(on_one_line(sql), "SELECT id FROM slice WHERE name = 'it''s  -- so'");
}
