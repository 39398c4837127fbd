//! The index's file: a header, frames that each carry a checksum, and last the place of the frame that lists the rest.
//!
//! A reader fetches only the frames that it needs, and checks each one that it fetches.

use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use skillaudit_lineage::EDITION;

const MAGIC: &[u8; 16] = b"skillaudit-index";
const END: &[u8; 8] = b"complete";
const HEADER: u64 = 20;
const FRAME_HEAD: u64 = 8;
const TRAILER: u64 = 16;
const LARGEST_FRAME: u64 = 256 << 20;
const REMEDY: &str = "build it again with `skillaudit index`";

pub(super) struct FrameWriter {
    out: BufWriter<File>,
    length: u64,
}

impl FrameWriter {
    pub(super) fn new() -> anyhow::Result<Self> {
        let mut out = BufWriter::new(tempfile::tempfile().context("cannot make a temporary file")?);
        out.write_all(&[&MAGIC[..], &EDITION.to_le_bytes()].concat())?;
        Ok(Self { out, length: HEADER })
    }

    /// Gives the frame's place.
    pub(super) fn add(&mut self, value: &impl Serialize) -> anyhow::Result<u64> {
        let body = postcard::to_allocvec(value)?;
        let (size, checksum) = (u32::try_from(body.len())?, crc32fast::hash(&body));
        self.out.write_all(&[&size.to_le_bytes()[..], &checksum.to_le_bytes(), &body].concat())?;
        let place = self.length;
        self.length += FRAME_HEAD + u64::from(size);
        Ok(place)
    }

    /// The finished file, to be read from its start.
    pub(super) fn finish(mut self, contents: &impl Serialize) -> anyhow::Result<File> {
        let place = self.add(contents)?;
        self.out.write_all(&[&place.to_le_bytes()[..], END].concat())?;
        let mut file = self.out.into_inner()?;
        file.rewind()?;
        Ok(file)
    }
}

pub(super) struct FrameReader {
    file: Mutex<File>,
    /// Where the frames end.
    end: u64,
}

impl FrameReader {
    /// Gives the last frame too.
    pub(super) fn open<T: DeserializeOwned>(file: File) -> anyhow::Result<(Self, T)> {
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        let length = metadata.len();
        let reader = Self { file: Mutex::new(file), end: length.saturating_sub(TRAILER) };
        let header = bytes(&mut *reader.at(0)?, HEADER.min(length))?;
        let Some(edition) = header.strip_prefix(MAGIC) else {
            bail!("it is not an index that `skillaudit index` wrote")
        };
        ensure!(length >= HEADER + TRAILER, "it is cut short; {REMEDY}");
        match u32::from_le_bytes(edition.try_into()?) {
            EDITION => {}
            other if other > EDITION => {
                bail!("its format, version {other}, is newer than this skillaudit's {EDITION}; upgrade, or {REMEDY}")
            }
            other => bail!("its format, version {other}, is older than this skillaudit's {EDITION}; {REMEDY}"),
        }
        let trailer = bytes(&mut *reader.at(reader.end)?, TRAILER)?;
        let Some(place) = trailer.strip_suffix(END) else { bail!("it is cut short, or its end is damaged; {REMEDY}") };
        let contents = reader.read(u64::from_le_bytes(place.try_into()?))?;
        Ok((reader, contents))
    }

    pub(super) fn size(&self) -> u64 {
        self.end + TRAILER
    }

    pub(super) fn read<T: DeserializeOwned>(&self, place: u64) -> anyhow::Result<T> {
        ensure!(place < self.end, damage(place));
        let body = self.body(&mut *self.at(place)?, place)?;
        postcard::from_bytes(&body).map_err(|_| damage(place))
    }

    /// Reads every frame for its checksum.
    pub(super) fn check(&self) -> anyhow::Result<()> {
        let (file, mut place) = (self.at(HEADER)?, HEADER);
        let mut frames = BufReader::with_capacity(1 << 16, &*file);
        while place < self.end {
            place += FRAME_HEAD + self.body(&mut frames, place)?.len() as u64;
        }
        Ok(())
    }

    /// `input` stands at `place`.
    fn body(&self, input: &mut impl Read, place: u64) -> anyhow::Result<Vec<u8>> {
        let room = self.end.checked_sub(place + FRAME_HEAD).ok_or_else(|| damage(place))?;
        let head = bytes(input, FRAME_HEAD)?;
        let size = u64::from(u32::from_le_bytes(head[..4].try_into()?));
        ensure!(size <= room.min(LARGEST_FRAME), damage(place));
        let body = bytes(input, size)?;
        ensure!(crc32fast::hash(&body).to_le_bytes() == head[4..], damage(place));
        Ok(body)
    }

    fn at(&self, place: u64) -> anyhow::Result<MutexGuard<'_, File>> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place))?;
        Ok(file)
    }
}

fn bytes(input: &mut impl Read, count: u64) -> anyhow::Result<Vec<u8>> {
    let mut bytes = vec![0; usize::try_from(count)?];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn damage(place: u64) -> anyhow::Error {
    anyhow::anyhow!("it is damaged in the part that starts at byte {place}; {REMEDY}")
}
