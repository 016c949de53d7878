mod commands;
mod explaining;
mod overview;
mod scale;
mod statistics;
mod views;
mod window;
mod workbench;
