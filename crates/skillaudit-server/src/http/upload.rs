//! Receives an upload within the limits, and stores it. It is never opened here.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::multipart::{Field, MultipartError};
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use futures_util::{StreamExt, stream};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::access::Caller;
use super::params::{MAX_VALUE_BYTES, Params};
use super::{Answer, App, Problem};
use crate::error::Error;
use crate::names::{SkillName, parse_name, parse_version};
use crate::store::{Release, Submission, Submitted};
use crate::{Packing, ServeOptions, names_markdown};

/// Room for a form's other fields and its boundaries.
const FORM_BYTES: usize = 16 << 10;
const MAX_FIELDS: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Intake {
    pub(super) max_bytes: usize,
    max_queue: u32,
    /// The KiB of uploads that callers with a token may have in memory.
    trusted: Semaphore,
    /// The same for a form whose token follows its file, unlike the page's: a stranger who fills this delays nothing else.
    unchecked: Semaphore,
}

#[derive(Clone, Copy)]
pub(super) enum Sender {
    Trusted,
    Unchecked,
}

pub(super) struct Upload<'a> {
    pub(super) params: Params,
    bytes: Vec<u8>,
    /// Whether its name or its content type says that it is Markdown.
    is_markdown: bool,
    _memory: SemaphorePermit<'a>,
}

impl Intake {
    pub(super) fn new(options: &ServeOptions) -> Self {
        let largest = kibibytes(options.max_upload_bytes + FORM_BYTES) as usize;
        Self {
            max_bytes: options.max_upload_bytes,
            max_queue: options.max_queue,
            trusted: Semaphore::new(2 * largest),
            unchecked: Semaphore::new(largest),
        }
    }

    pub(super) fn max_body_bytes(&self) -> usize {
        self.max_bytes + FORM_BYTES
    }

