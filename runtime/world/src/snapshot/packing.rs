//! Compresses words. Neighbours in a column tend to be close, so each block keeps its least word
//! and only the bits in which the others differ from it.

use bitpacking::{BitPacker, BitPacker8x};

const BLOCK_WORDS: usize = BitPacker8x::BLOCK_LEN;
/// A block begins with its least word, its form with its shift, and its width.
const BLOCK_HEAD: usize = 6;
const SHIFT_BITS: u32 = 5;

const PLAIN: u8 = 0;
/// Each word's top bit is moved to the bottom, which brings floats of both signs together.
const SIGN_LAST: u8 = 1;
/// Each word's position is taken from it, which leaves nothing of consecutive ids.
const RAMP: u8 = 2;

/// The fewest bytes that so many words can take.
pub fn least_bytes(words: u64) -> u64 {
    words.div_ceil(BLOCK_WORDS as u64) * BLOCK_HEAD as u64
}

/// The most bytes that so many words can take.
pub fn most_bytes(words: usize) -> usize {
    words.div_ceil(BLOCK_WORDS) * (BLOCK_HEAD + 4 * BLOCK_WORDS)
}

/// Appends the words of `pieces`, end to end.
pub fn pack(pieces: &[&[u32]], bytes: &mut Vec<u8>) {
    let (packer, mut block, mut filled) = (BitPacker8x::new(), [0; BLOCK_WORDS], 0);
    for mut piece in pieces.iter().copied() {
        while !piece.is_empty() {
            let taken;
            (taken, piece) = piece.split_at(piece.len().min(BLOCK_WORDS - filled));
            block[filled..][..taken.len()].copy_from_slice(taken);
            filled = (filled + taken.len()) % BLOCK_WORDS;
            if filled == 0 {
                pack_block(packer, &mut block, bytes);
            }
        }
    }
    if filled > 0 {
        let first = block[0];
        block[filled..].fill(first);
        pack_block(packer, &mut block, bytes);
    }
}

/// How the words of a block lie close together.
#[derive(Clone, Copy)]
struct Fit {
    least: u32,
    shift: u32,
    width: u8,
}

impl Fit {
    /// Words compare as signed numbers, after an exclusive or with `flip`.
    fn of(block: &[u32; BLOCK_WORDS], flip: u32) -> Self {
        let least = block.iter().fold(i32::MAX, |least, word| least.min((word ^ flip) as i32));
        let least = least as u32 ^ flip;
        let used = block.iter().fold(0, |used, word| used | word.wrapping_sub(least));
        let shift = used.trailing_zeros() % u32::BITS;
        Self { least, shift, width: (u32::BITS - (used >> shift).leading_zeros()) as u8 }
    }
}

fn pack_block(packer: BitPacker8x, block: &mut [u32; BLOCK_WORDS], bytes: &mut Vec<u8>) {
    // As signed numbers, small integers of both signs are close, and so are positive floats.
    let (mut form, mut fit) = (PLAIN, Fit::of(block, 0));
    let other = if block[BLOCK_WORDS - 1].wrapping_sub(block[0]) == BLOCK_WORDS as u32 - 1 {
        Some((RAMP, std::array::from_fn(|at| block[at].wrapping_sub(at as u32))))
    } else {
        (fit.shift + u32::from(fit.width) == u32::BITS)
            .then(|| (SIGN_LAST, block.map(|word| word.rotate_left(1))))
    };
    if let Some((other_form, words)) = &other
        && let other_fit = Fit::of(words, 1 << 31)
        && other_fit.width < fit.width
    {
        (form, fit, *block) = (*other_form, other_fit, *words);
    }
    let Fit { least, shift, width } = fit;
    block.iter_mut().for_each(|word| *word = word.wrapping_sub(least) >> shift);
    bytes.extend(least.to_le_bytes());
    bytes.extend([form << SHIFT_BITS | shift as u8, width]);
    let start = bytes.len();
    bytes.resize(start + BitPacker8x::compressed_block_size(width), 0);
    packer.compress(block, &mut bytes[start..], width);
}

