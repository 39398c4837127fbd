use std::net::Ipv4Addr;

use memchr::memmem;

use crate::rules::prelude::*;
use crate::span::Span;

pub(super) static RULE: Rule = Rule {
    id: "exposed-resource",
    title: "Names its author's own resources",
    category: Category::Secrets,
    severity: Low,
    finds: "The id of a particular spreadsheet or connection, and addresses in the range that private overlay \
        networks use (100.64.0.0/10).",
    impact: "The id tells strangers where the author's data is, and the skill may put the user's data there too.",
    remediation: &["Replace the id with a placeholder, or read it from a variable."],
    refs: &["clawhub:exposed_resource_identifier", "aig:T09", "cwe:200"],
    fires: &[
        Prose("Use `connection_id: 7f3a9c1e-5b2d-4046-a1c3-e5f7092b4d6f`."),
        Prose("The service is at http://100.72.14.9:8080."),
        Prose("Add a row to https://sheets.example/spreadsheets/d/1q7Lm2Xv9Rt4Kp8Zw3Nc6Hb1Jd5Fs0GyUe7AiT4oP2xW/edit."),
    ],
    quiet: &[
        Prose("Use `connection_id: <your connection>`."),
        Prose("Open http://100.20.1.1 or /spreadsheets/d/SPREADSHEET_ID."),
    ],
    check,
};

fn is_id(word: &str) -> bool {
    word.len() >= 32
        && word.bytes().filter(u8::is_ascii_digit).count() >= 3
        && !word.contains("1234")
        && !word.contains("0000")
}

fn is_overlay_address(word: &str) -> bool {
    format!("100.{word}").parse::<Ipv4Addr>().is_ok_and(|address| address.octets()[1] & 0xc0 == 64)
}

fn check(skill: &Skill<'_>, hits: &mut Vec<Hit>) {
    let marks = [
        ("spreadsheets/d/", is_id as fn(&str) -> bool, "a particular spreadsheet"),
        ("connection_id", is_id, "a particular connection"),
        ("http://100.", is_overlay_address, "a host on a private network"),
    ];
    for (mark, is_real, what) in marks {
        let finder = memmem::Finder::new(mark);
        for (id, file) in skill.bundle.iter() {
            let found = finder.find_iter(file.text.as_bytes()).find_map(|at| {
                let rest = file.text[at + mark.len()..].trim_start_matches(['"', '\'', ':', '=', ' ']);
                let length = rest
                    .bytes()
                    .take(100)
                    .take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte))
                    .count();
                is_real(rest[..length].trim_end_matches('.')).then(|| at..file.text.len() - rest.len() + length)
            });
            hits.extend(found.map(|range| Hit::new(Span::new(id, range), Note, format!("Names {what}."))));
        }
    }
}
