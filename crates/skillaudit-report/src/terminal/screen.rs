//! Lines of styled text, wrapped to the terminal.

use anstyle::{AnsiColor, Style};
use skillaudit_model::{Finding, Outcome, Severity};
use unicode_width::UnicodeWidthStr;

use crate::Options;
use crate::text::{one_line, without_log_commands};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
pub(super) const RED: Style = AnsiColor::BrightRed.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default().bold();

pub(super) fn outcome_style(outcome: Outcome) -> Style {
    match outcome {
        Outcome::Pass => AnsiColor::Green.on_default().bold(),
        Outcome::Review => YELLOW,
        Outcome::Block => RED,
        Outcome::Error => AnsiColor::Magenta.on_default().bold(),
    }
}

pub(super) fn finding_style(finding: &Finding) -> Style {
    match (finding.outcome(), finding.severity) {
        (Outcome::Pass, _) => CYAN,
        (_, Severity::Medium) => YELLOW,
        _ => RED,
    }
}

/// All text passes through here, so none reaches the terminal unescaped.
pub(super) struct Screen {
    text: String,
    color: bool,
    pub(super) width: usize,
    pub(super) verbose: bool,
}

impl Screen {
    pub(super) fn new(options: &Options) -> Self {
        Self {
            text: String::new(),
            color: options.color,
            width: options.width.clamp(40, 160),
            verbose: options.verbose,
        }
    }

    /// One line, not wrapped.
    pub(super) fn line(&mut self, pieces: &[(Style, &str)]) {
        let mut line = String::new();
        for (style, text) in pieces.iter().filter(|(_, text)| !text.is_empty()) {
            // The leading character keeps a `::` in the middle of a line as it is.
            let guarded = format!("|{text}");
            let text = &one_line(&guarded)[1..];
            if self.color && *style != PLAIN {
                line.push_str(&format!("{style}{text}{style:#}"));
            } else {
                line.push_str(text);
            }
        }
        self.text.push_str(&without_log_commands(line.trim_end()));
        self.text.push('\n');
    }

    /// A paragraph that hangs from its label.
    pub(super) fn wrapped(&mut self, label: &[(Style, &str)], style: Style, text: &str) {
        let hang = " ".repeat(label.iter().map(|(_, text)| text.width()).sum());
        let room = self.width.saturating_sub(hang.len()).max(20);
        for (index, line) in wrap(&one_line(text), room).iter().enumerate() {
            let lead = if index == 0 { label } else { &[(PLAIN, hang.as_str())] };
            self.line(&[lead, &[(style, line.as_str())]].concat());
        }
    }

    /// An empty line, unless there is one already.
    pub(super) fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// Takes back an empty last line.
    pub(super) fn trim(&mut self) {
        if self.text.ends_with("\n\n") {
            self.text.pop();
        }
    }

    /// How many to show of a list that is cut at `usual` unless the report is verbose.
    pub(super) fn cap(&self, usual: usize) -> usize {
        if self.verbose { usize::MAX } else { usual }
    }

    /// Says how many of `all` a cap left out.
    pub(super) fn rest(&mut self, indent: &str, all: usize, cap: usize) {
        if all > cap {
            self.line(&[(PLAIN, indent), (DIM, &format!("… and {} more", all - cap))]);
        }
    }

    pub(super) fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }
}

/// Breaks at spaces, and inside a word only when it is wider than a line.
fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    let (mut line, mut used) = (String::new(), 0);
    for word in text.split(' ').filter(|word| !word.is_empty()) {
        if used > 0 && used + 1 + word.width() > width {
            lines.push(std::mem::take(&mut line));
            used = 0;
        } else if used > 0 {
            line.push(' ');
            used += 1;
        }
        for c in word.chars() {
            let columns = unicode_width::UnicodeWidthChar::width(c).unwrap_or(0);
            if used + columns > width {
                lines.push(std::mem::take(&mut line));
                used = 0;
            }
            line.push(c);
            used += columns;
        }
    }
    lines.extend((!line.is_empty()).then_some(line));
    lines
}
