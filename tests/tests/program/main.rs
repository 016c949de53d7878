mod commands;
mod explaining;
mod scale;
mod window;
