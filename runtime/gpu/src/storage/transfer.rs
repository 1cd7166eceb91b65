//! Reads words back from the device, through a window of bounded size.

use std::ops::Range;

use myriad_kernel::Result;
use myriad_world::executor::Traffic;

use crate::device::Device;

/// 32 MiB. A longer read takes a wait for each window.
const MOST_WINDOW_WORDS: u64 = 1 << 23;

/// Some words of a buffer.
#[derive(Clone)]
pub struct Piece<'b> {
    pub buffer: &'b wgpu::Buffer,
    pub words: Range<u64>,
}

impl Piece<'_> {
    fn len(&self) -> u64 {
        self.words.end - self.words.start
    }
}

#[derive(Default)]
pub struct Reader {
    window: Option<wgpu::Buffer>,
}

impl Reader {
    /// The words of all the pieces, end to end, as they are once the work submitted so far is done.
    pub fn read(
        &mut self,
        device: &Device,
        traffic: &mut Traffic,
        pieces: Vec<Piece>,
    ) -> Result<Vec<u32>> {
        let total: u64 = pieces.iter().map(Piece::len).sum();
        let window_words = total.next_power_of_two().min(MOST_WINDOW_WORDS);
        let window = match self.window.take() {
            Some(window) if window.size() >= 4 * window_words => window,
            _ => {
                let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
                device.buffer(4 * window_words, usage)?
            }
        };
        let mut words = Vec::with_capacity(total as usize);
        let mut pieces = pieces.into_iter().peekable();
        while (words.len() as u64) < total {
            let mut filled = 0;
            let filling = device.submit(|encoder| {
                while let Some(piece) = pieces.peek_mut().filter(|_| filled < window_words) {
                    let length = piece.len().min(window_words - filled);
                    let from = 4 * piece.words.start;
                    encoder.copy_buffer_to_buffer(
                        piece.buffer,
                        from,
                        &window,
                        4 * filled,
                        4 * length,
                    );
                    filled += length;
                    piece.words.start += length;
                    pieces.next_if(|piece| piece.words.is_empty());
                }
            })?;
            device.read(&filling, &window, 4 * filled, |read| words.extend_from_slice(read))?;
            traffic.waits += 1;
        }
        self.window = Some(window);
        Ok(words)
    }
}
