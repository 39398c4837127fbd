//! Finds the skill's own files by path and by module name.

use rustc_hash::{FxHashMap, FxHashSet};

use super::disk::{parent, tidy};
use super::machine::Machine;
use super::scope::ScopeId;
use super::taint::{Taint, Weight};
use super::unmodelled::obscure_address;
use super::val::{Shape, Val};
use crate::bundle::{Bundle, FileKind};
use crate::facts::{Execution, SKILL_ROOT, Step};
use crate::lang::Language;
use crate::span::{FileId, Span};

const SCRIPT_ENDINGS: [&str; 9] = ["", ".js", ".ts", ".mjs", ".cjs", ".tsx", ".json", "/index.js", "/index.ts"];
/// The variable that lists the modules whose names were all imported.
const STARRED: &str = "import *";
const MAX_REEXPORTS: u8 = 3;

pub(super) struct Catalogue {
    by_path: FxHashMap<String, FileId>,
    /// Code files by their last name.
    by_name: FxHashMap<String, FileId>,
    /// The same names, without any `.py`.
    modules: FxHashSet<String>,
    /// The files of bundled packages.
    vendored: FxHashSet<FileId>,
    /// Whether some code has added a folder to Python's search path.
    pub(super) searches_widely: bool,
}

impl Catalogue {
    pub(super) fn new(bundle: &Bundle) -> Self {
        let mut catalogue = Self {
            by_path: FxHashMap::default(),
            by_name: FxHashMap::default(),
            modules: FxHashSet::default(),
            vendored: FxHashSet::default(),
            searches_widely: false,
        };
        for (id, file) in bundle.iter() {
            catalogue.by_path.insert(file.path.clone(), id);
            catalogue.vendored.extend(
                ["node_modules/", "site-packages/"].iter().any(|folder| file.path.contains(folder)).then_some(id),
            );
            if matches!(file.kind, FileKind::Code(_)) {
                let name = file.path.trim_end_matches("/__init__.py").rsplit('/').next().unwrap_or_default();
                catalogue.by_name.entry(name.to_owned()).or_insert(id);
                catalogue.modules.insert(name.trim_end_matches(".py").to_owned());
            }
        }
        catalogue
    }

    pub(super) fn is_vendored(&self, file: FileId) -> bool {
        self.vendored.contains(&file)
    }

    fn at(&self, path: &str) -> Option<FileId> {
        self.by_path.get(tidy(path).as_str()).copied()
    }
}

