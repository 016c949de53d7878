//! A slow answer is first given for the start of its range, and then for more and more of it.

use std::time::Duration;

use tracescape_analysis::filter::Scope;

use crate::insights::Inquiry;

/// Work that has not done this share by then is begun again in stages.
const PATIENCE: (Duration, f32) = (Duration::from_millis(400), 0.25);
/// Each has four times as much of the range as the one before.
const STAGES: u32 = 3;

pub struct Growing<Answer> {
    pub inquiry: Inquiry<(), Answer>,
    /// The scope that is wanted, and how many stages are yet to come before it.
    staged: Option<(Scope, u32)>,
}

impl<Answer> Default for Growing<Answer> {
    fn default() -> Self {
        Self { inquiry: Inquiry::default(), staged: None }
    }
}

impl<Answer: Send + 'static> Growing<Answer> {
    /// What to ask for now.
    pub fn stage(&mut self, wanted: &Scope) -> Scope {
        self.staged.take_if(|(scope, _)| scope != wanted);
        let (time, left) = (&wanted.time, self.staged.as_ref().map_or(0, |staged| staged.1));
        wanted.clone().within(time.start..time.start + ((time.end - time.start) >> (2 * left)))
    }

    /// Tells whether the next stage is due.
    pub fn advance(&mut self, wanted: &Scope, is_answered: bool) -> bool {
        let is_slow = self.inquiry.elapsed() > PATIENCE.0 && self.inquiry.progress() < PATIENCE.1;
        match &mut self.staged {
            None if !is_answered && is_slow => self.staged = Some((wanted.clone(), STAGES)),
            Some((_, left @ 1..)) if is_answered => *left -= 1,
            _ => return false,
        }
        true
    }

    /// The share of the wanted range that the latest answer is of, while that is a stage's.
    pub fn share(&self) -> Option<f64> {
        let (wanted, shown) = (&self.staged.as_ref()?.0.time, &self.inquiry.question()?.0.time);
        let share = (shown.end - shown.start) as f64 / (wanted.end - wanted.start) as f64;
        (shown.start == wanted.start && shown.end < wanted.end).then_some(share)
    }
}

#[test]
fn slow_work_is_answered_for_ever_more_of_its_range() {
    let trace = tracescape_formats::Generator::new(99).trace(&Default::default()).unwrap();
    let (wanted, mut growing) = (Scope::whole(trace.into()).within(0..6_400), Growing::default());
    let mut shown = Vec::new();
    while shown.last() != Some(&(6_400, None)) {
        let (scope, is_slow) = (growing.stage(&wanted), growing.staged.is_none());
        let subject = tracescape_analysis::analysis::Subject::new(scope);
        let is_answered =
            crate::insights::inquire(&mut growing.inquiry, subject, (), move |subject, progress| {
                while is_slow && progress.advance(0).is_ok() {
                    std::thread::sleep(Duration::from_millis(5));
                }
                Ok(subject.scope.time.end)
            });
        growing.advance(&wanted, is_answered);
        shown.extend(growing.inquiry.answer().filter(|_| is_answered).map(|&end| (end, growing.share())));
    }
    assert_eq!(shown, [(100, Some(1.0 / 64.0)), (400, Some(1.0 / 16.0)), (1_600, Some(0.25)), (6_400, None)]);
}
