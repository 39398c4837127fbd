//! Zip, tar and gzip, read in memory.

use std::cell::Cell;
use std::io::{self, Cursor, Read};
use std::ops::{ControlFlow, Range};

use flate2::read::MultiGzDecoder;
use memchr::memmem;
use rustc_hash::FxHashMap;

use super::entry::{Body, Entry, PathTrick, shown};
use super::limits::{Budget, Limits, amount};

const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const MAX_LINK_BYTES: u64 = 4096;
/// The tar reader keeps long names and extended headers in memory, whatever size they claim.
const MAX_HEADER_BYTES: u64 = 16 << 20;
/// Skipping a member of a tar.gz means inflating it, up to this many times the limit for one skill.
const SKIP_FACTOR: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    Zip,
    Tar,
    Gzip,
}

impl Packing {
    pub(super) fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            _ => is_tar(bytes).then_some(Self::Tar),
        }
    }
}

/// Old tar files have no magic number, but every header has a checksum.
fn is_tar(bytes: &[u8]) -> bool {
    let Some(header) = bytes.get(..512).filter(|header| header[148].is_ascii_digit() || header[148] == b' ') else {
        return false;
    };
    let sum: u32 = header[..148].iter().chain(b"        ").chain(&header[156..]).map(|&byte| u32::from(byte)).sum();
    header.contains(&0) && tar::Header::from_byte_slice(header).cksum().is_ok_and(|stated| stated == sum)
}

/// A member whose content has not been read yet.
pub(super) struct Member<'a> {
    pub(super) name: Vec<u8>,
    pub(super) trick: Option<PathTrick>,
    content: Content<'a>,
}

enum Content<'a> {
    Stream(&'a mut dyn Read, u64),
    Known(Body),
}

impl<'a> Member<'a> {
    fn new(stored_name: &[u8], content: Content<'a>) -> Self {
        let is_separator = |byte: &u8| matches!(byte, b'/' | b'\\');
        let parts: Vec<&[u8]> = stored_name.split(is_separator).filter(|part| !matches!(part, [] | [b'.'])).collect();
        let is_rooted = stored_name.first().is_some_and(is_separator);
        let escapes = is_rooted || matches!(parts.first(), Some([_, b':'])) || parts.contains(&&b".."[..]);
        let name = [&b"/"[..usize::from(is_rooted)], &parts.join(&b'/')].concat();
        Self { name, trick: escapes.then_some(PathTrick::Escapes), content }
    }

    pub(super) fn read(self, budget: &mut Budget) -> Entry {
        let body = match self.content {
            Content::Stream(reader, size) => budget.read(reader, size),
            Content::Known(Body::Link(target)) if !budget.spend(target.len()) => Body::unread("its target is too long"),
            Content::Known(body) => body,
        };
        Entry { name: self.name, body, trick: self.trick }
    }
}

type Visitor<'v> = &'v mut dyn FnMut(Member<'_>) -> ControlFlow<()>;

/// Visits each member. A gzip file that is not a tar has one, called `lone_name`.
pub(super) fn walk(
    bytes: &[u8],
    packing: Packing,
    lone_name: &str,
    limits: &Limits,
    visit: Visitor<'_>,
) -> Result<(), String> {
    let result = match packing {
        Packing::Zip => return walk_zip(bytes, visit).map_err(corrupt),
        Packing::Tar => walk_tar(bytes, visit),
        Packing::Gzip => {
            let most = limits.total_bytes.saturating_mul(SKIP_FACTOR);
            let mut inflated = MultiGzDecoder::new(bytes).take(most);
            let mut head = Vec::new();
            inflated.by_ref().take(512).read_to_end(&mut head).map_err(corrupt)?;
            let mut whole = head.as_slice().chain(&mut inflated);
            let result = if is_tar(&head) {
                walk_tar(whole, visit)
            } else {
                let _ = visit(Member::new(lone_name.as_bytes(), Content::Stream(&mut whole, 0)));
                Ok(())
            };
            if inflated.limit() == 0 {
                return Err(format!(
                    "it unpacks to far more than the limit of {} for one skill",
                    amount(limits.total_bytes)
                ));
            }
            result
        }
    };
    result.map_err(corrupt)
}

fn corrupt(error: impl std::fmt::Display) -> String {
    let detail = error.to_string();
    let detail = if detail.contains("EOCD") { "its end is missing" } else { detail.lines().next().unwrap_or_default() };
    format!("the archive is corrupt: {}", detail.chars().take(100).collect::<String>())
}

/// Reads the members that are wanted, and says why if it had to stop early.
pub(super) fn unpack(
    bytes: &[u8],
    packing: Packing,
    lone_name: &str,
    budget: &mut Budget,
    is_wanted: &dyn Fn(&Member<'_>) -> bool,
) -> (Vec<Entry>, Option<String>) {
    let mut entries = Vec::new();
    let result = walk(bytes, packing, lone_name, &budget.limits.clone(), &mut |member| {
        if is_wanted(&member) {
            if let Err(reason) = budget.count_file() {
                entries.push(Entry::new(member.name, Body::unread(reason)));
                return ControlFlow::Break(());
            }
            entries.push(member.read(budget));
        }
        ControlFlow::Continue(())
    });
    (without_repeats(entries), result.err())
}

/// Drops exact repeats, and marks members that share a path but differ.
fn without_repeats(entries: Vec<Entry>) -> Vec<Entry> {
    let mut kept: Vec<Entry> = Vec::with_capacity(entries.len());
    let mut places = FxHashMap::default();
    for mut entry in entries {
        let first = *places.entry(entry.name.clone()).or_insert(kept.len());
        if let Some(first) = kept.get(first) {
            if matches!((&first.body, &entry.body), (Body::File(a), Body::File(b)) if a == b) {
                continue;
            }
            entry.trick = Some(PathTrick::Duplicate);
        }
        kept.push(entry);
    }
    kept
}

/// A reader that fails once it has used up an allowance, which its owner renews.
struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        let left = self.1.get().checked_sub(count as u64).ok_or_else(|| io::Error::other("a header is too long"))?;
        self.1.set(left);
        Ok(count)
    }
}

