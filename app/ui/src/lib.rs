//! The window's panels, menus and dialogs, in plain egui. They read a [`context::State`] and answer
//! with [`actions::Action`]s.
//!
//! This crate is a part of the `tracescape` program, and offers no interface to any other.

pub mod actions;
pub mod commands;
pub mod context;
pub mod diagnosis;
pub mod dock_layout;
mod editor;
pub mod explanation;
mod growing;
pub mod insights;
mod layouts;
pub mod link;
pub mod logical_time;
pub mod notices;
pub mod panel;
pub mod panels;
pub mod queries;
pub mod shell;
mod snapshot;
pub mod style;
#[cfg(test)]
mod tests;
pub mod view_files;
mod widgets;
pub mod workspace;
