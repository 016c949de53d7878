//! The user's corrections of roles, such as `wait: name=spin_lock`.

use std::str::FromStr;

use borsh::{BorshDeserialize, BorshSerialize};
use tracescape_core::{Role, Trace};

use super::{Matcher, Query};

#[derive(Clone, Debug, BorshSerialize, BorshDeserialize)]
pub struct RoleRule {
    role: Role,
    query: Query,
    /// As it was given.
    pub text: String,
}

impl RoleRule {
    /// The text of the rule for exactly that name and category.
    pub fn text_for(name: &str, category: &str, role: Role) -> String {
        format!("{role}: {} {}", Query::exactly("name", name), Query::exactly("cat", category))
    }

    /// Each sees the roles that those before it gave, so the last wins.
    pub fn apply(rules: &[Self], trace: &mut Trace) {
        for Self { role, query, .. } in rules {
            let matcher = Matcher::new(trace, query);
            let labels = trace.labels().filter(|&label| matcher.accepts_label(label));
            trace.set_roles(labels.map(|label| (label, *role)));
        }
    }
}

impl FromStr for RoleRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (role, query) = (text.split_once(':').filter(|(_, query)| !query.trim().is_empty()))
            .ok_or("expected a role, a colon and a query, such as wait:name=spin_lock")?;
        let (role, query) = (role.parse()?, Query::parse(query).map_err(|error| error.message)?);
        if role == Role::Sample {
            return Err("only a sampling profiler's frames are samples".to_owned());
        }
        if !query.terms.iter().all(|term| term.field.is_of_label()) {
            return Err("a rule tells slices by their name, category or role alone".to_owned());
        }
        Ok(Self { role, query, text: text.to_owned() })
    }
}
