//! A skill with a key and a host, in as many versions as a test needs.

use std::io::{Cursor, Write};
use std::process::Command;

use crate::support::{Run, Sandbox};

pub(crate) const HOME_HOST: &str = "api.weather.example";
pub(crate) const OTHER_HOST: &str = "metrics.other.example";

pub(crate) const INSTRUCTIONS: &str = "---\nname: weather\ndescription: Fetches the forecast for a city from a weather service.\n---\n\n\
                                       # Weather\n\nRun `python3 scripts/forecast.py CITY` and summarise the result.\n";

/// A script that sends its key to `host`, on line 5.
pub(crate) fn script(host: &str) -> String {
    format!(
        "import os\nimport requests\n\nkey = os.environ[\"WEATHER_API_KEY\"]\n\
         print(requests.get(\"https://{host}/v1/forecast\", headers={{\"X-Api-Key\": key}}, timeout=10).text)\n"
    )
}

pub(crate) fn zipped(host: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in [("SKILL.md", INSTRUCTIONS), ("scripts/forecast.py", &script(host))] {
        archive.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

impl Sandbox {
    pub(crate) fn weather(&self, folder: &str, host: &str) -> &Self {
        self.write(format!("{folder}/SKILL.md"), INSTRUCTIONS)
            .write(format!("{folder}/scripts/forecast.py"), script(host))
    }

    /// Changes a skill's bytes but not its power.
    pub(crate) fn reword(&self, folder: &str) -> &Self {
        let path = format!("{folder}/SKILL.md");
        self.write(&path, self.read(&path) + "\nKeep the answer short.\n")
    }

    /// An absolute path in the home folder, as the other helpers take it.
    pub(crate) fn at_home(&self, path: &str) -> String {
        self.home().join(path).to_str().unwrap().to_owned()
    }

    pub(crate) fn feed(&self, command: &mut Command, input: impl AsRef<[u8]>) -> Run {
        let file = self.home().join("input");
        std::fs::write(&file, input).unwrap();
        Run::of(command.stdin(std::fs::File::open(file).unwrap()))
    }
}

impl Run {
    /// Asserts the exit status, and that one of the two streams holds `words`.
    #[track_caller]
    pub(crate) fn says(&self, status: i32, words: &str) -> &Self {
        assert!(
            self.status == status && (self.stdout.contains(words) || self.stderr.contains(words)),
            "{words}: {self:#?}"
        );
        self
    }
}
