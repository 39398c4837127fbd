//! The packages that manifests ask for, and the registries that they come from.

use super::{Node, Reader};
use crate::facts::{Act, Ecosystem, Package, Trigger};
use crate::span::Span;

pub(super) fn package(ecosystem: Ecosystem, name: &str, version: Option<&str>) -> Package {
    let version = version.map(str::trim).filter(|version| !version.is_empty());
    let pinned = version.is_some_and(|version| is_exact(version, ecosystem)) || has_commit(name);
    let version = version.map(|version| version.trim_start_matches('=').trim().to_owned());
    Package { ecosystem, name: name.to_owned(), version, pinned, registry: None, replaces_registry: false, runs: false }
}

fn has_commit(text: &str) -> bool {
    text.rsplit(['@', '#', ':', '='])
        .next()
        .is_some_and(|last| last.len() >= 40 && last.chars().all(|c| c.is_ascii_hexdigit()))
}

fn is_exact(version: &str, ecosystem: Ecosystem) -> bool {
    let number = version.trim_start_matches(['=', 'v', ' ']);
    let is_number = number.starts_with(|c: char| c.is_ascii_digit())
        && !number.contains(['*', ',', '|', ' '])
        && !number.ends_with(".x");
    has_commit(version)
        || is_number
            && match ecosystem {
                Ecosystem::Cargo => version.starts_with('='),
                Ecosystem::Npm => number.matches('.').count() >= 2,
                _ => true,
            }
}

/// `name@1.2`, `name>=1` or `image:tag`.
pub(super) fn split_version(spec: &str, ecosystem: Ecosystem) -> (&str, Option<&str>) {
    let spec = spec.trim();
    let split = match ecosystem {
        _ if spec.contains("://") => None,
        Ecosystem::PyPi => {
            let end = spec.find(['=', '<', '>', '~', '!', '[', ' ', '(', '@']).unwrap_or(spec.len());
            let version = spec[end..].rsplit(']').next().unwrap_or_default();
            Some((&spec[..end], version.trim_matches([' ', '(', ')', '@'])))
        }
        Ecosystem::Docker => spec.split_once('@').or(spec.rsplit_once(':').filter(|(_, tag)| !tag.contains('/'))),
        _ => spec.rsplit_once('@').filter(|(name, _)| !name.is_empty()),
    };
    split.map_or((spec, None), |(name, version)| (name, Some(version)))
}

