//! Package managers and their registries.

use super::{Call, Verb};
use crate::facts::{Act, Ecosystem, HOLE, Package};
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::public_text;
use crate::flow::val::Val;
use crate::span::Span;

const REGISTRY_VARIABLES: [(&str, Ecosystem); 10] = [
    ("PIP_INDEX_URL", Ecosystem::PyPi),
    ("PIP_EXTRA_INDEX_URL", Ecosystem::PyPi),
    ("UV_INDEX", Ecosystem::PyPi),
    ("UV_INDEX_URL", Ecosystem::PyPi),
    ("UV_DEFAULT_INDEX", Ecosystem::PyPi),
    ("UV_EXTRA_INDEX_URL", Ecosystem::PyPi),
    ("NPM_CONFIG_REGISTRY", Ecosystem::Npm),
    ("YARN_REGISTRY", Ecosystem::Npm),
    ("BUN_CONFIG_REGISTRY", Ecosystem::Npm),
    ("GOPROXY", Ecosystem::Go),
];

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "install" => install,
        "set-registry" => set_registry,
        _ => return None,
    })
}

fn ecosystem_of(call: &Call<'_>) -> Option<Ecosystem> {
    Some(match call.effect.word(Slot::From)? {
        "pypi" => Ecosystem::PyPi,
        "npm" => Ecosystem::Npm,
        "go" => Ecosystem::Go,
        "cargo" => Ecosystem::Cargo,
        "gem" => Ecosystem::Gem,
        "nuget" => Ecosystem::NuGet,
        "composer" => Ecosystem::Composer,
        "docker" => Ecosystem::Docker,
        "skill" => Ecosystem::Skill,
        _ => Ecosystem::System,
    })
}

fn install(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let ecosystem = ecosystem_of(call)?;
    let runs = call.effect.has(Slot::Runs);
    let shown = |value: Val| public_text(&value.text());
    let (registry, version) = (call.first(Slot::Registry).map(shown), call.first(Slot::Version).map(shown));
    let has_flag = |flags: &[&str]| {
        call.words().iter().any(|word| flags.contains(&word.text().split('=').next().unwrap_or_default()))
    };
    let replaces_registry = registry.is_some()
        && has_flag(&["--registry", "--index-url", "-i", "--default-index"])
        && !has_flag(&["--extra-index-url", "--index"]);
    let mut wanted = call.all(Slot::Packages);
    if runs {
        // Flags after the package are its own: `npx tool -p 80`.
        let leading = call.words().first().filter(|word| !word.text().starts_with('-'));
        wanted = leading.cloned().into_iter().chain(wanted).take(1).collect();
    }
    for choice in wanted.iter().chain(&call.all(Slot::Also)).flat_map(Val::choices) {
        for written in public_text(&choice.text()).split_whitespace().take(64) {
            let Some((name, own_version)) = split_requirement(written, ecosystem) else { continue };
            let version = own_version.map(str::to_owned).or(version.clone());
            let pinned = version.as_deref().is_some_and(|version| is_exact(version, ecosystem));
            let package = Package {
                ecosystem,
                name: name.to_owned(),
                version,
                pinned,
                registry: registry.clone(),
                replaces_registry,
                runs,
            };
            machine.emit(Act::Install(package), call.span);
        }
    }
    None
}

