mod commands;
mod window;
