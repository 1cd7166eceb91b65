//! `myriad render`.

use std::fs;
use std::io::{BufWriter, Write};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};

use clap::Args;
use myriad::formats::{NewFile, unwritable};
use myriad::glam::UVec2;
use myriad::{Code, Error, Result};

use crate::picture::{Bounds, Camera, Painter, Photographer};
use crate::showing::ShowArguments;
use crate::steering::{Opened, Steered};
use crate::{output, terminal};

const LONGER_SIDE: f32 = 800.0;

#[derive(Args)]
pub struct Render {
    #[command(flatten)]
    show: ShowArguments,
    /// How many ticks to run [default: 100, or all of a journal]
    #[arg(long, value_name = "N")]
    ticks: Option<u32>,
    /// A folder for a PNG of each tick, or FILE.png for one animation
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Draw only every Nth tick, and the last
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroU32,
    /// In pixels [default: the world's shape, with a longer side of 800]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = parse_size)]
    size: Option<UVec2>,
    /// The frames in a second of an animation
    #[arg(long, value_name = "N", default_value = "30")]
    fps: NonZeroU16,
    /// Replace files that exist
    #[arg(long)]
    overwrite: bool,
}

fn parse_size(text: &str) -> std::result::Result<UVec2, &'static str> {
    let side = |own: &str| own.trim().parse().ok();
    let sides =
        text.split_once(['x', 'X', '×']).and_then(|(x, y)| Some(UVec2::new(side(x)?, side(y)?)));
    sides.ok_or("write it as 1280x720")
}

fn size_for(bounds: &Bounds) -> UVec2 {
    let shape = if bounds.is_3d || bounds.is_plot {
        myriad::glam::vec2(4.0, 3.0)
    } else {
        bounds.sides().truncate()
    };
    // Video encoders want even sides.
    (shape / shape.max_element() * LONGER_SIDE / 2.0).round().as_uvec2().max(UVec2::splat(8)) * 2
}

/// Takes a run to each tick that is wanted, and draws it.
struct Shoot {
    run: Steered,
    photographer: Photographer,
    painter: Painter,
    size: Option<UVec2>,
    bar: indicatif::ProgressBar,
}

impl Shoot {
    fn picture_at(&mut self, tick: u32) -> Result<(UVec2, Vec<u8>)> {
        let first = self.run.first_tick();
        self.run.run_to(tick, |now| self.bar.set_position((now - first).into()))?;
        let simulation = self.run.simulation();
        simulation
            .take_notices()
            .iter()
            .for_each(|text| self.bar.suspend(|| terminal::notice(text)));
        let scene = simulation.model().scene()?;
        let frame = self.photographer.take(simulation, &scene.layers)?;
        if frame.layers.is_empty() {
            return Err(Error::new(
                Code::Usage,
                "this model shows no kind or grid, so there is nothing to draw",
            )
            .help("`myriad run --plot FILE.png` draws its metrics"));
        }
        let size = *self.size.get_or_insert_with(|| size_for(&frame.bounds));
        let lens = Camera::of(&scene).lens(&frame.bounds, size.as_vec2());
        Ok((size, self.painter.photograph(&frame, &lens)?))
    }
}

fn png_encoder<W: Write>(output: W, size: UVec2) -> png::Encoder<'static, W> {
    let mut encoder = png::Encoder::new(output, size.x, size.y);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    encoder
}

