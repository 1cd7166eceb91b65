//! A snapshot that is damaged, or well formed and impossible, gets a coded error before any
//! executor sees it.

use std::io::{self, Write};

use myriad::snapshot::SavedWorld;
use myriad::{Code, Error, Snapshot};
use myriad_tests::{cpu, model, reference, run_on};

use crate::saving::{bytes_of, pond, ponds};

/// The magic, and the format's number.
const SIGNATURE: usize = 16;

fn sample() -> Snapshot<'static> {
    let model = pond();
    let mut snapshot = run_on(cpu(), &model, &ponds(&model), 4).snapshot().unwrap();
    snapshot.sections.insert("notes".into(), b"burn-in".into());
    snapshot
}

fn refusal(bytes: &[u8]) -> Error {
    Snapshot::from_bytes(bytes, u64::MAX).unwrap_err()
}

#[test]
fn a_file_that_is_cut_short_or_has_a_bit_flipped_anywhere_is_refused() {
    let (mut bytes, mut dice) = (bytes_of(&sample()), fastrand::Rng::with_seed(1));
    for at in 0..bytes.len() {
        assert_eq!(refusal(&bytes[..at]).code(), Code::Snapshot, "cut at {at}");
        let bit = 1 << dice.u8(..8);
        bytes[at] ^= bit;
        let is_newer = (12..SIGNATURE).contains(&at) && bytes[12..SIGNATURE] != [0; 4];
        let code = if is_newer { Code::SnapshotFormat } else { Code::Snapshot };
        assert_eq!(refusal(&bytes).code(), code, "flipped at {at}");
        bytes[at] ^= bit;
    }
    bytes.push(0);
    assert!(refusal(&bytes).message().ends_with("it has 1 bytes after its end"));
}

#[test]
fn a_file_that_was_handled_as_text_says_so() {
    let bytes = bytes_of(&sample());
    let lines = Vec::from_iter(bytes.split(|byte| *byte == b'\n'));
    let for_unix =
        Vec::from_iter(lines.iter().map(|line| line.strip_suffix(b"\r").unwrap_or(line)));
    let seven_bits = bytes.iter().map(|byte| byte & 0x7f).collect();
    for changed in [lines.join(&b"\r\n"[..]), for_unix.join(&b'\n'), seven_bits] {
        assert!(refusal(&changed).message().ends_with("changed as if it were text"));
    }
}

#[test]
fn a_newer_format_says_so() {
    let error = refusal(&[&bytes_of(&sample())[..12], &[3, 0, 0, 0], b"anything"].concat());
    assert!(
        error.message().ends_with("it is in format 3, and this release reads up to 2"),
        "{error}"
    );
}

/// The file with its frames edited, and checksums that are right for them.
fn reframed(bytes: &[u8], edit: impl FnOnce(&mut Vec<Vec<u8>>)) -> Vec<u8> {
    let (mut frames, mut rest) = (Vec::new(), &bytes[SIGNATURE..]);
    while let Some((length, after)) = rest.split_first_chunk() {
        let (frame, after) = after.split_at(u32::from_le_bytes(*length) as usize);
        frames.push(frame.to_vec());
        rest = &after[4..];
    }
    edit(&mut frames);
    let (mut file, mut covered) = (bytes[..SIGNATURE].to_vec(), Vec::new());
    for frame in frames {
        let framed = [&(frame.len() as u32).to_le_bytes()[..], &frame].concat();
        covered.extend(&framed);
        file.extend(framed.into_iter().chain(crc32fast::hash(&covered).to_le_bytes()));
    }
    file
}

#[test]
fn a_small_file_that_claims_a_vast_state_is_refused_before_it_is_allocated() {
    let bytes = bytes_of(&sample());
    assert_eq!(reframed(&bytes, |_| ()), bytes);
    // One block of no width makes every count this. Three worlds' rows then pass 2^32 in all.
    for (count, says) in [(1 << 30, "more words, and has"), (u32::MAX, "4294967295 rows")] {
        let claiming =
            reframed(&bytes, |frames| frames[2] = [&count.to_le_bytes()[..], &[0, 0]].concat());
        assert!(refusal(&claiming).message().contains(says), "{}", refusal(&claiming));
    }
    let crowded = reframed(&bytes, |frames| {
        frames[0] =
            String::from_utf8_lossy(&frames[0]).replace("worlds = 3", "worlds = 16777216").into();
    });
    assert!(refusal(&crowded).message().contains("more words, and has"), "{}", refusal(&crowded));
    assert_eq!(Snapshot::from_bytes(&bytes, 8000).unwrap_err().code(), Code::MemoryLimit);
}

