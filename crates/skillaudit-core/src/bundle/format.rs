//! What a file is, judged by its content first and its name second.

use super::FileKind;
use super::archive::Packing;
use super::layout::{extension, file_name};
use crate::lang::Language;

/// How much of a file is used to guess its language.
const GUESS_BYTES: usize = 4096;
const HEADER_BYTES: usize = 32;

/// The form in which a file is shipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    /// Text taken from another file, which it follows in the bundle.
    Extract,
    Archive,
    /// An archive in a format that is not opened.
    ForeignArchive(&'static str),
    /// Office Open XML, OpenDocument, or their binary forerunners.
    Office,
    Pdf,
    Bytecode,
    Pickle,
    Executable(&'static str),
    Image,
    Font,
    /// Sound and video.
    Media,
    Link,
    Special,
    /// Binary data of no known format, or a file that was not read.
    Unknown,
}

impl Format {
    /// The format of content that announces it.
    pub(super) fn announced(path: &str, bytes: &[u8]) -> Option<Self> {
        if Packing::of(bytes).is_some() {
            return Some(Self::Archive);
        }
        Some(match bytes {
            [b'%', b'P', b'D', b'F', b'-', ..] if memchr::memmem::find(bytes, b"endobj").is_some() => Self::Pdf,
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Self::Office,
            [_, 0x0a..=0x0f, b'\r', b'\n', 0..=3, 0, 0, 0, ..] => Self::Bytecode,
            [_, _, b'\r', b'\n', ..] if matches!(extension(path).as_str(), "pyc" | "pyo") && bytes.contains(&0) => {
                Self::Bytecode
            }
            [0x7f, b'E', b'L', b'F', 1..=2, ..] => Self::Executable("Linux"),
            [0xfe, 0xed, 0xfa, 0xce..=0xcf, ..] | [0xce..=0xcf, 0xfa, 0xed, 0xfe, ..] => Self::Executable("macOS"),
            [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=20, ..] => Self::Executable("macOS"),
            [0xca, 0xfe, 0xba, 0xbe, ..] => Self::Executable("Java"),
            [0, b'a', b's', b'm', ..] => Self::Executable("WebAssembly"),
            _ if super::readers::pickle::is_pickle(bytes) => Self::Pickle,
            // A pale bitmap or a silent recording has few other control bytes, and could pass for text.
            _ if bytes.iter().take(HEADER_BYTES).filter(|&&byte| byte == 0).count() > 2 => {
                Some(Self::of_binary(bytes)).filter(|format| *format != Self::Unknown)?
            }
            _ => return None,
        })
    }

    /// The format of content that is not text. Short magic numbers only count here, since a script can start with one.
    pub(super) fn of_binary(bytes: &[u8]) -> Self {
        let Some(found) = infer::get(bytes) else { return Self::Unknown };
        match (found.matcher_type(), found.extension()) {
            (_, "exe" | "dll") => Self::Executable("Windows"),
            (_, "dex" | "dey") => Self::Executable("Android"),
            (_, "pdf") => Self::Pdf,
            (_, "eot") | (infer::MatcherType::Font, _) => Self::Font,
            (_, "sqlite" | "ps" | "dcm" | "rtf") => Self::Unknown,
            (infer::MatcherType::Archive, name) => Self::ForeignArchive(name),
            (infer::MatcherType::Image, _) => Self::Image,
            (infer::MatcherType::Audio | infer::MatcherType::Video, _) => Self::Media,
            _ => Self::Unknown,
        }
    }

    pub(crate) fn is_passive(self) -> bool {
        matches!(self, Self::Image | Self::Font | Self::Media)
    }

    /// As coverage spells it.
    pub(super) fn name(self, kind: FileKind) -> String {
        let name = match (self, kind) {
            (Self::Text | Self::Extract, FileKind::Code(Language::Other)) => "code",
            (Self::Text | Self::Extract, FileKind::Code(language)) => return format!("{language:?}").to_lowercase(),
            (Self::Text | Self::Extract, _) => return format!("{kind:?}").to_lowercase(),
            (Self::Archive | Self::ForeignArchive(_), _) => "archive",
            (Self::Office | Self::Pdf, _) => "document",
            (Self::Bytecode, _) => "bytecode",
            (Self::Pickle, _) => "pickle",
            (Self::Executable(_), _) => "executable",
            (Self::Image, _) => "image",
            (Self::Font, _) => "font",
            (Self::Media, _) => "media",
            (Self::Link, _) => "link",
            (Self::Special, _) => "special",
            (Self::Unknown, _) => "binary",
        };
        name.to_owned()
    }
}

/// Whether an extension promises something that nobody would run or read as text.
pub(crate) fn promises_media(path: &str) -> bool {
    const EXTENSIONS: &str =
        "png jpg jpeg gif webp bmp ico tif tiff avif heic ttf otf woff woff2 eot mp3 mp4 wav ogg mov webm m4a flac";
    let extension = extension(path);
    EXTENSIONS.split(' ').any(|media| media == extension)
}

/// Whether a name promises prose, data or source code.
pub(crate) fn promises_text(path: &str) -> bool {
    kind_by_name(path).is_some_and(|kind| kind != FileKind::Code(Language::Other))
        && !matches!(extension(path).as_str(), "exe" | "node" | "mod" | "map")
}

/// What a file's name alone says that its text is.
pub(super) fn kind_by_name(path: &str) -> Option<FileKind> {
    let name = file_name(path).to_ascii_lowercase();
    let extension = extension(path);
    Some(match extension.as_str() {
        "md" | "markdown" | "mdx" | "mdc" | "cursorrules" | "windsurfrules" | "clinerules" => FileKind::Markdown,
        "tmpl" | "template" | "tpl" | "j2" | "jinja" | "hbs" | "example" if name.contains(".md.") => FileKind::Markdown,
        "txt" | "rst" | "adoc" | "org" | "tex" | "prompt" => FileKind::Text,
        "json" | "jsonc" | "json5" | "jsonl" | "ndjson" | "yaml" | "yml" | "toml" | "xml" | "xsd" | "xsl" | "rels"
        | "plist" | "csv" | "tsv" | "ini" | "cfg" | "conf" | "env" | "lock" | "properties" | "map" | "css" | "scss"
        | "html" | "htm" | "xhtml" | "svg" | "ipynb" | "pem" | "npmrc" | "gitignore" | "gitattributes" | "service"
        | "sum" | "mod" | "log" => FileKind::Data,
        _ if name.starts_with(".env.") => FileKind::Data,
        _ if name.starts_with("dockerfile") || name == "containerfile" => FileKind::Code(Language::Dockerfile),
        "bashrc" | "zshrc" | "profile" | "bash_profile" | "envrc" => FileKind::Code(Language::Shell),
        "" if matches!(name.as_str(), "license" | "licence" | "notice" | "readme" | "copying") => FileKind::Text,
        "gyp" | "gypi" => FileKind::Data,
        "" if matches!(name.as_str(), "rakefile" | "gemfile" | "podfile" | "fastfile" | "vagrantfile" | "brewfile") => {
            FileKind::Code(Language::Ruby)
        }
        "" if name == "sconstruct" => FileKind::Code(Language::Python),
        _ => FileKind::Code(Language::from_name(&extension)?),
    })
}

/// What a text is. A shebang outranks the name, except that Markdown is always read as Markdown.
pub(super) fn kind_of_text(path: &str, text: &str) -> FileKind {
    match (kind_by_name(path), interpreter(text)) {
        (Some(FileKind::Markdown), _) => FileKind::Markdown,
        (Some(FileKind::Code(named)), Some(Language::Other | Language::JavaScript)) if named != Language::Shell => {
            FileKind::Code(named)
        }
        (_, Some(language)) => FileKind::Code(language),
        (Some(kind), None) => kind,
        (None, None) => match text.trim_start().as_bytes() {
            [b'-', b'-', b'-', b'\n' | b'\r', ..] => FileKind::Markdown,
            [b'{' | b'[', b'\n' | b'\r' | b'"' | b'{', ..] | [b'<', b'?', b'x', ..] | [b'<', b'!', ..] => {
                FileKind::Data
            }
            _ => Language::guess(&text[..text.floor_char_boundary(GUESS_BYTES)]).map_or(FileKind::Text, FileKind::Code),
        },
    }
}

/// The language that a shebang names.
fn interpreter(text: &str) -> Option<Language> {
    let line = text.strip_prefix("#!").filter(|rest| !rest.starts_with('['))?.lines().next()?;
    let mut programs = line.split_whitespace().take(8).map(|word| file_name(word).to_ascii_lowercase());
    let language =
        programs.find_map(|program| match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "env" => None,
            "uv" => Some(Language::Python),
            name => Language::from_name(name),
        });
    Some(language.unwrap_or(Language::Other))
}
