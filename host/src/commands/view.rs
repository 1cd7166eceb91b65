//! `myriad view`.

use clap::Args;
use myriad::Result;

use crate::showing::ShowArguments;

#[derive(Args)]
pub struct View {
    #[command(flatten)]
    show: ShowArguments,
}

impl View {
    #[cfg(feature = "viewer")]
    pub fn execute(self) -> Result<()> {
        let desktop = crate::viewer::Desktop::connect()?;
        let (stage, runtime, opened) = self.show.open()?;
        desktop.show(&stage, &runtime, opened)
    }

    #[cfg(not(feature = "viewer"))]
    pub fn execute(self) -> Result<()> {
        Err(myriad::Error::new(myriad::Code::NoDisplay, "this build of Myriad has no viewer")
            .help("install it with its default features, or draw with `myriad render`"))
    }
}
