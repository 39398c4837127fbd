//! The inventory as a CycloneDX 1.6 bill of materials.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skillaudit_model::{Audit, ComponentKind, Origin, Outcome, Server, fingerprint};

use super::Skill;

/// The most characters that the schema allows in a version.
const LONGEST_VERSION: usize = 1024;

/// Each thing that is loaded is a component. An MCP server that is run is a component too, and one that is called is a service.
pub fn cyclonedx(skills: &[Skill]) -> Value {
    let (mut components, mut services, mut dependencies) = (Vec::new(), Vec::new(), Vec::new());
    for (index, Skill { audit, .. }) in skills.iter().enumerate() {
        let id = format!("component-{}", index + 1);
        components.push(component(audit, &id));
        let mut needed = Vec::new();
        for (number, server) in audit.component.iter().flat_map(|it| &it.servers).enumerate() {
            let id = format!("{id}-server-{}", number + 1);
            if server.command.is_some() { &mut components } else { &mut services }.push(mcp_server(server, &id));
            needed.push(id);
        }
        dependencies.extend((!needed.is_empty()).then(|| json!({ "ref": id, "dependsOn": needed })));
    }
    let tool = json!({ "type": "application", "name": "skillaudit", "version": env!("CARGO_PKG_VERSION") });
    let time = Audit::new("").audited_at;
    json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "serialNumber": serial_number(&time, &json!([components, services]).to_string()),
        "version": 1,
        "metadata": { "timestamp": time, "lifecycles": [{ "phase": "operations" }], "tools": { "components": [tool] } },
        "components": components,
        "services": services,
        "dependencies": dependencies,
    })
}

/// A UUID of version 8, whose bits are the maker's to choose.
fn serial_number(time: &str, content: &str) -> String {
    let hash = fingerprint::digest(&[time, content]);
    format!("urn:uuid:{}-{}-8{}-8{}-{}", &hash[..8], &hash[8..12], &hash[12..15], &hash[15..18], &hash[18..30])
}

#[derive(Default)]
struct Properties(Vec<Value>);

impl Properties {
    fn add<T: AsRef<str>>(&mut self, name: &str, values: impl IntoIterator<Item = T>) {
        let property = |value: T| json!({ "name": format!("skillaudit:{name}"), "value": value.as_ref() });
        self.0.extend(values.into_iter().map(property));
    }
}

fn component(audit: &Audit, id: &str) -> Value {
    let kind = audit.component.as_ref().map(|component| component.kind);
    let origin = audit.component.as_ref().and_then(|component| component.origin.as_ref());
    let mut properties = Properties::default();
    properties.add("kind", kind.map(ComponentKind::as_str));
    properties.add("path", [&audit.path]);
    properties.add("outcome", [audit.outcome.as_str()]);
    properties.add("error", &audit.error);
    properties.add("risk", audit.error.is_none().then(|| audit.risk.as_str()));
    // It is no hash of one file, so it does not belong among `hashes`.
    properties.add("digest", &audit.digest);
    properties.add("agent", audit.installed.iter().map(|it| &it.agent).collect::<BTreeSet<_>>());
    properties.add("scope", audit.installed.iter().map(|it| &it.scope).collect::<BTreeSet<_>>());
    properties.add("origin", origin.map(|origin| &origin.source));
    properties.add("signature", audit.signature.as_ref().map(|signature| signature.status.as_str()));
    let serious = audit.findings.iter().filter(|finding| finding.outcome() > Outcome::Pass);
    properties.add("finding", serious.map(|finding| &finding.rule).collect::<BTreeSet<_>>());
    properties.add("breach", audit.breaches().map(|breach| breach.clause()).collect::<BTreeSet<_>>());
    properties.add("hook", audit.component.iter().flat_map(|it| &it.hooks));
    properties.add("permission", audit.component.iter().flat_map(|it| &it.permissions));
    properties.add("contacts", audit.authority.contacts.iter().map(|power| &power.value));
    properties.add("secret", audit.authority.secrets.iter().map(|power| &power.value));

    let version = origin.and_then(|origin| origin.version.as_ref()).or(audit.version.as_ref());
    without_nulls(json!({
        "bom-ref": id,
        "type": if matches!(kind, Some(ComponentKind::Skill | ComponentKind::Plugin)) { "application" } else { "file" },
        "name": audit.name,
        "version": version.map(|version| format!("{version:.LONGEST_VERSION$}")),
        "description": audit.description,
        "publisher": audit.signature.as_ref().and_then(|signature| signature.verified_signer()),
        "purl": origin.and_then(package_url),
        "properties": properties.0,
    }))
}

fn package_url(origin: &Origin) -> Option<String> {
    let (kind, name) = origin.source.split_once(':').filter(|(kind, _)| matches!(*kind, "github" | "npm"))?;
    let version = origin.version.as_ref().map(|version| format!("@{}", escaped(version, ""))).unwrap_or_default();
    Some(format!("pkg:{kind}/{}{version}", escaped(&name.to_lowercase(), "/")))
}

fn escaped(text: &str, kept: &str) -> String {
    let is_plain =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) || kept.as_bytes().contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

fn mcp_server(server: &Server, id: &str) -> Value {
    let mut properties = Properties::default();
    properties.add("kind", ["mcp-server"]);
    properties.add("command", &server.command);
    properties.add("address", &server.address);
    properties.add("secret", &server.secrets);
    let mut entry = json!({ "bom-ref": id, "name": server.name, "properties": properties.0 });
    if server.command.is_some() {
        (entry["type"], entry["purl"]) = (json!("application"), json!(server.package));
    } else {
        // An address with a variable in it is no URL yet.
        let endpoint = server.address.as_deref().and_then(|address| address.split(['?', '#']).next());
        entry["endpoints"] = json!(endpoint.filter(|it| escaped(it, ":/") == *it && it.contains("://")).map(|it| [it]));
    }
    without_nulls(entry)
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}