impl Reader<'_> {
    fn install(&mut self, package: Package, span: Span) {
        if !package.name.is_empty() && !package.name.starts_with(['.', '/', '$']) {
            self.fact(Act::Install(package), span, Trigger::Instructed);
        }
    }

    fn registry(&mut self, ecosystem: Ecosystem, url: &str, span: Span) {
        let url = url.trim_matches([' ', '"', '\'', '=']);
        if url.contains("://") {
            self.fact(Act::SetRegistry { ecosystem, url: url.to_owned() }, span, Trigger::Instructed);
        }
    }

    /// One line of a requirements file.
    fn requirement(&mut self, line: &str, span: Span) {
        let line = line.split(" #").next().unwrap_or_default().split([';', '\\']).next().unwrap_or_default();
        let line = line.split(" --hash").next().unwrap_or_default().trim_start_matches("-e ").trim();
        let index = ["--extra-index-url", "--index-url", "--find-links", "-i", "-f"]
            .iter()
            .find_map(|flag| line.strip_prefix(flag));
        if let Some(url) = index {
            self.registry(Ecosystem::PyPi, url, span);
        } else if let Some(url) = line.split([' ']).find(|word| word.contains("://")).filter(|_| !line.starts_with('#'))
        {
            self.install(package(Ecosystem::PyPi, url.split("#egg=").next().unwrap_or(url), None), span);
        } else if line.starts_with(|c: char| c.is_ascii_alphanumeric()) {
            let (name, version) = split_version(line, Ecosystem::PyPi);
            if version.is_none_or(|version| version.is_empty() || version.contains(|c: char| c.is_ascii_digit())) {
                self.install(package(Ecosystem::PyPi, name, version), span);
            }
        }
    }

    /// The dependencies in a Python script's own header, which `uv run` installs.
    fn script_header(&mut self) {
        let header = self.lines().take(200).skip_while(|(_, line)| *line != "# /// script").skip(1);
        let listed =
            header.take_while(|(_, line)| *line != "# ///").skip_while(|(_, line)| !line.contains("dependencies"));
        for (span, line) in listed {
            line.split(['"', '\'']).skip(1).step_by(2).for_each(|item| self.requirement(item, span));
            if line.ends_with(']') {
                break;
            }
        }
    }

    pub(super) fn dependency_lines(&mut self) {
        if self.name.ends_with(".py") && !self.is_vendored() {
            self.script_header();
        }
        let name = self.name.clone();
        let is_requirements = (name.contains("requirements") || self.is_in("requirements"))
            && (name.ends_with(".txt") || name.ends_with(".in"));
        let settings = match name.as_str() {
            ".npmrc" | ".yarnrc" | ".yarnrc.yml" | "bunfig.toml" => Some(Ecosystem::Npm),
            "pip.conf" | "pip.ini" => Some(Ecosystem::PyPi),
            _ => None,
        };
        if self.is_vendored() || !(is_requirements || settings.is_some() || name == "go.mod" || name == "gemfile") {
            return;
        }
        for (span, line) in self.lines().filter(|(_, line)| !line.starts_with(['#', ';'])) {
            if is_requirements {
                self.requirement(line, span);
            } else if let Some(ecosystem) = settings {
                let (key, url) = line.split_at(line.find("http").unwrap_or_default());
                if ["registry", "index-url", "index_url"].iter().any(|word| key.to_ascii_lowercase().contains(word)) {
                    self.registry(ecosystem, url, span);
                }
            } else if name == "go.mod" {
                let mut words =
                    line.rsplit("=>").next().unwrap_or(line).split_whitespace().skip_while(|word| *word == "require");
                if let (Some(module), Some(version)) = (words.next(), words.next())
                    && module.contains('.')
                    && version.starts_with('v')
                {
                    self.install(package(Ecosystem::Go, module, Some(version)), span);
                }
            } else {
                let mut quoted = line.split(['"', '\'']).skip(1).step_by(2);
                match (line.split([' ', '(']).next(), quoted.next(), quoted.next()) {
                    (Some("source"), Some(url), _) => self.registry(Ecosystem::Gem, url, span),
                    (Some("gem"), Some(_), Some(url)) if url.contains("://") => {
                        self.install(package(Ecosystem::Gem, url, None), span)
                    }
                    (Some("gem"), Some(gem), version) => self.install(package(Ecosystem::Gem, gem, version), span),
                    _ => {}
                }
            }
        }
    }

    pub(super) fn dependency_tables(&mut self, root: &Node) {
        let (ecosystem, tables): (_, &[&str]) = match self.name.as_str() {
            _ if self.is_vendored() => return,
            "package.json" => (Ecosystem::Npm, &["dependencies|devDependencies|optionalDependencies"]),
            "composer.json" => (Ecosystem::Composer, &["require|require-dev"]),
            "cargo.toml" => (
                Ecosystem::Cargo,
                &[
                    "dependencies|dev-dependencies|build-dependencies",
                    "workspace.dependencies",
                    "target.*.dependencies",
                ],
            ),
            "pipfile" => (Ecosystem::PyPi, &["packages|dev-packages"]),
            "pyproject.toml" | "uv.toml" => {
                for path in ["project.dependencies", "project.optional-dependencies.*", "dependency-groups.*"] {
                    root.select_items(path).for_each(|item| self.requirement(item.text(), item.span));
                }
                (Ecosystem::PyPi, &["tool.poetry.dependencies|dev-dependencies", "tool.poetry.group.*.dependencies"])
            }
            "environment.yml" | "environment.yaml" => {
                return root.select_items("dependencies.pip").for_each(|item| self.requirement(item.text(), item.span));
            }
            name if name.contains("compose") => return self.images(root),
            _ => return,
        };
        for (name, spec) in tables.iter().flat_map(|path| root.select(path)).flat_map(Node::entries) {
            self.table_entry(ecosystem, name, spec);
        }
        if ecosystem == Ecosystem::PyPi {
            for path in [
                "tool.uv.index-url|extra-index-url",
                "tool.uv|poetry|pdm.index|source.url",
                "index-url|extra-index-url",
                "index|source.url",
            ] {
                root.select_items(path).for_each(|url| self.registry(ecosystem, url.text(), url.span));
            }
        }
    }

    fn table_entry(&mut self, ecosystem: Ecosystem, name: &Node, spec: &Node) {
        let version = spec.get("version").unwrap_or(spec).text();
        let is_local = ["file:", "link:", "workspace:", "."].iter().any(|prefix| version.starts_with(prefix))
            || spec.get("path").or(spec.get("workspace")).is_some();
        if is_local || matches!(name.text(), "python" | "php") {
            return;
        }
        let named = if let Some(url) = spec.get("git").or(spec.get("url")) {
            package(ecosystem, url.text(), spec.get("rev").map(Node::text))
        } else if let Some(alias) = version.strip_prefix("npm:") {
            let (name, version) = split_version(alias, ecosystem);
            package(ecosystem, name, version)
        } else if version.contains('/') {
            package(ecosystem, version, None)
        } else {
            package(ecosystem, spec.get("package").unwrap_or(name).text(), Some(version))
        };
        self.install(named, name.through(spec));
    }

    fn images(&mut self, root: &Node) {
        for service in root.select("services.*").into_iter().filter(|service| service.get("build").is_none()) {
            for image in service.select("image") {
                let (name, tag) = split_version(image.text(), Ecosystem::Docker);
                self.install(Package { runs: true, ..package(Ecosystem::Docker, name, tag) }, image.span);
            }
        }
    }
}
