//! From text to one statement that only reads, and from a line and column back to the text.

use std::ops::{ControlFlow, Range};

use datafusion::common::DataFusionError;
use datafusion::sql::parser::{DFParser, Statement};
use datafusion::sql::sqlparser::ast::{self, VisitMut, VisitorMut};
use datafusion::sql::sqlparser::dialect::SQLiteDialect;
use datafusion::sql::sqlparser::parser::ParserError;

use crate::error::{Mistake, cause};
use crate::text::{Token, tokens};

const LONGEST: usize = 1 << 20;
/// A chain of operators is as deep as it is long, and the engine recurses.
const MAX_WORDS: usize = 2_000;
/// Of any thread that handles a query. Only what is used takes memory.
pub(crate) const STACK: usize = 64 << 20;

/// Finds what can be found without a trace.
pub fn check(sql: &str) -> Result<(), Mistake> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || parse(sql).map(drop));
        // Running it tells of a thread that fails.
        thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
    })
}

pub(crate) fn parse(sql: &str) -> Result<Statement, Mistake> {
    let at = |message: &str, place: Option<Range<usize>>| Mistake { message: message.to_owned(), place };
    if sql.len() > LONGEST {
        return Err(at("a query has 1 MiB at most", None));
    }
    let is_word = |(token, place): &(Token, Range<usize>)| match token {
        Token::Sign => !",.()".contains(&sql[place.clone()]),
        _ => matches!(token, Token::Keyword | Token::Function | Token::Name),
    };
    if let Some((_, place)) = tokens(sql).filter(is_word).nth(MAX_WORDS) {
        return Err(at("a query has 2,000 words and operators at most", Some(place)));
    }
    let body = sql.trim_start_matches('\u{feff}');
    // As many spaces, so that places stay.
    let unmarked = " ".repeat((sql.len() - body.len()) / '\u{feff}'.len_utf8()) + body;
    let mut statements = DFParser::parse_sql_with_dialect(&unmarked, &SQLiteDialect {})
        .map_err(|error| mistake(&error, sql))?;
    let words =
        || tokens(sql).filter(|(token, _)| !matches!(token, Token::Space | Token::Comment)).map(|own| own.1);
    match statements.pop_front() {
        None => Err(at("the query is empty", None)),
        Some(_) if !statements.is_empty() => {
            Err(at("give one query at a time", words().find(|place| &sql[place.clone()] == ";")))
        }
        Some(mut statement) => {
            let refusal =
                || at("a query only reads, and begins with SELECT, WITH or EXPLAIN", words().next());
            let _ = query_of(&mut statement).ok_or_else(refusal)?.visit(&mut Aliases(0));
            Ok(statement)
        }
    }
}

fn query_of(statement: &mut Statement) -> Option<&mut ast::Query> {
    match statement {
        Statement::Statement(own) => {
            if let ast::Statement::Query(query) = &mut **own {
                Some(query)
            } else {
                None
            }
        }
        Statement::Explain(explain) => query_of(&mut explain.statement),
        _ => None,
    }
}

/// The columns of a subquery without a name would clash with those of the table that it reads.
struct Aliases(u32);

impl VisitorMut for Aliases {
    type Break = ();

    fn pre_visit_table_factor(&mut self, table: &mut ast::TableFactor) -> ControlFlow<()> {
        if let ast::TableFactor::Derived { alias: alias @ None, .. } = table {
            self.0 += 1;
            let name = ast::Ident::new(format!("subquery{}", self.0));
            *alias = Some(ast::TableAlias { explicit: true, name, columns: Vec::new(), at: None });
        }
        ControlFlow::Continue(())
    }
}

/// For an error of the parser or the planner.
pub(crate) fn mistake(error: &DataFusionError, sql: &str) -> Mistake {
    let error = error.iter().next().unwrap_or(error);
    if let DataFusionError::SQL(error, _) = error.find_root() {
        let (ParserError::ParserError(message) | ParserError::TokenizerError(message)) = &**error else {
            return Mistake { message: "the query is nested too deeply".to_owned(), place: None };
        };
        let located = message.rsplit_once(" at Line: ").and_then(|(message, place)| {
            let (line, column) = place.split_once(", Column: ")?;
            Some((message, offset(sql, line.parse().ok()?, column.parse().ok()?)))
        });
        let (message, start) = located.unwrap_or((message, sql.trim_end().len()));
        let len = tokens(&sql[start..]).next().map_or(0, |(_, place)| place.end);
        return Mistake { message: message.to_owned(), place: Some(start..start + len) };
    }
    let Some(diagnostic) = error.diagnostic() else { return Mistake { message: cause(error), place: None } };
    let notes = diagnostic
        .notes
        .iter()
        .map(|note| &note.message)
        .chain(diagnostic.helps.iter().map(|help| &help.message));
    Mistake {
        message: notes.fold(diagnostic.message.clone(), |all, note| format!("{all}; {note}")),
        place: diagnostic.span.map(|span| {
            let [start, end] =
                [span.start, span.end].map(|at| offset(sql, at.line as usize, at.column as usize));
            start..end.max(start)
        }),
    }
}

/// Both count from 1.
fn offset(sql: &str, line: usize, column: usize) -> usize {
    let start: usize = sql.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
    sql[start..].char_indices().nth(column.saturating_sub(1)).map_or(sql.len(), |(at, _)| start + at)
}