impl Render {
    pub fn execute(self) -> Result<()> {
        self.size.map_or(Ok(()), Painter::check_size)?;
        let is_animation = self.is_animation()?;
        let (stage, _, Opened { mut run, last_tick, .. }) = self.show.open()?;
        let first = run.tick();
        let last = match (self.ticks, last_tick) {
            (None, Some(last)) => last.max(first),
            (ticks, _) => run.simulation().tick_after(ticks.unwrap_or(100))?,
        };
        let simulation = run.simulation();
        simulation.model().check_series(simulation.starts().parameters(0), last)?;
        let ticks = (first..last).step_by(self.every.get() as usize).chain([last]);
        let count = u64::from((last - first).div_ceil(self.every.get())) + 1;
        let mut shoot = Shoot {
            run,
            photographer: Photographer::new(&stage, false),
            painter: Painter::new(&stage)?,
            size: self.size,
            bar: terminal::progress(last - first),
        };
        if is_animation {
            self.write_animation(&mut shoot, ticks, count)?;
        } else {
            self.write_frames(&mut shoot, ticks, last)?;
        }
        shoot.bar.finish_and_clear();
        let digest = shoot.run.simulation().digests()?[0];
        let frames = terminal::counted(count, "frame", "frames");
        terminal::print([format!(
            "{frames} in `{}`, to tick {last}; digest {digest}",
            self.out.display()
        )])
    }

    fn is_animation(&self) -> Result<bool> {
        let extension =
            self.out.extension().filter(|_| !self.out.is_dir()).map(|own| own.to_ascii_lowercase());
        match extension.as_ref().and_then(|own| own.to_str()) {
            Some("png" | "apng") => Ok(true),
            Some(
                other @ ("gif" | "mp4" | "webm" | "webp" | "mov" | "avi" | "mkv" | "jpg" | "jpeg"
                | "svg"),
            ) => Err(Error::new(Code::Usage, format!("`render` writes no `.{other}` file")).help(
                "name FILE.png for an animation, or a folder for frames that ffmpeg can join",
            )),
            _ => Ok(false),
        }
    }

    fn write_frames(
        &self,
        shoot: &mut Shoot,
        ticks: impl Iterator<Item = u32> + Clone,
        last: u32,
    ) -> Result<()> {
        let digits = last.to_string().len().max(6);
        let path_of = |tick: u32| self.out.join(format!("{tick:0digits$}.png"));
        for entry in fs::read_dir(&self.out).into_iter().flatten().flatten() {
            let tick = entry.path().file_stem().and_then(|stem| stem.to_str()?.parse::<u32>().ok());
            if tick.is_some_and(|tick| tick <= last && path_of(tick) == entry.path()) {
                output::check_free(&entry.path(), self.overwrite)?;
            }
        }
        for tick in ticks {
            let ((size, pixels), path, mut bytes) =
                (shoot.picture_at(tick)?, path_of(tick), Vec::new());
            fs::create_dir_all(&self.out).map_err(|error| unwritable(&self.out, &error))?;
            let written = png_encoder(&mut bytes, size)
                .write_header()
                .and_then(|mut png| png.write_image_data(&pixels));
            written.map_err(|error| unwritable(&path, &error))?;
            // A frame can be drawn again, so it is not worth a wait for the disk.
            fs::write(&path, bytes).map_err(|error| unwritable(&path, &error))?;
        }
        Ok(())
    }

    fn write_animation(
        &self,
        shoot: &mut Shoot,
        mut ticks: impl Iterator<Item = u32>,
        count: u64,
    ) -> Result<()> {
        let path: &Path = &self.out;
        let failed = |error: png::EncodingError| unwritable(path, &error);
        output::check_free(path, self.overwrite)?;
        let file = NewFile::create(path)?;
        let (size, first) = shoot.picture_at(ticks.next().unwrap_or_default())?;
        let mut encoder = png_encoder(BufWriter::new(file.file()?), size);
        encoder.set_animated(count.try_into().unwrap_or(u32::MAX), 0).map_err(failed)?;
        encoder.set_frame_delay(1, self.fps.get()).map_err(failed)?;
        let mut png = encoder.write_header().map_err(failed)?;
        png.write_image_data(&first).map_err(failed)?;
        ticks.try_for_each(|tick| {
            png.write_image_data(&shoot.picture_at(tick)?.1).map_err(failed)
        })?;
        png.finish().map_err(failed)?;
        file.keep(self.overwrite)
    }
}
