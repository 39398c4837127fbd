use std::io::{self, Write};

use skillaudit_model::Audit;

use crate::{Format, Options, html, json, markdown, sarif, skillspector, terminal};

/// One format, as the pieces of text that make up a report.
pub(crate) trait Report: Send {
    /// What stands before the first entry of a batch.
    fn open(&mut self) -> String {
        String::new()
    }

    fn entry(&mut self, audit: &Audit) -> String;

    /// What stands after the last entry of a batch.
    fn close(&mut self) -> String {
        String::new()
    }

    /// The whole report of a run with one audit.
    fn single(&mut self, audit: &Audit) -> String {
        [self.open(), self.entry(audit), self.close()].concat()
    }
}

fn report(format: Format, options: &Options) -> Box<dyn Report> {
    match format {
        Format::Jsonl => Box::new(json::Lines),
        Format::Json => Box::new(json::Document::default()),
        Format::Terminal => Box::new(terminal::Terminal::new(options)),
        Format::Markdown => Box::new(markdown::Markdown::new(options)),
        Format::Html => Box::new(html::Book::default()),
        Format::Sarif => Box::new(sarif::Sarif::new(options)),
        Format::Skillspector => Box::new(skillspector::Skillspector::default()),
    }
}

/// The whole report of one audit.
pub fn render(format: Format, audit: &Audit, options: &Options) -> String {
    report(format, options).single(audit)
}

/// Streams the report of any number of audits, holding at most one of them.
pub struct Writer<W> {
    out: W,
    report: Box<dyn Report>,
    stage: Stage,
}

/// A lone audit reads differently from a batch, so the first waits until it is known which this is.
enum Stage {
    Empty,
    Lone(Box<Audit>),
    Batch,
}

impl<W: Write> Writer<W> {
    pub fn begin(format: Format, out: W, options: &Options) -> io::Result<Self> {
        let mut writer = Self { out, report: report(format, options), stage: Stage::Empty };
        if format == Format::Jsonl {
            writer.become_batch()?;
        }
        Ok(writer)
    }

    pub fn audit(&mut self, audit: &Audit) -> io::Result<()> {
        if matches!(self.stage, Stage::Empty) {
            self.stage = Stage::Lone(Box::new(audit.clone()));
            return Ok(());
        }
        self.become_batch()?;
        self.out.write_all(self.report.entry(audit).as_bytes())?;
        self.out.flush()
    }

    /// Ends the report and hands back the flushed output.
    pub fn finish(mut self) -> io::Result<W> {
        let rest = if let Stage::Lone(audit) = &self.stage {
            self.report.single(audit)
        } else {
            self.become_batch()?;
            self.report.close()
        };
        self.out.write_all(rest.as_bytes())?;
        self.out.flush()?;
        Ok(self.out)
    }

    fn become_batch(&mut self) -> io::Result<()> {
        match std::mem::replace(&mut self.stage, Stage::Batch) {
            Stage::Batch => Ok(()),
            Stage::Empty => self.out.write_all(self.report.open().as_bytes()),
            Stage::Lone(first) => {
                self.out.write_all([self.report.open(), self.report.entry(&first)].concat().as_bytes())
            }
        }
    }
}
