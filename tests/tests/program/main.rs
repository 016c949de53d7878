mod commands;
mod explaining;
mod scale;
mod views;
mod window;
mod workbench;
