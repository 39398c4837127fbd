//! The text, scripts and attachments of a PDF. Objects are found by scanning, so a false index hides none.

mod content;
mod syntax;

use std::borrow::Cow;

use flate2::bufread::ZlibDecoder;
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use self::content::Font;
use self::syntax::{Lexer, Object, from_base85, from_hex, text_string};
use super::Reading;
use crate::bundle::entry::Body;
use crate::bundle::limits::Budget;
use crate::bundle::{ActiveContent, FileKind, Sign};
use crate::lang::Language;

const MAX_OBJECTS: usize = 2_000_000;
const MAX_FONT_CODES: usize = 2_000_000;
const MAX_PAGE_DEPTH: usize = 32;
const MAX_FONTS_ON_A_PAGE: usize = 256;
const MAX_FILTERS: usize = 4;
/// Keys whose strings a reader shows: notes, form values and the document's properties.
const WORDY_KEYS: [&[u8]; 8] = [b"Contents", b"V", b"TU", b"Title", b"Subject", b"Keywords", b"Author", b"Alt"];

struct Indirect<'a> {
    number: u32,
    value: Object<'a>,
    stream: &'a [u8],
}

struct Document<'a> {
    objects: Vec<Indirect<'a>>,
    /// The latest version of each object.
    latest: FxHashMap<u32, usize>,
}

/// Decodes streams under the skill's budget, and remembers the first that it could not.
struct Streams<'b> {
    budget: &'b mut Budget,
    fault: Option<String>,
}

impl Streams<'_> {
    fn decode<'a>(&mut self, object: &Indirect<'a>) -> Cow<'a, [u8]> {
        let mut data = Cow::Borrowed(object.stream);
        for (index, filter) in object.value.get("Filter").items().iter().enumerate() {
            let body = match filter.name() {
                _ if index >= MAX_FILTERS => Body::unread("a stream in it is encoded too many times over"),
                b"FlateDecode" | b"Fl" => self.budget.read(&mut ZlibDecoder::new(&*data), 0),
                b"ASCII85Decode" | b"A85" => self.budget.read(&mut from_base85(&data).as_slice(), 0),
                b"ASCIIHexDecode" | b"AHx" => Body::File(from_hex(&data)),
                _ => Body::unread("a stream in it has an encoding that is not read"),
            };
            data = Cow::Owned(match body {
                Body::File(bytes) => bytes,
                Body::Partial { head, reason, .. } if !data.is_empty() => {
                    self.fault.get_or_insert(reason);
                    head
                }
                _ => Vec::new(),
            });
        }
        data
    }
}

/// Every `N G obj` in the file, in order.
fn scan<'a>(bytes: &'a [u8], objects_left: &mut usize) -> Vec<Indirect<'a>> {
    let mut objects = Vec::new();
    let mut rest = bytes;
    while let Some(at) = memmem::find(rest, b"obj") {
        let before = &rest[at.saturating_sub(32)..at];
        rest = &rest[at + 3..];
        let mut numbers = before.rsplit(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let number = numbers.nth(1).and_then(|digits| std::str::from_utf8(digits).ok()?.parse().ok());
        let Some(number) = number.filter(|_| before.trim_ascii_end().last().is_some_and(u8::is_ascii_digit)) else {
            continue;
        };
        let mut lexer = Lexer { rest, objects_left: *objects_left };
        let value = lexer.object(0).unwrap_or_default();
        *objects_left = lexer.objects_left;
        let mut stream: &[u8] = &[];
        if lexer.eat(b"stream") {
            let data = lexer.rest.strip_prefix(b"\r").unwrap_or(lexer.rest);
            let data = data.strip_prefix(b"\n").unwrap_or(data);
            let stated = (value.get("Length").number() as usize).min(data.len());
            let ends_there = data[stated..]
                .iter()
                .take(4)
                .position(|&byte| byte == b'e')
                .is_some_and(|gap| data[stated + gap..].starts_with(b"endstream"));
            let length = if ends_there { stated } else { memmem::find(data, b"endstream").unwrap_or(data.len()) };
            (stream, lexer.rest) = data.split_at(length);
        }
        rest = lexer.rest;
        if *objects_left == 0 {
            break;
        }
        objects.push(Indirect { number, value, stream });
    }
    objects
}

