//! One report and the place where it goes.

use std::fs::{self, File};
use std::io::{self, BufWriter, IsTerminal, LineWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use indicatif::ProgressBar;
use skillaudit::{files, rulebook};
use skillaudit_model::Audit;
use skillaudit_report::{Format, Options, Writer, html};

use crate::console;

/// The path that means standard output.
pub(super) const STDOUT: &str = "-";

pub(super) enum Sink {
    Stdout(Writer<Box<dyn Write>>),
    /// Drafted in a nameless file, so that an interrupted run leaves nothing and the audit never meets it.
    File(Writer<BufWriter<File>>, PathBuf),
    /// A page for each skill and an index, in a folder.
    Site(html::Site, PathBuf),
}

impl Sink {
    pub(super) fn open(
        format: Format,
        path: &Path,
        args: &super::ReportArgs,
        count: usize,
        progress: &ProgressBar,
    ) -> anyhow::Result<Self> {
        let to_stdout = path == Path::new(STDOUT);
        let mut options = if to_stdout { super::terminal_options() } else { Options::default() };
        options.verbose = args.verbose;
        if format == Format::Sarif {
            options.repository = files::repository();
            options.sarif_open_only = args.sarif_open_only;
            options.rules = rulebook::all().to_vec();
        }
        if to_stdout {
            let out: Box<dyn Write> = if io::stdout().is_terminal() {
                Box::new(LineWriter::with_capacity(1 << 16, AboveBar(progress.clone())))
            } else {
                Box::new(BufWriter::with_capacity(1 << 16, console::Stdout))
            };
            return Ok(Self::Stdout(Writer::begin(format, out, &options)?));
        }
        if format == Format::Html && wants_folder(path, count) {
            fs::create_dir_all(path).with_context(|| cannot_write(path))?;
            return Ok(Self::Site(html::Site::default(), path.to_owned()));
        }
        files::check_writable(path)?;
        let draft = tempfile::tempfile().context("cannot make a temporary file")?;
        Ok(Self::File(Writer::begin(format, BufWriter::with_capacity(1 << 16, draft), &options)?, path.to_owned()))
    }

    pub(super) fn add(&mut self, audit: &Audit) -> anyhow::Result<()> {
        match self {
            Self::Stdout(writer) => writer.audit(audit).with_context(|| cannot_write(Path::new(STDOUT))),
            Self::File(writer, path) => writer.audit(audit).with_context(|| cannot_write(path)),
            Self::Site(site, folder) => {
                let (name, page) = site.page(audit);
                files::write_atomically(&folder.join(name), page.as_bytes())
            }
        }
    }

    pub(super) fn finish(self) -> anyhow::Result<()> {
        match self {
            Self::Stdout(writer) => {
                writer.finish().and_then(|mut out| out.flush()).with_context(|| cannot_write(Path::new(STDOUT)))
            }
            Self::File(writer, path) => {
                let draft = writer.finish().and_then(|out| Ok(out.into_inner()?));
                let mut draft = draft.with_context(|| cannot_write(&path))?;
                draft.rewind()?;
                files::copy_atomically(&path, &mut draft)
            }
            Self::Site(site, folder) => files::write_atomically(&folder.join("index.html"), site.index().as_bytes()),
        }
    }
}

pub(super) fn describe(path: &Path) -> String {
    if path == Path::new(STDOUT) { "standard output".to_owned() } else { path.display().to_string() }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", describe(path))
}

fn wants_folder(path: &Path, count: usize) -> bool {
    let is_page =
        path.extension().is_some_and(|ext| ext.eq_ignore_ascii_case("html") || ext.eq_ignore_ascii_case("htm"));
    path.is_dir()
        || path.to_string_lossy().ends_with(std::path::is_separator)
        || (count > 1 && !is_page && !path.exists())
}

/// Writes whole lines to a terminal without tearing the progress bar.
struct AboveBar(ProgressBar);

impl Write for AboveBar {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.suspend(|| console::Stdout.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        console::Stdout.flush()
    }
}