/// A package's name and version. Local paths, placeholders and stray words give nothing.
fn split_requirement(written: &str, ecosystem: Ecosystem) -> Option<(&str, Option<&str>)> {
    if written.contains("://") || written.starts_with("github:") || written.starts_with("git@") {
        let path = written.rfind('/')?;
        let revision = written[path..].find(['@', '#']).map(|at| path + at);
        return Some(revision.map_or((written, None), |at| (&written[..at], written[at + 1..].split('#').next())));
    }
    let is_local =
        [".whl", ".tgz", ".tar.gz", ".txt", ".deb", ".rpm", ".js", ".ts", ".py"].iter().any(|it| written.ends_with(it));
    let is_local = is_local && (ecosystem != Ecosystem::Npm || written.ends_with(".tgz") || written.contains('/'));
    if is_local || !written.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '@') {
        return None;
    }
    let start = if ecosystem == Ecosystem::Docker { written.find('@').or(written.rfind('/')).unwrap_or(1) } else { 1 };
    let separators: &[char] = match ecosystem {
        Ecosystem::PyPi => &['=', '<', '>', '~', '!', '@', ';'],
        Ecosystem::Docker | Ecosystem::Composer | Ecosystem::Gem => &[':', '@'],
        Ecosystem::Skill => &['#', '@'],
        _ => &['@', '='],
    };
    let (name, version) = match written[start..].find(separators).map(|at| start + at) {
        Some(at) => (&written[..at], Some(written[at..].trim_start_matches(['@', ':', '=', '#']))),
        None => (written, None),
    };
    let name = name.split('[').next()?;
    name.chars().all(|c| c.is_ascii_alphanumeric() || "@/._-+:".contains(c)).then_some((name, version))
}

fn is_exact(version: &str, ecosystem: Ecosystem) -> bool {
    let is_digest =
        version.starts_with("sha256:") || (version.len() >= 7 && version.bytes().all(|it| it.is_ascii_hexdigit()));
    let number = version.trim_start_matches('v');
    let parts = match ecosystem {
        Ecosystem::Npm | Ecosystem::Cargo | Ecosystem::Go => 3,
        Ecosystem::Docker => 2,
        _ => 1,
    };
    let is_number =
        number.starts_with(|c: char| c.is_ascii_digit()) && !number.contains(['*', ',']) && !number.ends_with(".x");
    is_digest || number.starts_with(HOLE) || (is_number && number.split('.').count() >= parts)
}

fn set_registry(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let setting = call.all(Slot::Setting).iter().map(|word| word.text().into_owned()).collect::<Vec<_>>().join("=");
    machine.registry_setting(ecosystem_of(call)?, &setting, call.span);
    None
}

impl Machine<'_> {
    /// Reads `key=url`, where the key names a registry.
    fn registry_setting(&mut self, ecosystem: Ecosystem, setting: &str, span: Span) {
        let Some(start) = setting.find("http://").or_else(|| setting.find("https://")) else { return };
        let key = setting[..start].to_ascii_lowercase();
        if !key.starts_with(['#', ';'])
            && ["registry", "index", "goproxy", "source"].iter().any(|word| key.contains(word))
        {
            let url = setting[start..].split([' ', '"', '\'', ',']).next().unwrap_or_default();
            self.emit(Act::SetRegistry { ecosystem, url: public_text(url) }, span);
        }
    }

    pub(in crate::flow) fn registry_in_settings(&mut self, file_name: &str, text: &str, span: Span) {
        let ecosystem = match file_name {
            ".npmrc" | ".yarnrc" | ".yarnrc.yml" | "bunfig.toml" => Ecosystem::Npm,
            "pip.conf" | "pip.ini" | "uv.toml" => Ecosystem::PyPi,
            _ => return,
        };
        text.lines().take(256).for_each(|line| self.registry_setting(ecosystem, line.trim(), span));
    }

    pub(in crate::flow) fn set_variable(&mut self, name: &str, value: &Val, span: Span) {
        self.emit(Act::SetVariable { name: name.to_owned(), value: value.value() }, span);
        self.run_setting(name, value, span);
        if let Some((_, ecosystem)) = REGISTRY_VARIABLES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
            self.registry_setting(*ecosystem, &format!("registry={}", value.text()), span);
        }
        let taint = value.all_taint().keep(|origin| !matches!(origin.source, crate::facts::Source::Decoded(_)));
        self.scopes.exported.insert(name.to_owned(), Val::unknown(taint));
    }
}