    /// Reads a body that is the archive itself, or a form with the archive as its one file.
    pub(super) async fn receive(&self, request: Request, mut params: Params, sender: Sender) -> Answer<Upload<'_>> {
        let headers = request.headers();
        let text = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let is_form = text(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("multipart/form-data"));
        let mut is_markdown = text(header::CONTENT_TYPE).is_some_and(|kind| kind.starts_with("text/markdown"));
        let declared: Option<usize> = text(header::CONTENT_LENGTH).and_then(|length| length.parse().ok());
        let limit = if is_form { self.max_body_bytes() } else { self.max_bytes };
        let expected = declared.unwrap_or(limit);
        if expected > limit {
            return Err(self.too_large());
        }
        let memory = match sender {
            Sender::Trusted => &self.trusted,
            Sender::Unchecked => &self.unchecked,
        };
        let Ok(Ok(memory)) = tokio::time::timeout(PATIENCE, memory.acquire_many(kibibytes(expected))).await else {
            return Err(Problem::new(
                StatusCode::TOO_MANY_REQUESTS,
                "too many uploads are under way; try again shortly",
            ));
        };
        let mut bytes = Vec::with_capacity(declared.unwrap_or_default());
        if is_form {
            is_markdown = names_markdown(&self.read_form(request, &mut params, &mut bytes).await?);
        } else {
            let mut chunks = request.into_body().into_data_stream();
            while let Some(chunk) = chunks.next().await {
                self.append(&mut bytes, &chunk.map_err(|_| Problem::bad_request("the upload was cut short"))?)?;
            }
        }
        Ok(Upload { params, bytes, is_markdown, _memory: memory })
    }

    /// The fields that precede a form's file. It reads too little to need room, and gives the request back whole.
    pub(super) async fn leading_fields(&self, request: Request) -> Answer<(Params, Request)> {
        let (head, body) = request.into_parts();
        let (mut rest, mut start) = (body.into_data_stream().fuse(), Vec::new());
        while start.len() < FORM_BYTES
            && let Some(chunk) = rest.next().await
        {
            start.extend_from_slice(&chunk.map_err(|_| Problem::bad_request("the upload was cut short"))?);
        }
        let (start, mut params) = (Bytes::from(start), Params::default());
        if let Ok(mut form) =
            Multipart::from_request(Request::from_parts(head.clone(), start.clone().into()), &()).await
        {
            while let Ok(Some(field)) = form.next_field().await
                && !is_file(&field)
            {
                let name = field.name().unwrap_or_default().to_owned();
                let Ok(value) = self.short_text(field).await else { break };
                params.set(&name, &value)?;
            }
        }
        Ok((params, Request::from_parts(head, Body::from_stream(stream::iter([Ok(start)]).chain(rest)))))
    }

    /// Gives the file's name.
    async fn read_form(&self, request: Request, params: &mut Params, bytes: &mut Vec<u8>) -> Answer<String> {
        let form = Multipart::from_request(request, &()).await;
        let mut form = form.map_err(|_| Problem::bad_request("the form's content type names no boundary"))?;
        let mut file = None;
        for _ in 0..MAX_FIELDS {
            let Some(mut field) = form.next_field().await.map_err(|error| self.broken(&error))? else {
                return Ok(file.unwrap_or_default());
            };
            let name = field.name().unwrap_or_default().to_owned();
            if !is_file(&field) {
                params.set(&name, &self.short_text(field).await?)?;
            } else if file.replace(field.file_name().unwrap_or_default().to_owned()).is_some() {
                return Err(Problem::bad_request("the form holds more than one file; pack them into one archive"));
            } else {
                while let Some(chunk) = field.chunk().await.map_err(|error| self.broken(&error))? {
                    self.append(bytes, &chunk)?;
                }
            }
        }
        Err(Problem::bad_request("the form has too many fields"))
    }

    /// Stops just past the limit on a value, which is enough for it to be refused.
    async fn short_text(&self, mut field: Field<'_>) -> Answer<String> {
        let mut text = Vec::new();
        while text.len() <= MAX_VALUE_BYTES
            && let Some(chunk) = field.chunk().await.map_err(|error| self.broken(&error))?
        {
            text.extend_from_slice(&chunk);
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    fn append(&self, bytes: &mut Vec<u8>, chunk: &[u8]) -> Answer<()> {
        if bytes.len() + chunk.len() > self.max_bytes {
            return Err(self.too_large());
        }
        bytes.extend_from_slice(chunk);
        Ok(())
    }

    fn broken(&self, error: &MultipartError) -> Problem {
        match error.status() {
            StatusCode::PAYLOAD_TOO_LARGE => self.too_large(),
            _ => Problem::bad_request("the form is malformed or was cut short"),
        }
    }

    fn too_large(&self) -> Problem {
        Problem::new(StatusCode::PAYLOAD_TOO_LARGE, format!("an upload may hold at most {} bytes", self.max_bytes))
            .about("archive")
    }
}

fn is_file(field: &Field<'_>) -> bool {
    field.file_name().is_some() || field.name() == Some("archive")
}

fn kibibytes(bytes: usize) -> u32 {
    u32::try_from(bytes.div_ceil(1024)).unwrap_or(u32::MAX)
}

impl App {
    /// Stores an upload under the names that came with it. Gives its release, and whether that is new.
    pub(super) async fn accept(&self, caller: &Caller, upload: Upload<'_>) -> Answer<(Release, bool)> {
        let Upload { params, bytes, is_markdown, _memory } = upload;
        let wrong = |field| move |cause: String| Problem::bad_request(cause).about(field);
        let name = |field| parse_name(field, params.text(field)).map_err(wrong(field));
        let name = SkillName { owner: name("owner")?, skill: name("skill")? };
        let version = parse_version(&params.version("version").unwrap_or_default()).map_err(wrong("version"))?;
        let actor = caller.publisher_of(&name.owner).map_err(|problem| problem.about("owner"))?.to_owned();
        if bytes.is_empty() {
            return Err(Problem::bad_request("the upload is empty").about("archive"));
        }
        if !Packing::could_be_skill(&bytes, is_markdown) {
            let message = "the upload is not a skill: it must be a zip, tar or tar.gz archive, or a SKILL.md, which \
                           has frontmatter, a name that ends in .md, or the type text/markdown";
            return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message).about("archive"));
        }
        let conflict = format!("the version {name}@{version} was submitted with other bytes; give these a new version");
        let (service, max_queue) = (Arc::clone(&self.service), self.intake.max_queue);
        let submission = Submission { actor, name, version, archive: bytes };
        // A task of its own, so that a caller who hangs up cannot cut the transaction short.
        let stored = tokio::spawn(async move {
            let submitted = service.store.submit(&submission, max_queue, &*service.auditor).await;
            service.queued.notify_one();
            submitted
        });
        match stored.await.map_err(Error::new)?? {
            Submitted::New(id) => Ok((self.release(id).await?, true)),
            Submitted::Known(id) => Ok((self.release(id).await?, false)),
            Submitted::Conflict => Err(Problem::new(StatusCode::CONFLICT, conflict).about("version")),
            Submitted::QueueFull => {
                let message = format!("the queue is full, at {max_queue} uploads; try again shortly");
                Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, message))
            }
        }
    }
}
