//! Profiles, flame graphs and call graphs as plain data, for the panels and the commands.

pub mod blocks;
pub mod chart;
pub mod sheets;
#[cfg(test)]
mod tests;