/// Fills `pieces`. `None` unless `bytes` are just the blocks for that many words.
pub fn unpack(mut bytes: &[u8], pieces: &mut [&mut [u32]]) -> Option<()> {
    let (packer, mut block, mut given) = (BitPacker8x::new(), [0; BLOCK_WORDS], 0);
    for mut piece in pieces.iter_mut().map(|piece| &mut **piece) {
        while !piece.is_empty() {
            if given == 0 {
                unpack_block(packer, &mut bytes, &mut block)?;
            }
            let taken;
            (taken, piece) = piece.split_at_mut(piece.len().min(BLOCK_WORDS - given));
            taken.copy_from_slice(&block[given..][..taken.len()]);
            given = (given + taken.len()) % BLOCK_WORDS;
        }
    }
    bytes.is_empty().then_some(())
}

fn unpack_block(packer: BitPacker8x, bytes: &mut &[u8], block: &mut [u32]) -> Option<()> {
    let (&[a, b, c, d, how, width @ ..=32], rest) = bytes.split_first_chunk()? else {
        return None;
    };
    let (packed, rest) = rest.split_at_checked(BitPacker8x::compressed_block_size(width))?;
    packer.decompress(packed, block, width);
    let least = u32::from_le_bytes([a, b, c, d]);
    let shift = how % (1 << SHIFT_BITS);
    let words = block
        .iter_mut()
        .zip(0..)
        .map(|(word, at)| ((*word << shift).wrapping_add(least), word, at));
    match how >> SHIFT_BITS {
        PLAIN => words.for_each(|(value, word, _)| *word = value),
        SIGN_LAST => words.for_each(|(value, word, _)| *word = value.rotate_right(1)),
        RAMP => words.for_each(|(value, word, at)| *word = value.wrapping_add(at)),
        _ => return None,
    }
    *bytes = rest;
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(words: &[u32]) -> Vec<u8> {
        let mut bytes = Vec::new();
        pack(&[words], &mut bytes);
        bytes
    }

    #[test]
    fn any_words_come_back_however_they_are_cut() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let (base, mask) = (dice.u32(..), u32::MAX >> dice.u32(..32) << dice.u32(..32));
            let length = dice.usize(..1000);
            let words = Vec::from_iter((0..length).map(|_| base.wrapping_add(dice.u32(..) & mask)));
            let mut bytes = Vec::new();
            pack(&Vec::from_iter(words.chunks(dice.usize(1..400))), &mut bytes);
            assert_eq!(bytes, packed(&words));
            assert!(bytes.len() as u64 >= least_bytes(length as u64));
            let mut back = vec![0; length];
            unpack(&bytes, &mut Vec::from_iter(back.chunks_mut(dice.usize(1..400)))).unwrap();
            assert_eq!(back, words);
        }
    }

    #[test]
    fn consecutive_ids_and_floats_of_both_signs_take_few_bits() {
        let mut dice = fastrand::Rng::with_seed(1);
        let floats = (0..256).map(|_| (1.0 + 2.9 * dice.f32()).to_bits() | dice.u32(..2) << 31);
        for (words, bits) in [(Vec::from_iter(7000..7256), 0), (floats.collect(), 25)] {
            let (bytes, mut back) = (packed(&words), [0; BLOCK_WORDS]);
            unpack(&bytes, &mut [&mut back]).unwrap();
            assert_eq!((bytes.len(), &back[..]), (BLOCK_HEAD + 32 * bits, &words[..]));
        }
    }

    /// The layout that `docs/formats.md` gives, whatever the library does in a later release.
    #[test]
    fn a_block_deals_its_words_to_eight_lanes() {
        let mut words = [0x100; BLOCK_WORDS];
        (words[1], words[8 + 1], words[8 * 10 + 2]) = (0x104, 0x108, 0x11c);
        let mut lanes = [0u32; 8 * 3];
        (lanes[1], lanes[2], lanes[8 + 2]) = (1 | 2 << 3, 3 << 30, 1);
        assert_eq!(packed(&words), [&[0, 1, 0, 0, 2, 3], bytemuck::cast_slice(&lanes)].concat());
    }
}
