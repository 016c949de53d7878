//! Where the parts of flame graphs, call graphs and views lie: plain functions on plain data.

pub mod blocks;
pub mod bundle;
pub mod chart;
pub mod scale;
#[cfg(test)]
mod tests;
