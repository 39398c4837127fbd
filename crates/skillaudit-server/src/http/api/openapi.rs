//! The OpenAPI document. Its schemas come from the types that the handlers send.

use axum::Json;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use skillaudit_model::Diff;
use skillaudit_report::Format;

use super::{Detail, Listing, Problem};
use crate::http::params::{DEFAULT_LIMIT, MAX_LIMIT, MAX_VALUE_BYTES};
use crate::store::State;

pub(crate) async fn openapi() -> Json<Value> {
    let settings = SchemaSettings::draft2020_12().for_serialize();
    let mut generator =
        settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
    generator.subschema_for::<(Detail, Listing, Diff, Problem)>();
    Json(json!({
        "openapi": "3.1.0",
        "info": {
            "title": "skillaudit",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Security audits of agent skills. Reading needs a token only if the service is private.",
        },
        "security": [{}, {"token": []}],
        "paths": paths(),
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }))
}

fn paths() -> Value {
    let id = || parameter("path", "id", "The audit's id", json!({"type": "integer", "format": "int64"}));
    let with_skill = |others: Vec<Value>| [vec![name("path", "owner"), name("path", "skill")], others].concat();
    let detail = || answer("The version, with its audit once there is one", "Detail");
    let listing = || answer("One page", "Listing");
    let text = |about: &str, kind: &str| json!({"description": about, "content": {kind: {}}});
    let version = |field, about| parameter("query", field, about, name_schema("version"));
    let diff_formats = [Format::Json, Format::Markdown, Format::Terminal];
    let mut diff = reports(&diff_formats);
    diff["content"]["application/json"] = json!({"schema": reference("Diff")});
    json!({
        "/api/v1/audits": {
            "post": submit(),
            "get": operation("listAudits", "List and search versions, last submitted first", filters(), listing(), &[]),
        },
        "/api/v1/audits/{id}": {
            "get": operation("getAudit", "Poll or wait for an audit", vec![id(), wait()], detail(), &[MISSING]),
        },
        "/api/v1/audits/{id}/report": {
            "get": operation("getReport", "Get an audit in any report format",
                vec![id(), format(&Format::ALL), wait()], reports(&Format::ALL), &[MISSING, PENDING]),
        },
        "/api/v1/skills/{owner}/{skill}": {
            "get": operation("getHistory", "List a skill's versions, newest first", with_skill(paging()), listing(), &[MISSING]),
        },
        "/api/v1/skills/{owner}/{skill}/versions/{version}": {
            "get": operation("getVersion", "Poll or wait for a version's audit",
                with_skill(vec![name("path", "version"), wait()]), detail(), &[MISSING]),
        },
        "/api/v1/skills/{owner}/{skill}/diff": {
            "get": operation("getDiff", "Compare the power of two versions", with_skill(vec![
                version("from", "By default, the version before `to`"),
                version("to", "By default, the latest version"),
                format(&diff_formats),
            ]), diff, &[MISSING, PENDING]),
        },
        "/{owner}/skills/{skill}/badge.svg": {
            "get": operation("getBadge", "Get a status badge",
                with_skill(vec![version("version", "By default, the latest")]), text("The badge", "image/svg+xml"), &[MISSING]),
        },
        "/healthz": {
            "get": operation("getHealth", "Check that the database answers. Never needs a token", Vec::new(),
                text("It does", "application/json"), &[]),
        },
        "/metrics": {
            "get": operation("getMetrics", "Get Prometheus metrics", Vec::new(),
                text("The metrics", "application/openmetrics-text"), &[]),
        },
    })
}

/// A status and its cause.
type Refusal = (&'static str, &'static str);

const MISSING: Refusal = ("404", "There is no such skill, version or audit");
const PENDING: Refusal = ("409", "The audit is still pending");
const ANYWHERE: [Refusal; 4] = [
    ("400", "A parameter is unknown or malformed"),
    ("401", "The token is missing or wrong"),
    ("408", "The request took too long"),
    ("503", "The database is not available; try again after `Retry-After` seconds"),
];

