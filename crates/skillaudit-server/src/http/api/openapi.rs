//! The OpenAPI document. Its operations come from the handlers, and its schemas from the types that they take and send.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::Arc;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};
use skillaudit_model::Diff;
use utoipa::IntoResponses;
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Response, ResponseBuilder};

use super::{Detail, Listing, desk};
use crate::http::params::Params;
use crate::http::{Answer, Problem, is_api};

/// An operation's answer in JSON, and its refusals. The model's types have their schemas from `schemars`.
pub(super) struct Gives<T, const STATUS: u16 = 200>(PhantomData<T>);

impl<T: JsonSchema, const STATUS: u16> IntoResponses for Gives<T, STATUS> {
    fn responses() -> BTreeMap<String, RefOr<Response>> {
        let response = |about: &str, schema: String| -> RefOr<Response> {
            let content = Content::new(Some(Ref::from_schema_name(schema)));
            ResponseBuilder::new().description(about).content("application/json", content).build().into()
        };
        let about = match STATUS {
            201 => "It was stored",
            202 => "It was stored, and its audit is pending",
            _ => "The answer",
        };
        BTreeMap::from([
            (STATUS.to_string(), response(about, T::schema_name().into_owned())),
            (
                "default".to_owned(),
                response("A refusal or a failure, with its cause", Problem::schema_name().into_owned()),
            ),
        ])
    }
}

pub(crate) struct Document(Value);

impl Document {
    pub(crate) fn new(operations: &OpenApi) -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        let mut generator =
            settings.with(|settings| settings.definitions_path = "/components/schemas".into()).into_generator();
        generator.subschema_for::<(Detail, Listing, Diff, Problem, desk::Answers)>();
        let mut document = json!(operations);
        for (name, schema) in generator.take_definitions(true) {
            document["components"]["schemas"][name] = schema;
        }
        document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
        document["security"] = json!([{}, {"token": []}]);
        document["info"] = json!({
            "title": "skillaudit",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Security audits of agent skills. Reading them needs a token only if the service is private.",
        });
        Self(document)
    }

    pub(crate) fn json(&self) -> &Value {
        &self.0
    }

    /// The names that an operation takes in its query, if there is one.
    fn query(&self, method: &Method, route: &str) -> Option<Vec<String>> {
        let method = if method == Method::HEAD { "get".to_owned() } else { method.as_str().to_lowercase() };
        let parameters = self.0["paths"][route].get(method)?["parameters"].as_array().into_iter().flatten();
        Some(
            parameters
                .filter(|it| it["in"] == "query")
                .filter_map(|it| Some(it["name"].as_str()?.to_owned()))
                .collect(),
        )
    }
}

/// The API takes the parameters that the document lists, and no others.
pub(crate) async fn known_parameters_only(
    State(document): State<Arc<Document>>,
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Answer {
    if is_api(route.as_str())
        && let Some(known) = document.query(request.method(), route.as_str())
    {
        Params::of_query(request.uri())?.only(&known)?;
    }
    Ok(next.run(request).await)
}