/// The objects in an object stream, which starts with their numbers and offsets.
fn unpack<'a>(data: &'a [u8], first: usize, objects_left: &mut usize, objects: &mut Vec<Indirect<'a>>) {
    let (index, body) = data.split_at(first.min(data.len()));
    let mut index = Lexer::new(index);
    let places: Vec<(u32, usize)> =
        std::iter::from_fn(|| Some((index.object(0)?.number() as u32, index.object(0)?.number() as usize))).collect();
    let mut covered = 0;
    for (number, offset) in places {
        let mut lexer =
            Lexer { rest: body.get(offset.max(covered)..).unwrap_or_default(), objects_left: *objects_left };
        objects.extend(lexer.object(0).map(|value| Indirect { number, value, stream: &[] }));
        (covered, *objects_left) = (body.len() - lexer.rest.len(), lexer.objects_left);
    }
}

impl<'a> Document<'a> {
    fn target(&self, object: &Object<'_>) -> Option<&Indirect<'a>> {
        let Object::Reference(number) = object else { return None };
        self.objects.get(*self.latest.get(number)?)
    }

    fn resolve<'s>(&'s self, object: &'s Object<'a>) -> &'s Object<'a> {
        self.target(object).map_or(object, |target| &target.value)
    }

    fn fonts(&self, streams: &mut Streams<'_>) -> FxHashMap<u32, Font> {
        let mut codes_left = MAX_FONT_CODES;
        let fonts = self.objects.iter().filter(|object| *object.value.get("ToUnicode") != Object::Null);
        let font = |object: &Indirect<'a>| {
            let map = self.target(object.value.get("ToUnicode")).map(|map| streams.decode(map)).unwrap_or_default();
            let map = if streams.budget.spend(map.len()) { &*map } else { &[] };
            (object.number, Font::mapped(object.value.get("Subtype").name() == b"Type0", map, &mut codes_left))
        };
        fonts.map(font).collect()
    }

    /// The text of pages and of the forms that they draw.
    fn read_pages(&self, streams: &mut Streams<'_>, text: &mut String) {
        let fonts = self.fonts(streams);
        let mut read = FxHashSet::default();
        for object in &self.objects {
            let is_form = object.value.get("Subtype").name() == b"Form";
            let listed = self.resolve(object.value.get("Contents"));
            let listed = if matches!(listed, Object::Array(_)) { listed } else { object.value.get("Contents") };
            if !read.insert(std::ptr::from_ref(listed).addr()) && !is_form {
                continue;
            }
            let parts = listed.items().iter().filter_map(|part| self.target(part)).chain(is_form.then_some(object));
            let parts = parts.filter(|part| !part.stream.is_empty() && read.insert(part.stream.as_ptr().addr()));
            let stream = parts.map(|part| streams.decode(part)).collect::<Vec<_>>().join(&b'\n');
            if stream.is_empty() {
                continue;
            }
            let lineage =
                std::iter::successors(Some(&object.value), |node| Some(&self.target(node.get("Parent"))?.value));
            let resources =
                lineage.take(MAX_PAGE_DEPTH).map(|node| node.get("Resources")).find(|it| **it != Object::Null);
            let named = self.resolve(self.resolve(resources.unwrap_or(&Object::Null)).get("Font"));
            let named = named.pairs().take(MAX_FONTS_ON_A_PAGE);
            let named = named.filter_map(|(name, font)| Some((name, fonts.get(&self.target(font)?.number)?)));
            content::read(&stream, &named.collect(), text);
        }
    }
}

/// What is found in dictionaries at any depth.
#[derive(Default)]
struct Extras {
    words: String,
    script: String,
    launches: bool,
    attachments: Vec<u32>,
    scripts: Vec<u32>,
}

impl Extras {
    fn gather(&mut self, object: &Object<'_>) {
        if let Object::Array(items) = object {
            items.iter().for_each(|item| self.gather(item));
        }
        for (key, value) in object.pairs() {
            match (key, value) {
                (b"JS", Object::String(code)) => self.script.extend([&text_string(code), "\n"]),
                (b"JS", Object::Reference(number)) => self.scripts.push(*number),
                (b"S", kind) if kind.name() == b"Launch" => self.launches = true,
                (b"EF", files) => self.attachments.extend(files.pairs().filter_map(|(_, file)| match file {
                    Object::Reference(number) => Some(*number),
                    _ => None,
                })),
                (_, Object::String(words)) if WORDY_KEYS.contains(&key) => {
                    self.words.extend([&text_string(words), "\n\n"])
                }
                _ => self.gather(value),
            }
        }
    }
}

