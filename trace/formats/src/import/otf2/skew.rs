//! EZTrace starts each rank's clock when that rank starts, and records no offsets. But no message
//! arrives before it is sent, and that tells how far the clocks are apart.

use std::collections::BTreeMap;

use tracescape_core::Nanos;

/// Bounds the search, which never ends where no shifts would do.
const MAX_STEPS: usize = 1 << 27;
const LONGEST_SHIFT: Nanos = 3_600_000_000_000;

/// For each sender and receiver, the most that a message arrives before it is sent.
#[derive(Clone, Default)]
pub struct Leads(BTreeMap<(usize, usize), Nanos>);

impl Leads {
    pub fn add(&mut self, sender: usize, receiver: usize, lead: Nanos) {
        self.0.entry((sender, receiver)).and_modify(|most| *most = lead.max(*most)).or_insert(lead);
    }

    /// The least that each rank must move later for no message to lead, if that can be done.
    pub fn shifts(&self, ranks: usize) -> Option<Vec<Nanos>> {
        let mut shifts = vec![0; ranks];
        for _ in 0..=ranks.min(MAX_STEPS / self.0.len().max(1)) {
            let mut is_settled = true;
            for (&(sender, receiver), lead) in &self.0 {
                let least = shifts[sender] + lead;
                if least > shifts[receiver] {
                    shifts[receiver] = Some(least).filter(|&shift| shift <= LONGEST_SHIFT)?;
                    is_settled = false;
                }
            }
            if is_settled {
                return Some(shifts);
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_move_as_little_as_they_must_and_not_at_all_if_nothing_helps() {
        let mut leads = Leads::default();
        for (sender, receiver, lead) in [(2, 1, 50), (2, 1, 40), (1, 0, -10), (0, 2, -45), (2, 3, -5)] {
            leads.add(sender, receiver, lead);
        }
        assert_eq!(leads.shifts(4), Some(vec![40, 50, 0, 0]));
        leads.add(0, 2, -39);
        assert_eq!(leads.shifts(4), None);
    }
}
