//! A batch: an index and a page for each skill, as a folder or as one document.

use askama::Template;
use sha2::{Digest, Sha256};
use skillaudit_model::{Audit, Outcome, Risk};

use super::view::Sheet;
use super::{Frame, Layout, standalone, title};
use crate::text::{count, outcome_title, short};
use crate::writer::Report;
use crate::{Totals, group};

/// The pages of a batch, as files of one folder. It keeps a row for each, not the audit.
#[derive(Default, Template)]
#[template(path = "index.html")]
pub struct Site {
    rows: Vec<Row>,
    totals: Totals,
}

struct Row {
    link: String,
    name: String,
    path: String,
    outcome: Outcome,
    risk: Risk,
    headline: String,
    caveats: String,
}

impl Site {
    /// The file name and the text of a skill's page. The name is plain ASCII and depends only on the skill's path.
    pub fn page(&mut self, audit: &Audit) -> (String, String) {
        let file_name = format!("{}.html", slug(&audit.path));
        self.list(audit, file_name.clone());
        let frame = Frame { nav: r#"<a href="index.html">All skills</a>"#.to_owned(), ..Frame::default() };
        (file_name, standalone(&title(audit), &Sheet::new(audit, "", "").to_string(), &frame))
    }

    /// The text of `index.html`.
    pub fn index(&self) -> String {
        standalone(&format!("Audit of {}", count(self.totals.skills, "skill")), &self.to_string(), &Frame::default())
    }

    fn list(&mut self, audit: &Audit, link: String) {
        self.totals.add(audit);
        self.rows.push(Row {
            link,
            name: short(if audit.name.trim().is_empty() { &audit.path } else { &audit.name }),
            path: short(&audit.path),
            outcome: audit.outcome,
            risk: audit.risk,
            headline: group::headline(audit),
            caveats: group::caveats(audit).join(", "),
        });
    }

    /// Each outcome that occurs with its rows; what passed comes last.
    fn sections(&self) -> Vec<(Outcome, Vec<&Row>)> {
        let order = [Outcome::Block, Outcome::Error, Outcome::Review, Outcome::Pass];
        let with_rows = |outcome| (outcome, self.rows.iter().filter(|row| row.outcome == outcome).collect::<Vec<_>>());
        order.into_iter().map(with_rows).filter(|(_, rows)| !rows.is_empty()).collect()
    }
}

fn slug(path: &str) -> String {
    let folder = path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default();
    let words: Vec<_> = folder.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut name = if words.is_empty() { "skill".to_owned() } else { words.join("-").to_ascii_lowercase() };
    name.truncate(48);
    format!("{name}-{}", hex::encode(&Sha256::digest(path)[..8]))
}

/// A batch in one document. The index can only be written last; the styles show it first, and one page at a time.
#[derive(Default)]
pub(crate) struct Book {
    site: Site,
}

impl Book {
    /// The document's text before and after its body.
    fn covers() -> (String, String) {
        const BODY: &str = "<!--body-->";
        let frame = Frame { nav: r##"<a href="#index">All skills</a>"##.to_owned(), ..Frame::default() };
        let document = Layout { title: "Skill audits", body: BODY, frame: &frame, standalone: true }.to_string();
        let (front, back) = document.split_once(BODY).unwrap_or_default();
        (front.to_owned(), back.to_owned())
    }
}

impl Report for Book {
    fn single(&mut self, audit: &Audit) -> String {
        standalone(&title(audit), &Sheet::new(audit, "", "").to_string(), &Frame::default())
    }

    fn open(&mut self) -> String {
        Self::covers().0
    }

    fn entry(&mut self, audit: &Audit) -> String {
        let id = format!("skill-{}", self.site.rows.len() + 1);
        self.site.list(audit, format!("#{id}"));
        format!("<div class=\"leaf\" id=\"{id}\">{}</div>\n", Sheet::new(audit, &format!("{id}-"), ""))
    }

    fn close(&mut self) -> String {
        format!("{}{}", self.site, Self::covers().1)
    }
}