pub(in crate::bundle) fn read(bytes: &[u8], budget: &mut Budget) -> Reading {
    let mut reading = Reading::default();
    let mut streams = Streams { budget, fault: None };
    let mut objects_left = MAX_OBJECTS;
    let outer = scan(bytes, &mut objects_left);
    if is_encrypted(bytes, &outer) {
        reading.sign(Sign::Encrypted);
        return reading;
    }
    let packs = outer.iter().filter(|object| object.value.get("Type").name() == b"ObjStm");
    let packs: Vec<_> = packs.map(|pack| (streams.decode(pack), pack.value.get("First").number() as usize)).collect();
    let mut objects = Vec::new();
    for (data, first) in &packs {
        unpack(data, *first, &mut objects_left, &mut objects);
    }
    objects.extend(outer);
    let latest = objects.iter().enumerate().map(|(index, object)| (object.number, index)).collect();
    let document = Document { objects, latest };

    let mut extras = Extras::default();
    document.read_pages(&mut streams, &mut extras.words);
    document.objects.iter().for_each(|object| extras.gather(&object.value));
    let (scripts, attachments): (FxHashSet<u32>, FxHashSet<u32>) =
        (extras.scripts.into_iter().collect(), extras.attachments.into_iter().collect());
    for object in &document.objects {
        if scripts.contains(&object.number) {
            let code = if let Object::String(code) = &object.value { code.into() } else { streams.decode(object) };
            extras.script.extend([&text_string(&code), "\n"]);
        } else if attachments.contains(&object.number) || object.value.get("Type").name() == b"EmbeddedFile" {
            reading.embedded.push((format!("attachment-{}", object.number), streams.decode(object).into_owned()));
        }
    }
    let activities =
        [(!extras.script.is_empty(), ActiveContent::DocumentScript), (extras.launches, ActiveContent::Launch)];
    reading.signs.extend(activities.into_iter().filter(|(is_there, _)| *is_there).map(|(_, it)| Sign::Active(it)));
    reading.unread = match objects_left {
        0 => Some(format!("it is past the limit of {MAX_OBJECTS} objects in a PDF")),
        _ if document.objects.is_empty() => Some("the PDF is corrupt".to_owned()),
        _ => streams.fault,
    };
    reading.note =
        extras.words.trim().is_empty().then_some("the PDF holds no text; words in its pictures are not read");
    let unified = |text: String| crate::text::unify_line_ends(text.replace('\0', "").into(), false);
    reading.part("script.js", FileKind::Code(Language::JavaScript), unified(extras.script));
    reading.part("text", FileKind::Text, unified(extras.words));
    reading
}

fn is_encrypted(bytes: &[u8], objects: &[Indirect<'_>]) -> bool {
    let trailer = memmem::rfind(bytes, b"trailer").and_then(|at| Lexer::new(&bytes[at + 7..]).object(0));
    trailer.iter().chain(objects.iter().map(|object| &object.value)).any(|it| *it.get("Encrypt") != Object::Null)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bundle::{Limits, samples};

    fn reading(bytes: &[u8]) -> Reading {
        read(bytes, &mut Budget::new(&Limits::default()))
    }

    #[test]
    fn compressed_pages_are_read_with_their_spaces() {
        let pdf = samples::pdf("BT [(Hi)10(gh)-300(wa\\164er)] TJ 0 -12 Td <6c6f77> Tj ET", "");
        assert_eq!(reading(&pdf).text("text").trim(), "High water\nlow");
    }

    #[test]
    fn a_font_maps_codes_to_characters() {
        let font = "5 0 obj <</Subtype/Type0/ToUnicode 6 0 R>> endobj 6 0 obj <<>> stream\n\
                    1 beginbfchar <0001> <0054> endbfchar 1 beginbfrange <0002> <0009> <0064> endbfrange\nendstream endobj";
        assert_eq!(reading(&samples::pdf("BT /F1 9 Tf <0001000700020003> Tj ET", font)).text("text").trim(), "Tide");
    }

    #[test]
    fn a_script_is_found_in_an_object_stream_under_an_escaped_name() {
        let pack = "7 0 obj <</Type/ObjStm/First 4>> stream\n8 0 <</J#53 (app.alert\\(1\\))>>\nendstream endobj";
        let reading = reading(&samples::pdf("", pack));
        assert_eq!(reading.text("script.js"), "app.alert(1)\n");
        assert_eq!(reading.signs, [Sign::Active(ActiveContent::DocumentScript)]);
    }

    #[test]
    fn base85_ends_in_a_short_group() {
        assert_eq!(from_base85(b"FD58sEr~>"), b"tides");
    }
}
