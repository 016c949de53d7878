//! The manual pages and the shells' completions, both made from the command line's own definition.

use std::io::{self, Write};

use clap::{Args, Command};
use clap_complete::Shell;

use crate::options::bad_usage;

#[derive(Args)]
#[command(next_help_heading = "Setting up")]
pub struct Reference {
    /// Print a shell's completion script
    #[arg(long, value_name = "SHELL", exclusive = true)]
    completions: Option<Shell>,
    /// Print the man page, or that of one command
    #[arg(long, value_name = "COMMAND", exclusive = true)]
    manual: Option<Option<String>>,
}

impl Reference {
    pub fn is_wanted(&self) -> bool {
        self.completions.is_some() || self.manual.is_some()
    }

    pub fn print(self, program: Command) -> anyhow::Result<()> {
        let (mut program, mut text) = (program.disable_help_subcommand(true), Vec::new());
        program.build();
        let name = program.get_name().to_owned();
        let source = program.render_version().trim().to_owned();
        match (self.completions, self.manual.flatten()) {
            (Some(shell), _) => clap_complete::generate(shell, &mut program, name, &mut text),
            (None, command) => {
                let page = command.map_or(Some(&program), |name| program.find_subcommand(name));
                let page = page.unwrap_or_else(|| bad_usage("--manual: there is no such command"));
                clap_mangen::Man::new(page.clone()).source(source).render(&mut text)?;
            }
        }
        Ok(io::stdout().write_all(&text)?)
    }
}