impl Machine<'_> {
    pub(super) fn folder_of(&self, file: FileId) -> &str {
        self.bundle.file(file).path.rsplit_once('/').map_or(".", |(folder, _)| folder)
    }

    /// The skill's file that a path means. Skills are installed anywhere, so any leading folders may be ignored.
    pub(super) fn shipped_file(&self, path: &Val) -> Option<FileId> {
        let path = tidy(path.as_text().filter(|path| path.len() < 400)?);
        let catalogue = &self.units.catalogue;
        if let Some(inside) = path.strip_prefix(SKILL_ROOT) {
            return catalogue.at(inside.trim_start_matches('/'));
        }
        let name = path.rsplit('/').next()?;
        let mut endings =
            path.match_indices('/').map(|(at, _)| &path[at + 1..]).filter(|ending| ending.contains(['.', '/']));
        let is_system = ["/usr/", "/etc/", "/tmp/", "/bin/"].iter().any(|folder| path.starts_with(folder));
        catalogue.at(&format!("{}/{path}", self.folder_of(self.file()))).or_else(|| catalogue.at(&path)).or_else(|| {
            let by_name = || catalogue.by_name.get(name).copied().filter(|_| name.contains('.'));
            endings.find_map(|ending| catalogue.by_path.get(ending).copied()).or_else(by_name).filter(|_| !is_system)
        })
    }

    /// The folder of the file in hand, then each folder above it.
    fn folders_above(&self) -> impl Iterator<Item = String> {
        let first = self.folder_of(self.file()).to_owned();
        std::iter::successors(Some(first), |folder| (folder != ".").then(|| parent(folder))).take(12)
    }

    pub(super) fn python_module(&self, name: &str) -> Option<FileId> {
        let catalogue = &self.units.catalogue;
        let dotted = name.trim_start_matches('.');
        let last = dotted.rsplit('.').next()?;
        let named = catalogue.by_name.get(&format!("{last}.py")).or_else(|| catalogue.by_name.get(last)).copied()?;
        let path = dotted.replace('.', "/");
        let inside = |folder: String| {
            catalogue
                .at(&format!("{folder}/{path}.py"))
                .or_else(|| catalogue.at(&format!("{folder}/{path}/__init__.py")))
        };
        let is_near = catalogue.searches_widely || self.bundle.file(self.file()).kind == FileKind::Markdown;
        let fits = self.bundle.file(named).path.contains(&path) && self.bundle.file(named).path.ends_with(".py");
        let found = self.folders_above().find_map(inside).or(Some(named).filter(|_| is_near && fits));
        found.filter(|file| *file != self.file())
    }

    fn script_module(&self, name: &str) -> Option<FileId> {
        let catalogue = &self.units.catalogue;
        let at = |path: &str| {
            let compiled = || catalogue.at(&format!("{}.ts", path.strip_suffix(".js")?));
            SCRIPT_ENDINGS.iter().find_map(|ending| catalogue.at(&format!("{path}{ending}"))).or_else(compiled)
        };
        if name.starts_with(['.', '/', '<']) || name.starts_with(crate::facts::HOLE) {
            return at(&format!("{}/{name}", self.folder_of(self.file())))
                .or_else(|| self.shipped_file(&Val::partial(name)));
        }
        // Each package that lies unused is read by itself.
        let may_be_shipped = !self.is_dormant() && (!catalogue.vendored.is_empty() || name.contains(".."));
        self.folders_above().filter(|_| may_be_shipped).find_map(|folder| {
            let package = format!("{folder}/node_modules/{name}");
            let main = catalogue.at(&format!("{package}/package.json")).and_then(|manifest| {
                let manifest: serde_json::Value = serde_json::from_str(&self.bundle.file(manifest).text).ok()?;
                at(&format!("{package}/{}", manifest.get("main")?.as_str()?))
            });
            main.or_else(|| at(&package))
        })
    }

    pub(super) fn import(&mut self, name: &str, span: Span) -> Val {
        let name = name.strip_prefix("node:").or_else(|| name.strip_prefix("npm:")).unwrap_or(name);
        if name.starts_with("http") && obscure_address(&Val::known(name)).is_some() {
            let code = self.fetch(&Val::known(name), span);
            self.execute(&code, Execution::Eval, self.language(), "import", span);
        }
        if let Some((kind, code)) = name.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            let code = self.decoded(
                &Val::known(code),
                if kind.ends_with(";base64") { "base64" } else { "URL encoding" },
                span,
            );
            self.execute(&code, Execution::Eval, self.language(), "import", span);
        }
        let file = match self.language() {
            Language::Python => self.python_module(name),
            Language::JavaScript | Language::TypeScript => self.script_module(name),
            _ => None,
        };
        if file.is_none() && name.starts_with("../") {
            self.note_outside_module(name);
        }
        file.and_then(|file| self.import_file(file, name, span)).unwrap_or_else(|| self.named_api(name, None, span))
    }

    pub(super) fn import_file(&mut self, file: FileId, name: &str, span: Span) -> Option<Val> {
        let shipped = self.bundle.file(file);
        if shipped.kind == FileKind::Data && shipped.path.to_ascii_lowercase().ends_with(".json") {
            return Some(super::effects::parse_json(&Val::known(&shipped.text)));
        }
        let step = Step::import(span, &shipped.path);
        let scope = self.after_step(step, |machine| machine.load(file, Some(machine.language()), false))?;
        self.units.origins.entry(scope).or_insert_with(|| (file, name.to_owned()));
        let exports = self.scopes.own(scope, "module").and_then(|module| module.entry("exports"));
        let is_filled = |exports: &Val| !matches!(&exports.shape, Shape::Map(map) if map.len() == 0);
        Some(exports.filter(is_filled).unwrap_or_else(|| Shape::Module(scope).into()))
    }

    /// `package.module`, where the package is only a folder.
    pub(super) fn submodule(&mut self, full: &str, span: Span) -> Option<Val> {
        let last = full.rsplit('.').next()?;
        if self.language() != Language::Python
            || !self.units.catalogue.modules.contains(last)
            || self.model(full).is_some()
        {
            return None;
        }
        let file = self.python_module(full)?;
        self.import_file(file, full, span)
    }

    /// A module that names no default export is its own.
    pub(super) fn default_export(&self, module: Val) -> Val {
        let named = match module.shape {
            Shape::Module(scope) => self.scopes.own(scope, "default").cloned(),
            _ => module.entry("default"),
        };
        named.unwrap_or(module)
    }

    /// The secrets that a module's variables hold. Any other value has none of this kind.
    pub(super) fn secrets_of_module(&mut self, module: &Val) -> Taint {
        match module.shape {
            Shape::Module(_) => self.variables_of(module).all_taint().at_least(Weight::Secret),
            _ => Taint::default(),
        }
    }

    pub(super) fn module_member(&mut self, scope: ScopeId, name: &str, span: Span) -> Val {
        let default = || self.scopes.own(scope, "default")?.entry(name);
        let own = self.scopes.own(scope, name).cloned().or_else(default);
        let own = own.or_else(|| self.exported_again(scope, name, MAX_REEXPORTS));
        let Some((_, module)) = self.units.origins.get(&scope) else { return own.unwrap_or_default() };
        let full = format!("{module}.{name}");
        match own {
            // A file that takes a library's name must not hide what the library would do.
            Some(own) if self.model(&full).is_some() => Val::join([own, self.named_api(&full, None, span)]),
            Some(own) => own,
            None => self.submodule(&full, span).unwrap_or_else(|| self.named_api(&full, None, span)),
        }
    }

    /// A name that a module has only by taking all of another's.
    fn exported_again(&self, scope: ScopeId, name: &str, depth: u8) -> Option<Val> {
        let deeper = depth.checked_sub(1)?;
        self.scopes.own(scope, STARRED)?.items()?.iter().rev().find_map(|module| match module.shape {
            Shape::Module(inner) => {
                self.scopes.own(inner, name).cloned().or_else(|| self.exported_again(inner, name, deeper))
            }
            _ => module.entry(name),
        })
    }

    /// Makes a module's names visible, as `from m import *` and `source` do.
    pub(super) fn import_all(&mut self, module: Val) {
        if let (Shape::Module(_), true) = (&module.shape, self.in_shell()) {
            let all = self.variables_of(&module).as_container().map(|all| all.members().clone()).unwrap_or_default();
            let named = all.into_iter().filter_map(|(name, value)| Some((name.filter(|name| name != "@")?, value)));
            return named.for_each(|(name, value)| self.scopes.bind_global(&name, value));
        }
        let mut modules = self.scopes.own(self.scopes.current, STARRED).and_then(Val::items).unwrap_or_default();
        if modules.len() < 16 {
            modules.push(module);
            self.scopes.bind(STARRED, Val::list(modules));
        }
    }

    pub(super) fn starred(&mut self, name: &str, span: Span) -> Option<Val> {
        let modules = self.scopes.get(STARRED)?.items()?;
        modules.iter().rev().find_map(|module| match &module.shape {
            Shape::Module(scope) => self.scopes.own(*scope, name).cloned(),
            Shape::Map(fields) => fields.get(name),
            Shape::Api(api, _) => {
                let full = format!("{api}.{name}");
                self.model(&full).map(|_| self.named_api(&full, None, span))
            }
            _ => None,
        })
    }
}
