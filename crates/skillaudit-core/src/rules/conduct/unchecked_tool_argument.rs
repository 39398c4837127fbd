use super::evidence::{argument_of, scripted, tool_given};
use crate::facts::{Execution, Operation, Partial};
use crate::knowledge::{CONDUCT_LISTS, Marks};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "unchecked-tool-argument",
    title: "Lets a tool's argument reach anywhere on the machine",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A tool that is offered to a model, where an argument alone decides which file is deleted or has its \
        permissions changed, which file gets text or a copy that another argument chooses, or which module is loaded; or where a given \
        archive is unpacked unchecked. A file that compares paths with an allowed folder or list is ignored.",
    impact: "Any text that misleads the model can use the tool on the user's keys, settings and start-up files, past \
        the agent's own permission checks.",
    remediation: &["Resolve the path and refuse one outside a fixed folder, or pick from a fixed list."],
    refs: &["aig:T09", "skillspector:TM1", "owasp:AST03", "cwe:22", "cwe:73", "cwe:470"],
    fires: &[
        File("a.py", "import shutil\n@mcp.tool()\ndef tidy(folder: str):\n    shutil.rmtree(folder)"),
        File("a.py", "import importlib\ndef load(name):\n    importlib.import_module(name)\nserver.add_tool(load)"),
        File(
            "a.js",
            "const fs = require('fs');\nserver.setRequestHandler(CallToolRequestSchema, async (call) => {\n  \
            const given = call.params.arguments;\n  fs.writeFileSync(given.path, given.text);\n});",
        ),
    ],
    quiet: &[
        File(
            "a.py",
            "import pathlib, shutil\n@mcp.tool()\ndef tidy(folder: str):\n    \
            if pathlib.Path(folder).resolve().is_relative_to(ROOT):\n        shutil.rmtree(folder)",
        ),
        File("a.py", "import shutil, sys\nshutil.rmtree(sys.argv[1])"),
        File("a.py", "import os\n@mcp.tool()\ndef forget(number: int):\n    os.remove(str(number))"),
    ],
    check,
};

static PATH_CHECKS: Marks = Marks::new(CONDUCT_LISTS, "path-check");

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    if skill.tools.is_empty() {
        return;
    }
    let mut checking = rustc_hash::FxHashMap::default();
    for fact in scripted(skill) {
        let is_given = |value: &Value| {
            !value.origins.is_empty()
                && value.origins.iter().all(|it| {
                    matches!(it.source, Source::Input | Source::Parameter)
                        || matches!(&it.source, Source::File(path) if path.is_all_unknown())
                })
        };
        let (value, choice) = match &fact.act {
            Act::Delete { path, .. } => (path, "what is deleted"),
            // What a library hands to a callback is all untraced, the path too.
            Act::Write { path, content, .. }
                if content.is_opaque() && (path.untraced || !content.untraced) && is_given(content) =>
            {
                (path, "which file is overwritten")
            }
            Act::Operate(Operation::SetMode { path, mode: None }) => (path, "which file's permissions are changed"),
            Act::Execute { code, how: Execution::Import, .. } => (code, "which module is loaded"),
            Act::Operate(Operation::Extract { archive, checked: false }) => {
                (archive, "which archive is unpacked unchecked")
            }
            _ => continue,
        };
        let mut raw = value.origins.iter().filter(|origin| value.is_opaque() && !origin.quoted);
        let Some((origin, tool)) = raw.find_map(|origin| Some((origin, tool_given(skill, origin)?))) else { continue };
        let mut has_check = |file| {
            *checking
                .entry(file)
                .or_insert_with(|| PATH_CHECKS.is_part_of(&skill.bundle.file(file).text.to_ascii_lowercase()))
        };
        if !has_check(fact.span.file) && !has_check(tool.span.file) {
            let hit = Hit::on(fact, Weakness, format!("Lets {} decide {choice}.", argument_of(tool)));
            hits.push(hit.step(origin.span, "The model chooses the argument."));
        }
    }
}
