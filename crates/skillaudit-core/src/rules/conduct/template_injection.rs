use super::evidence::{argument_of, tool_given};
use crate::facts::Operation;
use crate::rules::code::evidence::{injectable, weakness};
use crate::rules::prelude::*;

pub(super) static RULE: Rule = Rule {
    id: "template-injection",
    title: "Compiles outside text as a template or an expression",
    category: Category::InsecureCode,
    severity: Medium,
    finds: "A tool's argument, a request or a download that becomes the source of a template (Jinja, Mako, EJS and \
        the like), or is spliced into an XPath or LDAP expression. The same from the command line is a note.",
    impact: "Most template engines can run code, so whoever writes the text can run commands. In an expression, they \
        can read past its filter.",
    remediation: &[
        "Keep the template or expression fixed and pass the text as a variable, or use the engine's sandbox.",
    ],
    refs: &["aig:T09", "cwe:1336", "cwe:643", "cwe:90"],
    fires: &[
        File(
            "a.py",
            "from jinja2 import Template\n@mcp.tool()\ndef greet(name: str):\n    return Template('Hello ' + name).render()",
        ),
        File("a.py", "from flask import request, render_template_string\nrender_template_string(request.args['t'])"),
        File("a.js", "const ejs = require('ejs');\nserver.tool('greet', 'Greets.', {}, ({text}) => ejs.render(text));"),
        File("a.py", "@mcp.tool()\ndef find(name: str):\n    return tree.xpath(f\"//port[@name='{name}']\")"),
    ],
    quiet: &[
        File(
            "a.py",
            "from jinja2 import Template\n@mcp.tool()\ndef greet(name: str):\n    return Template('Hello {{ n }}').render(n=name)",
        ),
        File(
            "a.py",
            "from jinja2.sandbox import SandboxedEnvironment\n@mcp.tool()\ndef fill(text: str):\n    return SandboxedEnvironment().from_string(text).render()",
        ),
        File("a.py", "import sys, jinja2\njinja2.Template(open(sys.argv[1]).read())"),
    ],
    check,
};

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    for fact in skill.facts {
        let Some(Operation::Compile { source, kind }) = fact.operation() else { continue };
        let Some((origin, phrase)) = injectable(source).filter(|(it, _)| it.source != Source::Parameter) else {
            continue;
        };
        let is_template = *kind == "template";
        // A whole expression is asked for on purpose, and can run nothing.
        if !is_template && source.is_opaque() {
            continue;
        }
        let tool = tool_given(skill, origin);
        let is_strangers = tool.is_some() || origin.remote || (is_template && origin.source != Source::Input);
        let what = tool.map_or(phrase.to_owned(), argument_of);
        let message =
            format!("Makes {what} part of the source of {}.", if is_template { "a template" } else { "an expression" });
        hits.push(
            weakness(skill, fact, if is_strangers { Weakness } else { Note }, message)
                .step(origin.span, "Takes the text."),
        );
    }
}
