//! The routes, and what every request passes through.

mod access;
mod api;
mod badge;
mod body;
mod connections;
mod desk;
mod feed;
mod lookup;
mod pages;
mod params;
mod problem;
mod seats;
mod upload;

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{DefaultBodyLimit, MatchedPath, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use self::access::Access;
pub(crate) use self::connections::listen;
use self::problem::{Answer, Problem};
use self::upload::Intake;
use crate::ServeOptions;
use crate::error::{Error, Result};
use crate::service::Service;
use crate::store::Store;

pub(crate) struct App {
    service: Arc<Service>,
    access: Access,
    intake: Intake,
    pages: pages::Cache,
    memos: desk::Memos,
    request_timeout: Duration,
    content_security_policy: HeaderValue,
}

type Shared = State<Arc<App>>;
type Routes = OpenApiRouter<Arc<App>>;

/// When a request that waits must answer, so as not to be cut off.
#[derive(Clone, Copy)]
struct Deadline(Instant);

impl App {
    pub(crate) async fn new(service: Arc<Service>, options: &ServeOptions) -> Result<Arc<Self>> {
        let policy = skillaudit_report::html::content_security_policy().replace("style-src ", "style-src 'self' ");
        Ok(Arc::new(Self {
            access: Access::new(&service.store, options).await?,
            service,
            intake: Intake::new(options),
            pages: pages::Cache::default(),
            memos: desk::Memos::default(),
            request_timeout: options.request_timeout,
            content_security_policy: policy.try_into().map_err(Error::new)?,
        }))
    }

    fn store(&self) -> &Store {
        &self.service.store
    }
}

fn is_api(path: &str) -> bool {
    path.starts_with("/api/v1/")
}

fn router(app: &Arc<App>) -> Router {
    let others = Routes::new().routes(routes!(badge::badge)).routes(routes!(feed::feed)).routes(routes!(metrics));
    let (described, mut document) = api::routes().merge(others).split_for_parts();
    let (open, also) = Routes::new().routes(routes!(health)).split_for_parts();
    document.merge(also);
    let document = Arc::new(api::Document::new(&document));
    let own_site_only = || middleware::from_fn(access::own_site_only);
    described
        .route_layer(middleware::from_fn_with_state(Arc::clone(&document), api::known_parameters_only))
        .route("/openapi.json", get(move || std::future::ready(Json(document.json()).into_response())))
        .merge(pages::routes().route_layer(own_site_only()))
        .route_layer(middleware::from_fn_with_state(Arc::clone(app), access::guard))
        .merge(open)
        .merge(pages::open_routes().route_layer(own_site_only()))
        .layer(DefaultBodyLimit::max(app.intake.max_body_bytes()))
        .layer(middleware::from_fn_with_state(Arc::clone(app), surround))
        .with_state(Arc::clone(app))
}

/// Bounds a request's time, words its failure for its reader, and sets the headers that every answer has.
async fn surround(State(app): Shared, mut request: Request, next: Next) -> Response {
    let started = Instant::now();
    let route = request.extensions().get::<MatchedPath>().cloned();
    let path = request.uri().path();
    let for_program = is_api(path) || ["/healthz", "/metrics", "/openapi.json"].contains(&path);
    let is_personal = [header::AUTHORIZATION, header::COOKIE].iter().any(|name| request.headers().contains_key(name));
    request.extensions_mut().insert(Deadline(started + app.request_timeout.mul_f32(0.9)));

    let response = tokio::time::timeout(app.request_timeout, next.run(request)).await.unwrap_or_else(|_| {
        let message = format!("the request took more than {} s", app.request_timeout.as_secs());
        Problem::new(StatusCode::REQUEST_TIMEOUT, message).into_response()
    });
    let mut response = problem::explain(response, for_program);

    let headers = response.headers_mut();
    headers.insert(header::CONTENT_SECURITY_POLICY, app.content_security_policy.clone());
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    // Under `no-referrer` a browser would hide the form's origin too.
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    // A new version or a new audit can change any answer.
    let caching = if is_personal || app.access.is_private() { "private, no-store" } else { "no-cache" };
    headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static(caching));
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    app.service.metrics.request(route, response.status().as_u16(), started.elapsed());
    response
}

/// Check that the database answers. Never needs a token
#[utoipa::path(
    get, path = "/healthz", operation_id = "getHealth",
    responses((status = 200, description = "It does", content_type = "application/json")),
)]
async fn health(State(app): Shared) -> Answer {
    app.store().db.ping().await?;
    Ok(Json(json!({"status": "ok"})).into_response())
}

/// Get Prometheus metrics
#[utoipa::path(
    get, path = "/metrics", operation_id = "getMetrics",
    responses((status = 200, description = "The metrics", content_type = "application/openmetrics-text")),
)]
async fn metrics(State(app): Shared) -> Answer {
    let text = app.service.metrics.render(app.store()).await?;
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}
