//! The audit page: one file with no script, no request and no `style` attribute.

mod checklist;
mod flows;
mod patterns;
mod site;
mod view;

use std::fmt;
use std::sync::LazyLock;

use askama::Template;
use askama::filters::{Escaper, Html};
use base64::Engine;
use sha2::{Digest, Sha256};
use skillaudit_model::{Audit, printable};

pub(crate) use self::site::Book;
pub use self::site::Site;
use crate::text::{PARAGRAPH, clip, outcome_title, short};

/// The exact text of a page's one `<style>` element.
pub const STYLESHEET: &str = include_str!("../../templates/style.css");

/// What a service adds to a page. Each field is trusted HTML, already escaped.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// Links for the top bar.
    pub nav: String,
    /// A block under an audit's overview.
    pub aside: String,
    /// More elements for `<head>`.
    pub head: String,
}

/// The audit page, for a service that sends its own `Content-Security-Policy`.
pub fn page(audit: &Audit, frame: &Frame) -> String {
    layout(&title(audit), &view::Sheet::new(audit, "", &frame.aside).to_string(), frame)
}

/// The audit page of a registry: under the trusted HTML `banner`, headed by the audit's `path` and not by the name that
/// the skill claims, and with its rules and hosts linked to the registry's search.
pub fn registry_page(audit: &Audit, frame: &Frame, banner: &str) -> String {
    let sheet = view::Sheet::new(audit, "", &frame.aside).in_registry();
    layout(&short(&audit.path), &format!("{banner}{sheet}"), frame)
}

/// Any other page in the same dress. `title` is escaped; `body` is trusted HTML.
pub fn layout(title: &str, body: &str, frame: &Frame) -> String {
    Layout { title, body, frame, standalone: false }.to_string()
}

/// The strictest `Content-Security-Policy` header under which the pages and their forms work.
pub fn content_security_policy() -> String {
    format!("{}; form-action 'self'; frame-ancestors 'none'", policy())
}

/// The part of the policy that a file can state about itself.
fn policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        // Browsers hash the text after normalising its line ends.
        let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(STYLESHEET.replace("\r\n", "\n")));
        format!("default-src 'none'; style-src 'sha256-{hash}'; img-src data:; base-uri 'none'")
    });
    &POLICY
}

fn standalone(title: &str, body: &str, frame: &Frame) -> String {
    Layout { title, body, frame, standalone: true }.to_string()
}

fn title(audit: &Audit) -> String {
    format!("{}: {}", outcome_title(audit.outcome), short(&audit.name))
}

#[derive(Template)]
#[template(path = "layout.html")]
struct Layout<'a> {
    title: &'a str,
    body: &'a str,
    frame: &'a Frame,
    standalone: bool,
}

/// The templates' escaper: every value is cut to size and made printable, then escaped for HTML and for CI logs.
#[derive(Clone, Copy)]
pub(crate) struct Escape;

impl Escaper for Escape {
    fn write_escaped_str<W: fmt::Write>(&self, mut out: W, text: &str) -> fmt::Result {
        let text = clip(text, 2 * PARAGRAPH);
        let text = printable(&text);
        let mut written = 0;
        for (at, byte) in text.bytes().enumerate() {
            let replacement = match byte {
                b'\n' => " ",
                b'[' => "&#91;",
                b':' if text[at + 1..].starts_with(':') => "&#58;",
                _ => continue,
            };
            Html.write_escaped_str(&mut out, &text[written..at])?;
            out.write_str(replacement)?;
            written = at + 1;
        }
        Html.write_escaped_str(out, &text[written..])
    }
}
