//! `tracescape` with what the window tests need to see into it and to shake it. The environment turns each on:
//!
//! | variable | does |
//! | --- | --- |
//! | `PROBE_STATUS` | keeps the window's state in that file, as JSON |
//! | `PROBE_MONKEY` | acts at random from that seed, on the files of the folder `files`, and then quits |
//! | `PROBE_SABOTAGE` | lets F8, F9 and F10 destroy the graphics device |

mod monkey;
mod sabotage;
mod status_file;
mod whims;

use std::env;

fn main() -> std::process::ExitCode {
    tracescape::run(env::args_os(), |app| {
        if let Some(path) = env::var_os("PROBE_STATUS") {
            app.add_plugins(status_file::StatusFile(path.into()));
        }
        if let Ok(seed) = env::var("PROBE_MONKEY") {
            let monkey = monkey::Monkey::new(seed.parse().expect("the seed is a number"), "files".into());
            app.insert_resource(monkey).add_plugins(monkey::plugin);
        }
        if env::var_os("PROBE_SABOTAGE").is_some() {
            app.add_plugins(sabotage::plugin);
        }
    })
}
