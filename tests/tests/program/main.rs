mod commands;
mod scale;
mod window;
