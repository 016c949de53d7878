//! The parts that several panels are made of.

pub mod calls;
pub mod cards;
pub mod columns;
pub mod describe;
pub mod flame_canvas;
pub mod gpu_time;
pub mod grid;
pub mod histogram;
pub mod ranks;
pub mod rows;
pub mod table;
pub mod views;
pub mod zoom;