fn walk_tar(reader: impl Read, visit: Visitor<'_>) -> io::Result<()> {
    let allowance = Cell::new(MAX_HEADER_BYTES);
    let mut archive = tar::Archive::new(Metered(reader, &allowance));
    // Members after the closing blocks are unpacked by `tar -i`.
    archive.set_ignore_zeros(true);
    for member in archive.entries()? {
        let mut member = member?;
        let (name, size) = (member.path_bytes().into_owned(), member.size());
        allowance.set(size.saturating_add(MAX_HEADER_BYTES));
        let target = member.link_name_bytes().unwrap_or_default().into_owned();
        let content = match member.header().entry_type() {
            tar::EntryType::Directory | tar::EntryType::XGlobalHeader => continue,
            tar::EntryType::Symlink => Content::Known(Body::Link(target)),
            tar::EntryType::Link => Content::Known(Body::Link(from_own_folder(&name, target))),
            tar::EntryType::Fifo => Content::Known(Body::Special("named pipe")),
            tar::EntryType::Char | tar::EntryType::Block => Content::Known(Body::Special("device")),
            _ if name.ends_with(b"/") && size == 0 => continue,
            _ => Content::Stream(&mut member, size),
        };
        if visit(Member::new(&name, content)).is_break() {
            break;
        }
    }
    Ok(())
}

/// A hard link names its target from the archive's root; this names it as a symbolic link would.
fn from_own_folder(name: &[u8], target: Vec<u8>) -> Vec<u8> {
    if target.starts_with(b"/") {
        return target;
    }
    let (name, target) = (shown(name), shown(&target));
    let parts = |path| str::split(path, '/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<&str>>();
    let (mut folder, target) = (parts(&name), parts(&target));
    folder.pop();
    let shared = folder.iter().zip(&target).take_while(|(a, b)| a == b).count();
    ("../".repeat(folder.len() - shared) + &target[shared..].join("/")).into_bytes()
}

fn walk_zip(bytes: &[u8], visit: Visitor<'_>) -> zip::result::ZipResult<()> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
    let mut listed: Vec<Range<usize>> = Vec::new();
    for index in 0..archive.len() {
        let raw = archive.by_index_raw(index)?;
        let end = raw.data_start().unwrap_or_default().saturating_add(raw.compressed_size());
        listed.push(raw.header_start() as usize..end as usize);
        let (name, size, is_link, is_encrypted) =
            (raw.name_raw().to_vec(), raw.size(), raw.is_symlink(), raw.encrypted());
        if raw.is_dir() && size == 0 {
            continue;
        }
        drop(raw);
        let mut opened = archive.by_index(index);
        let content = match &mut opened {
            _ if is_encrypted => Content::Known(Body::Encrypted),
            Ok(file) if is_link && size <= MAX_LINK_BYTES => {
                let mut target = Vec::new();
                file.take(MAX_LINK_BYTES).read_to_end(&mut target)?;
                Content::Known(Body::Link(target))
            }
            Ok(file) => Content::Stream(file, size),
            Err(error) => Content::Known(Body::unread(format!("it cannot be unpacked: {error}"))),
        };
        if visit(Member::new(&name, content)).is_break() {
            return Ok(());
        }
    }
    walk_unlisted(bytes, listed, visit);
    Ok(())
}

/// Visits members between the listed ones: those that the directory omits or shadows with a later namesake.
fn walk_unlisted(bytes: &[u8], mut listed: Vec<Range<usize>>, visit: Visitor<'_>) {
    listed.sort_by_key(|range| range.start);
    listed.push(bytes.len()..bytes.len());
    let mut covered = 0;
    for range in listed {
        let between = bytes.get(covered..range.start).unwrap_or_default();
        for at in memmem::find_iter(between, LOCAL_HEADER) {
            let header = &between[at..];
            let Some(fixed) = header.get(..30) else { continue };
            let field = |at: usize| usize::from(u16::from_le_bytes([fixed[at], fixed[at + 1]]));
            let (method, size, name_end) = (field(8), field(18) | field(20) << 16, 30 + field(26));
            let (Some(name), Some(data)) = (header.get(30..name_end), header.get(name_end + field(28)..)) else {
                continue;
            };
            let mut reader: Box<dyn Read> = match method {
                _ if name.is_empty() || name.ends_with(b"/") || name.contains(&0) => continue,
                0 => Box::new(&data[..size.min(data.len())]),
                8 => Box::new(flate2::bufread::DeflateDecoder::new(data)),
                _ => continue,
            };
            let mut member = Member::new(name, Content::Stream(&mut reader, 0));
            member.trick.get_or_insert(PathTrick::Unlisted);
            if visit(member).is_break() {
                return;
            }
        }
        covered = covered.max(range.end);
    }
}
