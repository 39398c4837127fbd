use super::edit::declared;

fn edit(head: &str, tools: &[&str], programs: &[&str], variables: &[&str]) -> anyhow::Result<String> {
    let set = |names: &[&str]| names.iter().map(|name| (*name).to_owned()).collect();
    let declare = |text: &str| declared(text, &set(tools), &set(programs), &set(variables));
    let after = declare(&format!("---\nname: é\n{head}---\nBody\n---\n"))?;
    assert_eq!(declare(&after)?, after, "a second run changes nothing");
    Ok(after.strip_prefix("---\nname: é\n").unwrap().strip_suffix("---\nBody\n---\n").unwrap().to_owned())
}

#[test]
fn requires_is_added_in_the_style_that_the_author_chose() {
    for (before, after) in [
        ("", "metadata:\n  openclaw:\n    requires:\n      bins: [\"jq\"]\n"),
        (
            "metadata:\r\n  openclaw: \n    os: x  \n",
            "metadata:\r\n  openclaw: \n    os: x  \n    requires:\n      bins: [\"jq\"]\n",
        ),
        ("metadata: {}\n", "metadata: {\"openclaw\": {\"requires\": {\"bins\": [\"jq\"]}}}\n"),
        (
            "metadata: {\"clawdbot\":{\"emoji\":\"🌊\"}}\nx: 1\n",
            "metadata: {\"clawdbot\":{\"emoji\":\"🌊\", \"requires\": {\"bins\": [\"jq\"]}}}\nx: 1\n",
        ),
        (
            "metadata:\n  {\n    \"openclaw\": { \"requires\": { \"bins\": [\"curl\"], }, },\n  }\n",
            "metadata:\n  {\n    \"openclaw\": { \"requires\": { \"bins\": [\"curl\", \"jq\"], }, },\n  }\n",
        ),
        (
            "metadata:\n    by: me # hi\n\n# Next\nx: Use it: now\n",
            "metadata:\n    by: me # hi\n    openclaw:\n      requires:\n        bins: [\"jq\"]\n\n# Next\nx: Use it: now\n",
        ),
        (
            "metadata:\n  openclaw:\n    requires:\n      bins:\n        - curl\n      env: [A]\n    os: [linux]\n",
            "metadata:\n  openclaw:\n    requires:\n      bins: [\"curl\", \"jq\"]\n      env: [A]\n    os: [linux]\n",
        ),
        (
            "metadata:\n  openclaw:\n    requires: {}\n    os: [linux]\n",
            "metadata:\n  openclaw:\n    requires: {\"bins\": [\"jq\"]}\n    os: [linux]\n",
        ),
    ] {
        assert_eq!(edit(before, &[], &["jq"], &[]).unwrap(), after);
    }
}

#[test]
fn only_the_rules_for_commands_and_the_web_are_replaced() {
    for (before, after) in [
        ("", "allowed-tools: \"Bash(jq *)\"\n"),
        ("allowed-tools: Read, Bash(git add:*), WebFetch\nx: 1\n", "allowed-tools: \"Read Bash(jq *)\"\nx: 1\n"),
        ("allowed-tools:\n- Bash\n- Read\n", "allowed-tools: [\"Read\", \"Bash(jq *)\"]\n"),
        ("allowed-tools: Bash(jq *)  # as it was\n", "allowed-tools: Bash(jq *)  # as it was\n"),
    ] {
        assert_eq!(edit(before, &["Bash(jq *)"], &[], &[]).unwrap(), after);
    }
}

#[test]
fn line_ends_and_a_byte_order_mark_are_kept() {
    let (none, key) = (Default::default(), ["KEY".to_owned()].into());
    let after = declared("\u{feff}---\r\nname: a\r\n---\r\nBody\n", &none, &none, &key).unwrap();
    let head = "name: a\r\nmetadata:\r\n  openclaw:\r\n    requires:\r\n      env: [\"KEY\"]\r\n";
    assert_eq!(after, format!("\u{feff}---\r\n{head}---\r\nBody\n"));
}

#[test]
fn what_cannot_be_changed_in_place_is_refused() {
    for head in ["metadata: '{\"a\": 1}'\n", "metadata: [a]\n", "metadata: {a: [\n", "metadata: {}\nmetadata: {}\n"] {
        assert!(edit(head, &[], &["jq"], &[]).unwrap_err().to_string().contains("`metadata`"), "{head}");
    }
}