fn submit() -> Value {
    let parameters = vec![name("query", "owner"), name("query", "skill"), name("query", "version"), wait()];
    let known = answer("This version already had these bytes and their audit", "Detail");
    let refusals = [
        ("409", "This version was submitted with other bytes"),
        ("413", "The upload is too large"),
        ("415", "The upload is neither an archive nor Markdown"),
        ("429", "The queue is full; try again after `Retry-After` seconds"),
    ];
    let mut submit = operation("submit", "Submit one version of a skill; safe to repeat", parameters, known, &refusals);
    submit["responses"]["201"] = answer("Stored and audited", "Detail");
    submit["responses"]["202"] = answer("Stored; the audit is pending", "Detail");
    submit["security"] = json!([{"token": []}]);
    let file = json!({"type": "string", "format": "binary"});
    submit["requestBody"] = json!({
        "required": true,
        "description": "A zip, tar or tar.gz archive of one skill, or a lone SKILL.md",
        "content": {
            "application/octet-stream": {"schema": file},
            "multipart/form-data": {"schema": {"type": "object", "required": ["archive"], "properties": {"archive": file}}},
        },
    });
    submit
}

fn operation(id: &str, summary: &str, parameters: Vec<Value>, success: Value, refusals: &[Refusal]) -> Value {
    let mut responses = json!({"200": success});
    for (status, cause) in refusals.iter().chain(&ANYWHERE) {
        responses[status] = answer(cause, "Problem");
    }
    json!({"operationId": id, "summary": summary, "parameters": parameters, "responses": responses})
}

fn filters() -> Vec<Value> {
    let text = |field, about| parameter("query", field, about, json!({"type": "string", "maxLength": MAX_VALUE_BYTES}));
    let filters = vec![
        text("q", "Part of `owner/skill`"),
        text("owner", "The whole owner"),
        text("skill", "The whole name of the skill"),
        text("rule", "The id of a rule that has a finding"),
        text("host", "A host or mail address that the skill contacts, or a domain above it"),
        parameter("query", "outcome", "The outcome", json!({"type": "string", "enum": State::ALL})),
        parameter("query", "latest", "Only each skill's latest version", json!({"type": "boolean", "default": false})),
    ];
    [filters, paging()].concat()
}

fn paging() -> Vec<Value> {
    let limit = json!({"type": "integer", "minimum": 1, "maximum": MAX_LIMIT, "default": DEFAULT_LIMIT});
    vec![
        parameter("query", "limit", "The most items on a page", limit),
        parameter("query", "cursor", "The `next_cursor` of the page before", json!({"type": "string"})),
    ]
}

fn wait() -> Value {
    let about = "Seconds to wait for a pending audit. The answer comes sooner if the server's time limit is shorter";
    parameter("query", "wait", about, json!({"type": "integer", "minimum": 0, "maximum": 3600}))
}

fn format(formats: &[Format]) -> Value {
    let names: Vec<_> = formats.iter().map(|format| format.as_str()).collect();
    parameter("query", "format", "The format", json!({"type": "string", "enum": names, "default": "json"}))
}

fn reports(formats: &[Format]) -> Value {
    let content: Value = formats.iter().map(|format| (format.media_type(), json!({}))).collect();
    json!({"description": "In the format asked for", "content": content})
}

fn name(place: &str, field: &str) -> Value {
    let mut name = parameter(place, field, &format!("The {field}"), name_schema(field));
    name["required"] = json!(true);
    name
}

fn name_schema(field: &str) -> Value {
    let marks = if field == "version" { "._+-" } else { "._-" };
    json!({"type": "string", "pattern": format!("^[A-Za-z0-9][A-Za-z0-9{marks}]{{0,99}}$")})
}

fn parameter(place: &str, name: &str, description: &str, schema: Value) -> Value {
    json!({"in": place, "name": name, "description": description, "required": place == "path", "schema": schema})
}

fn answer(description: &str, schema: &str) -> Value {
    json!({"description": description, "content": {"application/json": {"schema": reference(schema)}}})
}

fn reference(schema: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{schema}")})
}
