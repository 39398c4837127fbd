//! Small binary files, built for the rules' examples and for tests.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use zip::write::SimpleFileOptions;

/// Writing to memory fails only on a mistake here, which leaves a sample that fails its test.
fn built(build: impl FnOnce() -> std::io::Result<Vec<u8>>) -> Vec<u8> {
    build().unwrap_or_default()
}

pub(crate) fn one(path: &str, bytes: impl Into<Vec<u8>>) -> Vec<(String, Vec<u8>)> {
    vec![(path.to_owned(), bytes.into())]
}

pub(crate) fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    built(|| {
        let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in members {
            writer.start_file(*name, SimpleFileOptions::default())?;
            writer.write_all(bytes)?;
        }
        Ok(writer.finish()?.into_inner())
    })
}

/// A zip whose one member is flagged as encrypted.
pub(crate) fn encrypted_zip() -> Vec<u8> {
    let mut bytes = zip(&[("tool.sh", b"true")]);
    let directory = memchr::memmem::rfind(&bytes, b"PK\x01\x02").unwrap_or_default();
    for flags in [6, directory + 8] {
        bytes[flags] |= 1;
    }
    bytes
}

/// A tar of members, each with its type and its content or its link's target.
pub(crate) fn tar(members: &[(&str, tar::EntryType, &str)]) -> Vec<u8> {
    built(|| {
        let mut builder = tar::Builder::new(Vec::new());
        for &(name, kind, content) in members {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(kind);
            let data = if kind.is_file() { content } else { header.set_link_name_literal(content).map(|()| "")? };
            header.set_size(data.len() as u64);
            header.set_cksum();
            builder.append(&header, data.as_bytes())?;
        }
        builder.into_inner()
    })
}

pub(crate) fn png() -> Vec<u8> {
    b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9b\x55\0\0\0\0IEND\xae\x42\x60\x82"
        .to_vec()
}

pub(crate) fn program() -> Vec<u8> {
    [b"\x7fELF\x02\x01\x01".as_slice(), &[0; 57], b"usage: tides HARBOUR\0"].concat()
}

pub(crate) fn word_document(others: &[(&str, &[u8])]) -> Vec<u8> {
    let body: &[u8] = b"<w:document><w:body><w:p><w:r><w:t>Minutes</w:t></w:r></w:p></w:body></w:document>";
    zip(&[&[("word/document.xml", body)], others].concat())
}

/// A macro project with one module.
pub(crate) fn macro_project(code: &str) -> Vec<u8> {
    let source = format!("Attribute VB_Name = \"Main\"\r\n{code}");
    let literals: Vec<u8> = source.as_bytes().chunks(8).flat_map(|group| [&[0], group].concat()).collect();
    built(|| {
        let mut compound = cfb::CompoundFile::create(Cursor::new(Vec::new()))?;
        compound.create_storage("/VBA")?;
        let header = (0xb000 | (literals.len() as u16 - 1)).to_le_bytes();
        compound.create_stream("/VBA/Main")?.write_all(&[&[1], header.as_slice(), &literals].concat())?;
        Ok(compound.into_inner().into_inner())
    })
}

/// A PDF of one compressed page, whose font is object 5, followed by more objects.
pub(crate) fn pdf(page: &str, more: &str) -> Vec<u8> {
    let stream = built(|| {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(page.as_bytes())?;
        encoder.finish()
    });
    let start = "%PDF-1.5\n1 0 obj <</Type/Page/Contents 2 0 R/Resources<</Font<</F1 5 0 R>>>>>> endobj\n\
                 2 0 obj <</Filter/FlateDecode>> stream\n";
    [start.as_bytes(), &stream, b"\nendstream endobj\n", more.as_bytes(), b"\n%%EOF\n"].concat()
}

/// Bytecode for Python 3.11, marked to be loaded without a look at its source.
pub(crate) fn bytecode(constants: &[&str], names: &[&str]) -> Vec<u8> {
    let string = |text: &str| [b"u", (text.len() as u32).to_le_bytes().as_slice(), text.as_bytes()].concat();
    let tuple =
        |items: &[&str]| [vec![b')', items.len() as u8], items.iter().flat_map(|item| string(item)).collect()].concat();
    let header = b"\xa7\r\r\n\x01\0\0\0\0\0\0\0\0\0\0\0c".to_vec();
    let blanks = |count| string("").repeat(count);
    [header, vec![0; 20], blanks(1), tuple(constants), tuple(names), blanks(5), vec![0; 4], blanks(2)].concat()
}

/// A module's source, and bytecode in its cache.
pub(crate) fn compiled_module(source: &str, constants: &[&str], names: &[&str]) -> Vec<(String, Vec<u8>)> {
    [one("tides.py", source), one("__pycache__/tides.cpython-311.pyc", bytecode(constants, names))].concat()
}
