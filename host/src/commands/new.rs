//! `myriad new`.

use std::path::PathBuf;

use clap::Args;
use myriad::formats::{NewFile, unwritable};
use myriad::{Code, Error, ModelFiles, Result};

use crate::terminal;

const FILES: [(&str, &str); 2] = [
    ("model.toml", include_str!("../../starter/model.toml")),
    ("model.wgsl", include_str!("../../starter/model.wgsl")),
];

#[derive(Args)]
pub struct New {
    /// The folder to put it in, whose name the model takes
    folder: PathBuf,
}

impl New {
    pub fn execute(self) -> Result<()> {
        let folder = &self.folder;
        if let Some((name, _)) = FILES.iter().find(|(name, _)| folder.join(name).exists()) {
            return Err(Error::new(
                Code::Io,
                format!("`{}` already exists", folder.join(name).display()),
            )
            .help("choose another folder"));
        }
        std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        for (name, text) in FILES {
            NewFile::write(&folder.join(name), text.as_bytes(), false)?;
        }
        let is_bundled = ModelFiles::bundled().any(|model| folder.as_os_str() == &*model.name);
        let path = format!("{}{}", if is_bundled { "./" } else { "" }, folder.display());
        let typed = shlex::try_quote(&path).expect("a path has no zero byte");
        terminal::print([
            format!("wrote model.toml and model.wgsl in `{}`; to run them:", folder.display()),
            format!("  myriad run {typed} --plot metrics.png"),
        ])
    }
}
