//! What every analysis of the list gets.

use std::sync::Arc;

use tracescape_analysis::analyses::ANALYSES;
use tracescape_analysis::analyses::profile::ProfileAnalysis;
use tracescape_analysis::analysis::Subject;
use tracescape_analysis::command::Form;
use tracescape_analysis::filter::Scope;
use tracescape_trace::{Generator, Progress};

fn subject() -> Subject {
    Subject::new(Scope::whole(Generator::new(2_000).trace(&Progress::default()).unwrap().into()))
}

#[test]
fn every_analysis_answers_with_a_table_and_with_a_json_object() {
    let subject = subject();
    for entry in ANALYSES {
        let question =
            (entry.parse)(&(entry.augment)(clap::Command::new(entry.name)).get_matches_from([""])).unwrap();
        let [table, json] = [Form::Table, Form::Json].map(|form| {
            let mut out = Vec::new();
            (question.ask(&subject, form, &Progress::default()).unwrap().write)(&mut out).unwrap();
            out
        });
        assert!(table.len() > 10 && table.ends_with(b"\n"), "{}", entry.name);
        assert!(serde_json::from_slice::<serde_json::Value>(&json).unwrap().is_object(), "{}", entry.name);
        assert_eq!(ANALYSES.iter().filter(|other| other.name == entry.name).count(), 1);
    }
}

#[test]
fn the_last_two_answers_are_kept_and_a_cancelled_one_is_not() {
    let (whole, cancelled) = (subject(), Progress::default());
    let until = |end| Subject { scope: whole.scope.clone().within(0..end), ..whole.clone() };
    let ask = |subject: &Subject| subject.answer(&ProfileAnalysis, &Progress::default()).unwrap();
    cancelled.cancel();
    assert!(whole.answer(&ProfileAnalysis, &cancelled).is_err());
    let first = ask(&whole);
    assert!(ask(&until(10)).names.len() < first.names.len());
    assert!(Arc::ptr_eq(&first, &ask(&whole)));
    drop([20, 30].map(|end| ask(&until(end))));
    assert!(!Arc::ptr_eq(&first, &ask(&whole)));
}