fn column<'s>(snapshot: &'s mut Snapshot, path: &str, word: usize) -> &'s mut Vec<u32> {
    let mut tables = snapshot.tables.iter().enumerate();
    let (table, field) =
        tables.find_map(|(at, table)| Some((at, table.field(path)?.word))).unwrap();
    snapshot.worlds[1].state.tables[table][field + word].to_mut()
}

fn world<'s, 'a>(snapshot: &'s mut Snapshot<'a>) -> &'s mut SavedWorld<'a> {
    &mut snapshot.worlds[1]
}

#[test]
fn a_state_that_no_run_could_leave_is_refused_by_name() {
    type Spoil = fn(&mut Snapshot);
    let cases: [(Spoil, &str); 16] = [
        (|own| column(own, "id", 0)[0] = column(own, "id", 0)[1], "two ids have the slot"),
        (|own| column(own, "id", 0)[0] = world(own).state.books.slots, "`id` cannot be"),
        (
            |own| [0, 1].into_iter().for_each(|word| column(own, "id", word)[0] = 0),
            "0v0 was never issued",
        ),
        (
            |own| world(own).state.free.to_mut()[0][0] = column(own, "id", 0)[0],
            "two ids have the slot",
        ),
        (|own| world(own).state.free.to_mut()[0][0] = u32::MAX, "was never issued"),
        (|own| column(own, "Body.friend_id", 0)[3] = 1 << 31, "`Body.friend_id` cannot be"),
        (|own| column(own, "has Illness", 0).fill(u32::MAX), "`has Illness` cannot be 4294967295"),
        (|own| column(own, "has Illness", 0).fill(0), "the absent `Illness.since` has a value"),
        (|own| column(own, "Season.is_cold", 0)[0] = 2, "`Season.is_cold` cannot be 2"),
        (
            |own| column(own, "Place.at.y", 0)[2] = f32::NAN.to_bits(),
            "cannot be NaN, as it is in row 2 of `Fish`",
        ),
        (|own| column(own, "Body.energy", 0)[0] = 1, "cannot be 1e-45"),
        (|own| world(own).start.parameters.set("width", 5).unwrap(), "`bed` has 24 rows"),
        (|own| world(own).state.tick = 3, "3 ticks have run, and not 4"),
        (|own| own.tick = 2, "3 ticks have run, and not 2"),
        (|own| column(own, "Silt.grains", 0)[0] += 1, "the state's digest is"),
        (|own| own.tables[1].layout.name = "mud".into(), "not those of the model"),
    ];
    let (model, sample) = (pond(), sample());
    for (spoil, says) in cases {
        let mut snapshot = sample.clone();
        spoil(&mut snapshot);
        let read = Snapshot::from_bytes(&bytes_of(&snapshot), u64::MAX).unwrap();
        let error = cpu().resume_model(&model, &read).unwrap_err();
        assert!(error.message().contains(says), "{error}");
    }
}

/// A disk with room for so many more bytes.
struct Full(usize);

impl Write for Full {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let taken = bytes.len().min(self.0);
        self.0 -= taken;
        if taken == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(taken) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[test]
fn a_write_that_fails_anywhere_is_an_error() {
    let snapshot = sample();
    let length = bytes_of(&snapshot).len();
    for room in (0..length).rev().step_by(7) {
        assert_eq!(snapshot.write_to(Full(room)).unwrap_err().code(), Code::Io);
    }
    snapshot.write_to(Full(length)).unwrap();
}

#[cfg(unix)]
#[test]
fn a_save_goes_through_a_link_and_a_misshapen_value_replaces_nothing() {
    let (folder, mut snapshot) = (tempfile::tempdir().unwrap(), sample());
    let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
    std::fs::write(&file, "older").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    snapshot.save(&link).unwrap();
    let saved = bytes_of(&snapshot);
    column(&mut snapshot, "Body.energy", 0).pop();
    assert_eq!(snapshot.save(&link).unwrap_err().code(), Code::Snapshot);
    assert!(link.is_symlink() && std::fs::read(&file).unwrap() == saved);
}

#[test]
fn flags_that_hold_any_words_are_digested_and_then_refused() {
    let model = model(
        "tags = ['Old']\nkinds.Oak = { components = ['Age'], count = 3 }\nsystems = [{ name = 'age' }]",
        "struct Age { years: u32 }\nfn age(own: Age) { insert_Old(); }",
    );
    let starts = [model.start(1)];
    let saved = run_on(reference(), &model, &starts, 1).snapshot().unwrap();
    let (mut state, (_, flag)) =
        (saved.worlds[0].state.clone(), model.field("Oak", "has Old").unwrap());
    state.tables[flag.table.index()][flag.column.index()] = vec![u32::MAX; 3].into();
    let damaged = Snapshot::new(&model, 1, &starts, vec![state]);
    assert_eq!(reference().resume(&damaged).unwrap_err().code(), Code::Snapshot);
}
