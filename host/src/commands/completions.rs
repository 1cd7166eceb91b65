//! `myriad completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use myriad::Result;

use crate::terminal;

#[derive(Args)]
pub struct Completions {
    shell: Shell,
}

impl Completions {
    pub fn execute(self) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Command::command(), "myriad", &mut script);
        terminal::print(String::from_utf8_lossy(&script).lines().map(String::from))
    }
}
