//! The order in which files are shown: what loads or runs first, and each script behind the text that calls it.

use std::collections::{HashMap, HashSet, VecDeque};

use skillaudit_model::{Audit, Material};

/// A name that this many files share says nothing about which is meant.
const MOST_NAMESAKES: usize = 64;

/// A file or a decoded layer in its turn.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) material: &'a Material,
    /// For a script, the file and line that first name it.
    pub(super) caller: Option<(&'a Material, u32)>,
}

/// Each group is a file and the scripts that it leads to, with their decoded layers. Every material is in one.
pub(super) fn groups<'a>(audit: &Audit, materials: &'a [Material]) -> Vec<Vec<Entry<'a>>> {
    let files: Vec<&Material> = materials.iter().filter(|material| material.layer.is_none()).collect();
    let mut layers: HashMap<&str, Vec<&Material>> = HashMap::new();
    for layer in materials.iter().filter(|material| material.layer.is_some()) {
        layers.entry(&layer.file).or_default().push(layer);
    }
    let scripts: HashSet<&str> =
        audit.coverage.files.iter().filter(|file| file.executable).map(|file| file.path.as_str()).collect();
    let is_script = |file: usize| scripts.contains(files[file].file.as_str());
    let names = Names::of(&files);

    let (first, mut rest) = starts(audit, &files);
    rest.sort_by_key(|&file| !is_script(file));
    let (mut led_to, mut rest) = (VecDeque::from(first), rest.into_iter());
    let mut shown = vec![false; files.len()];
    let mut groups = Vec::new();
    while let Some(start) = led_to.pop_front().or_else(|| rest.next()) {
        let mut group = Vec::new();
        let mut calls = VecDeque::from([(start, None)]);
        while let Some((file, caller)) = calls.pop_front() {
            if std::mem::replace(&mut shown[file], true) {
                continue;
            }
            let material = files[file];
            group.push(Entry { material, caller });
            let decoded = layers.remove(material.file.as_str()).unwrap_or_default();
            group.extend(decoded.into_iter().map(|material| Entry { material, caller: None }));
            for (named, line) in names.in_file(material).filter(|&(named, _)| !shown[named]) {
                if is_script(named) {
                    calls.push_back((named, Some((material, line))));
                } else {
                    led_to.push_back(named);
                }
            }
        }
        groups.extend((!group.is_empty()).then_some(group));
    }
    let orphans = materials.iter().filter(|material| layers.contains_key(material.file.as_str()));
    groups.extend(orphans.map(|material| vec![Entry { material, caller: None }]));
    groups
}

/// The manual, what runs unprompted and what the agent can call up; and then the other files.
fn starts(audit: &Audit, files: &[&Material]) -> (Vec<usize>, Vec<usize>) {
    let sheet = &audit.authority;
    let unprompted: HashSet<&str> =
        sheet.unprompted.iter().flat_map(|power| &power.places).map(|place| place.file.as_str()).collect();
    let invoked: HashSet<&str> = sheet.invocation.iter().map(|entry| entry.file.as_str()).collect();
    let rank = |&file: &usize| {
        let path = files[file].file.as_str();
        [path.eq_ignore_ascii_case("SKILL.md"), unprompted.contains(path), invoked.contains(path)]
            .iter()
            .position(|&is| is)
    };
    let (mut first, rest): (Vec<usize>, Vec<usize>) = (0..files.len()).partition(|file| rank(file).is_some());
    first.sort_by_key(rank);
    (first, rest)
}

/// Finds files by the names that other files call them.
struct Names<'a> {
    files: &'a [&'a Material],
    by_name: HashMap<&'a str, Vec<usize>>,
    /// An import leaves out the extension.
    by_stem: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Names<'a> {
    fn of(files: &'a [&'a Material]) -> Self {
        let mut names = Self { files, by_name: HashMap::new(), by_stem: HashMap::new() };
        for (index, material) in files.iter().enumerate() {
            let name = last(&material.file, '/');
            names.by_name.entry(name).or_default().push(index);
            names.by_stem.entry(name.split('.').next().unwrap_or(name)).or_default().push(index);
        }
        names
    }

    /// The files that `material` names, each with the line.
    fn in_file(&self, material: &'a Material) -> impl Iterator<Item = (usize, u32)> {
        (1..).zip(material.text.lines()).flat_map(move |(number, line)| {
            let imports = line.contains("import ") || line.contains("require(");
            let words = line.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c));
            words.filter_map(move |word| Some((self.resolve(word.trim_end_matches('.'), imports, material)?, number)))
        })
    }

    /// Of several files with the name, the one whose path fits best, and then the nearest.
    fn resolve(&self, word: &str, imports: bool, from: &Material) -> Option<usize> {
        let name = Some(last(word, '/')).filter(|name| !name.is_empty())?;
        let is_path = word.contains(['.', '/']);
        let namesakes = self.by_name.get(name).filter(|_| is_path);
        let namesakes = namesakes.or_else(|| self.by_stem.get(last(name, '.')).filter(|_| imports))?;
        let fit = |&file: &usize| {
            let path = &self.files[file].file;
            let tail = path.rsplit('/').zip(word.rsplit('/')).take_while(|(ours, theirs)| ours == theirs).count();
            (tail, path.split('/').zip(from.file.split('/')).take_while(|(ours, theirs)| ours == theirs).count())
        };
        namesakes.iter().copied().max_by_key(fit).filter(|_| namesakes.len() <= MOST_NAMESAKES)
    }
}

fn last(text: &str, separator: char) -> &str {
    text.rsplit(separator).next().unwrap_or(text)
}
