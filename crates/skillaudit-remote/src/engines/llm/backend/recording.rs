//! Requests and answers as files, so that any model can answer them, at any time.
//!
//! `P.instructions.txt` is the fixed text. `P-R.request.txt` is what follows it, and `P-R.answer.json` is the answer.
//! P and R are hashes of those texts, so an answer is never replayed for another request.

use std::path::PathBuf;

use super::{Backend, Reply};
use crate::engines::evidence::digest;
use crate::engines::llm::prompt::Question;
use crate::engines::{Failure, user_file};

pub(in crate::engines::llm) struct Recording {
    pub(in crate::engines::llm) folder: PathBuf,
}

impl Recording {
    /// Gives the name of the request's file.
    pub(in crate::engines::llm) fn write(&self, question: &Question<'_>) -> Result<String, Failure> {
        let (preamble, (fixed, own)) = (question.preamble(), names(question));
        let request = format!("{own}.request.txt");
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| std::fs::write(self.folder.join(format!("{fixed}.instructions.txt")), preamble))
            .and_then(|()| std::fs::write(self.folder.join(&request), format!("{}\n", question.user)))
            .map_err(|error| Failure::new(format!("cannot write to {}: {error}", self.folder.display())))?;
        Ok(request)
    }
}

impl Backend for Recording {
    fn name(&self) -> String {
        "recorded answers".to_owned()
    }

    fn identity(&self) -> String {
        format!("{} in {:?}", self.name(), self.folder)
    }

    fn fails_as_a_whole(&self) -> bool {
        false
    }

    fn ask(&self, question: &Question<'_>) -> Result<Reply, Failure> {
        let path = self.folder.join(format!("{}.answer.json", names(question).1));
        user_file::read_text(&path).map(Reply::from).map_err(|error| user_file::unreadable(&path, error))
    }
}

fn names(question: &Question<'_>) -> (String, String) {
    let fixed = digest(&[&question.preamble()])[..8].to_owned();
    let own = format!("{fixed}-{}", &digest(&[question.user])[..24]);
    (fixed, own)
}
