//! Calls `rustc`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use myriad_kernel::{Code, Error, Result};

use crate::Lanes;

/// The first `rustc` with stable AVX-512 intrinsics is 1.89.
const OLDEST_MINOR_VERSION: u32 = 89;

const FLAGS: &[&str] = &[
    "--crate-type=cdylib",
    "--crate-name=kernels",
    "--edition=2024",
    "--cap-lints=allow",
    "-Copt-level=2",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
    "-Cembed-bitcode=no",
    "-Cstrip=debuginfo",
];

/// A `rustc` that answers.
#[derive(Debug)]
pub struct Compiler {
    program: OsString,
    /// All that `rustc -vV` says: its release, commit and host.
    version: String,
    lanes: Lanes,
}

impl Compiler {
    /// The compiler that `RUSTC` names, or else the one on the path.
    pub fn find(lanes: Lanes) -> Result<Self> {
        let unusable = |why: String| {
            Error::new(Code::Compiler, format!("the `cpu` device needs `rustc`, {why}")).help(
                "install Rust from https://rustup.rs, name a compiler in RUSTC, \
                 or use `--device reference`",
            )
        };
        let mut program = std::env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        if Path::new(&program).components().count() > 1 {
            program = std::path::absolute(&program).map_or(program, PathBuf::into_os_string);
        }
        let answer = command(&program).arg("-vV").output().map_err(|error| match error.kind() {
            ErrorKind::NotFound => unusable("which was not found".into()),
            _ => unusable(format!("which would not start: {error}")),
        })?;
        let version = String::from_utf8_lossy(&answer.stdout).into_owned();
        match minor_version(&version) {
            Some(_) if let Some(other) = other_architecture(&version) => Err(unusable(format!(
                "one for {}, and found one for {other}",
                std::env::consts::ARCH
            ))),
            Some(OLDEST_MINOR_VERSION..) => Ok(Self { program, version, lanes }),
            Some(minor) => {
                Err(unusable(format!("1.{OLDEST_MINOR_VERSION} or later, and found 1.{minor}")))
            }
            None => {
                let complaint = String::from_utf8_lossy(&answer.stderr);
                Err(unusable(format!("which gave no version: {}", complaint.trim())))
            }
        }
    }

    pub fn lanes(&self) -> Lanes {
        self.lanes
    }

    /// A digest of everything that decides what `source` compiles to.
    pub fn key(&self, source: &str) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        for part in FLAGS.iter().chain(self.lanes.flags()).chain(&[&self.version, source]) {
            hasher.update(part.as_bytes()).update(&[0]);
        }
        hasher.finalize()
    }

    /// Compiles `source` in `folder`, and gives the library's path.
    pub fn compile(&self, source: &str, folder: &Path) -> Result<PathBuf> {
        let failed = |why: String| {
            Error::new(Code::Compiler, format!("`rustc` could not build the kernels: {why}"))
                .help("check that `rustc` can link a program here, or use `--device reference`")
        };
        let folder = std::path::absolute(folder).map_err(|error| failed(error.to_string()))?;
        let input = folder.join("kernels.rs");
        let library = input.with_extension(std::env::consts::DLL_EXTENSION);
        std::fs::write(&input, source).map_err(|error| failed(error.to_string()))?;
        let output = command(&self.program)
            .args(FLAGS)
            .args(self.lanes.flags())
            .arg(&input)
            .arg("-o")
            .arg(&library)
            .env("TMPDIR", &folder)
            .output()
            .map_err(|error| failed(error.to_string()))?;
        if output.status.success() {
            return Ok(library);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        let complaint: Vec<&str> = complaint.lines().take(20).collect();
        Err(failed(format!("{}\n{}", output.status, complaint.join("\n"))))
    }
}

fn command(program: &OsString) -> Command {
    let mut command = Command::new(program);
    // rustup obeys a toolchain file in the working folder, which may have come with a model.
    command.current_dir(std::path::MAIN_SEPARATOR_STR).stdin(Stdio::null());
    command
}

fn minor_version(version: &str) -> Option<u32> {
    version.strip_prefix("rustc 1.")?.split('.').next()?.parse().ok()
}

/// macOS and Windows run programs for both of these, but a library loads only into its own sort.
fn other_architecture(version: &str) -> Option<&'static str> {
    let mut others = ["x86_64", "aarch64"].into_iter().filter(|own| *own != std::env::consts::ARCH);
    others.find(|other| version.contains(&format!("\nhost: {other}-")))
}
