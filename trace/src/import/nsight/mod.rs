use crate::builder::Builder;
use crate::import::{Input, Source};
use crate::model::Nanos;

pub const NAME: &str = "nsight";

pub fn recognises(_: &[u8]) -> bool {
    false
}

pub fn import(_: &mut Input, _: &Source, _: &mut Builder) -> Result<Nanos, String> {
    Err(String::new())
}
