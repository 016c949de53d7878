mod commands;
mod explaining;
mod scale;
mod statistics;
mod views;
mod window;
mod workbench;
