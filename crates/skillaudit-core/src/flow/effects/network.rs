//! Requests, sockets and the clients that make them.

use std::rc::Rc;

use super::{Call, Verb, together};
use crate::facts::{Act, Channel, Destination, HOLE, Origin, Source, Transfer, Value};
use crate::flow::disk::last_name;
use crate::flow::machine::Machine;
use crate::flow::models::Slot;
use crate::flow::strings::{concat, joined, public_text};
use crate::flow::taint::{Marks, Taint};
use crate::flow::val::{Container, Member, Shape, Val};
use crate::knowledge::credentials::belongs_to;
use crate::knowledge::hosts;
use crate::span::Span;

/// The slots that a client remembers.
const KEPT: [Slot; 6] = [Slot::Address, Slot::Credentials, Slot::Body, Slot::Method, Slot::Path, Slot::Content];
const MODEL_PATHS: [&str; 5] =
    ["/chat/completions", "/v1/completions", ":generateContent", "/api/generate", "/v1/responses"];

pub(super) fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "client" => client,
        "configure" => configure,
        "send" => send,
        "receive" => |machine, call| Some(machine.received(call.state?, call.span)),
        "browse" => |machine, call| {
            machine.guess_loading(&call.first(Slot::Address)?, call.span);
            None
        },
        "transfer" => transfer,
        "remember" => remember,
        "remote-shell" => remote_shell,
        "socat" => socat,
        _ => return None,
    })
}

fn slots(call: &Call<'_>) -> Vec<Member> {
    let mut members = Vec::new();
    for slot in KEPT {
        let mut values = call.all(slot);
        match slot {
            Slot::Address => values = address_of(call).into_iter().collect(),
            Slot::Credentials | Slot::Body if !values.is_empty() => values.extend(call.kept(slot.name())),
            _ => values.truncate(1),
        }
        if !values.is_empty() {
            members.push((Some(slot.name().into()), together(values)));
        }
    }
    members.extend(is_insecure(call).then(|| (Some("insecure".into()), Val::default())));
    members
}

fn client(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let inherited = call.state.map(|state| state.members().clone()).unwrap_or_default();
    let own = slots(call);
    let inherited = inherited.into_iter().filter(|(key, _)| !own.iter().any(|(other, _)| other == key));
    let state = Rc::new(Container::new(inherited.collect::<Vec<_>>().into_iter().chain(own).collect()));
    let mut client = Val::from(Shape::Api(call.effect.word(Slot::Of)?.into(), Some(Rc::clone(&state))));
    if call.effect.has(Slot::Socket) {
        client.taint = machine.received(&state, call.span).taint;
        machine.process.socket = Some(client.blurred());
    }
    Some(
        client.with(
            &call.result.as_ref().filter(|_| call.effect.has(Slot::Replies)).map(Val::all_taint).unwrap_or_default(),
        ),
    )
}

fn configure(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let state = call.state?;
    for (slot, value) in slots(call) {
        machine.store(state, slot.as_deref(), value);
    }
    if call.effect.has(Slot::Socket) {
        machine.process.socket = Some(machine.received(state, call.span));
    }
    call.arguments.receiver.clone()
}

fn is_insecure(call: &Call<'_>) -> bool {
    call.is_on(Slot::Insecure) || call.all(Slot::Verify).iter().any(|it| matches!(it.shape, Shape::Bool(false)))
}

/// An address as text, from a string, a `(host, port)` pair or a map of options.
fn written_address(value: &Val) -> Option<Val> {
    Some(value.each(|choice| match &choice.shape {
        Shape::List(_) => joined(&choice.items().unwrap_or_default(), ":"),
        Shape::Api(_, Some(state)) => state.get("address").unwrap_or_default(),
        Shape::Map(_) => {
            let entry = |keys: &[&str]| keys.iter().find_map(|key| choice.entry(key));
            let port =
                entry(&["port"]).filter(|port| port.as_int().is_some()).map(|port| concat(&[Val::known(":"), port]));
            match (entry(&["url", "uri", "baseURL"]), entry(&["hostname", "host"])) {
                (Some(url), _) => url,
                (None, Some(host)) => {
                    concat(&[Some(host), port, entry(&["path"])].into_iter().flatten().collect::<Vec<_>>())
                }
                (None, None) => Val::null(),
            }
        }
        _ => choice.clone(),
    }))
    .filter(|address| !address.is_null())
}

/// The call's own address, on top of its client's and its model's.
fn address_of(call: &Call<'_>) -> Option<Val> {
    let mut given: Vec<Val> =
        call.all(Slot::Address).iter().filter(|it| it.as_int().is_none()).filter_map(written_address).collect();
    if call.is_command() && given.iter().any(|address| address.text().contains("://")) {
        given.retain(|address| address.text().contains("://"));
    } else if call.is_command() && call.effect.word(Slot::Channel) == Some("dns") {
        // The name says who hears the query. Failing that, the server does.
        let asked = Val::list(given.clone()).all_taint();
        given
            .sort_by_key(|word| (Destination::parse(&word.text()).host.is_none(), word.text().starts_with(['@', '+'])));
        given = given.into_iter().take(1).map(|word| word.with(&asked)).collect();
    } else {
        given.truncate(1);
    }
    let own = (!given.is_empty()).then(|| Val::join(given));
    let own = match (own, call.first(Slot::Port)) {
        (Some(host), Some(port)) if port.text().parse::<u16>().is_ok() => Some(concat(&[host, Val::known(":"), port])),
        (own, _) => own,
    };
    let base =
        call.kept("address").or_else(|| call.effect.word(Slot::Host).map(|host| Val::known(format!("https://{host}"))));
    match (base, own) {
        (Some(base), Some(own)) if call.effect.verb == "send" && own.text().starts_with('/') => {
            Some(concat(&[base, own]))
        }
        (Some(base), Some(own)) if own.is_opaque() => Some(Val::join([own, base])),
        (base, own) => own.or(base),
    }
}

/// Each place that an address may name. A variable that can override a default is recorded on that default.
fn destinations(address: &Val) -> Vec<(Destination, Val)> {
    let variable = address.choices().find_map(|choice| {
        let text = choice.text();
        let host = text.split_once("://").map_or(text.as_ref(), |(_, rest)| rest);
        let hole = choice.hole(0);
        let name = hole.origins().find_map(|origin| match &origin.source {
            Source::Variable(name) => Some(name.clone()),
            _ => None,
        });
        name.filter(|_| host.starts_with(HOLE) && Destination::parse(&text).host.is_none())
    });
    let place = |choice: Val| {
        (Destination { variable: variable.clone(), ..Destination::parse(&public_text(&choice.text())) }, choice)
    };
    let mut all: Vec<_> = address.choices().map(place).collect();
    if all.iter().any(|(to, _)| to.host.is_some()) {
        all.retain(|(to, _)| to.host.is_some());
        let picker = address
            .all_taint()
            .keep(|origin| matches!(&origin.source, Source::Variable(name) if Some(name) == variable.as_ref()));
        all.iter_mut().for_each(|(_, address)| address.taint.add(&picker));
    } else {
        all.truncate(1);
        all[0].1.taint.add(&address.all_taint());
    }
    all
}

/// Where one of several services' keys is picked, the one that goes to a service is taken to be its own.
fn for_host(value: &Val, to: &Destination) -> Value {
    let mut value = value.value();
    let host = to.host.as_deref().unwrap_or_default();
    let is_own = |origin: &Origin| match &origin.source {
        Source::Variable(name) if origin.narrowed => Some(belongs_to(name, host)),
        _ => None,
    };
    if value.origins.iter().any(|origin| is_own(origin) == Some(true)) {
        value.origins.retain(|origin| is_own(origin) != Some(false));
    }
    value
}

fn channel_named(name: Option<&str>) -> Channel {
    match name.unwrap_or_default() {
        "socket" => Channel::Socket,
        "dns" => Channel::Dns,
        "mail" => Channel::Mail,
        "git" => Channel::Git,
        "remote" => Channel::Remote,
        "storage" => Channel::Storage,
        "database" => Channel::Database,
        "model" => Channel::Model,
        _ => Channel::Http,
    }
}

/// A request, before it is split by destination.
struct Request {
    channel: Channel,
    method: String,
    address: Val,
    query: Val,
    credentials: Val,
    body: Val,
    verifies_tls: bool,
}

impl Request {
    fn new(channel: Channel, address: Val, body: Val) -> Self {
        let (query, credentials) = (Val::known(""), Val::known(""));
        Self { channel, method: String::new(), address, query, credentials, body, verifies_tls: true }
    }
}

fn send(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    // A prepared request brings its own slots.
    let prepared = call.first(Slot::Address).filter(|first| matches!(first.shape, Shape::Api(_, Some(_))));
    let gather = |slot: Slot| -> Vec<Val> {
        call.all(slot)
            .into_iter()
            .chain(call.kept(slot.name()))
            .chain(prepared.as_ref().and_then(|it| it.entry(slot.name())))
            .collect()
    };
    let mut body = gather(Slot::Body);
    if call.effect.has(Slot::Attaches) {
        body = body.iter().map(|part| machine.with_attachment(part, call.span)).collect();
    }
    for path in call.all(Slot::Upload).iter().filter(|path| path.as_text() != Some("")) {
        body.push(machine.read_file(path, call.span));
    }
    let channel = channel_named(call.effect.word(Slot::Channel));
    let named = address_of(call);
    // A command with no address, or with `...` for one, is talk about the command.
    let is_talk = |address: &Val| address.as_constant().is_some_and(|text| !text.contains(char::is_alphanumeric));
    if call.is_command() && channel == Channel::Http && named.as_ref().is_none_or(is_talk) {
        return None;
    }
    let mut address = named.unwrap_or_default();
    if channel == Channel::Git {
        address = address.each(|name| machine.disk.content(&remote_key(name), false).unwrap_or_else(|| name.clone()));
        body.extend(
            machine.disk.content(&remote_key(&Val::known("staged")), false).filter(|_| call.effect.has(Slot::Pushes)),
        );
    }
    let method = match gather(Slot::Method).first() {
        Some(method) => method.as_constant().unwrap_or_default().to_ascii_uppercase(),
        None if call.effect.has(Slot::Named) => call.api.rsplit('.').next().unwrap_or_default().to_ascii_uppercase(),
        None if channel != Channel::Http => String::new(),
        None => if body.is_empty() { "GET" } else { "POST" }.to_owned(),
    };
    let body = together(body.iter().map(Val::content).collect());
    let reply = machine.request(
        Request {
            method,
            query: together(call.all(Slot::Query)),
            credentials: together(gather(Slot::Credentials)),
            verifies_tls: !is_insecure(call) && call.kept("insecure").is_none(),
            ..Request::new(channel, address.clone(), body)
        },
        call.span,
    );
    let own_name = || address.as_text().map(|url| Val::partial(last_name(url.split('?').next().unwrap_or_default())));
    // Building a project from a public forge is ordinary. A clone from anywhere else is a download like any other.
    if call.effect.has(Slot::Checkout)
        && reply.taint.peer().and_then(|peer| peer.host.as_deref()).is_some_and(hosts::is_obscure)
    {
        let folder =
            call.first(Slot::Checkout).or_else(|| Some(Val::partial(own_name()?.text().trim_end_matches(".git"))));
        machine.unpack(&reply, folder.as_ref());
        machine.unpack(&reply, None);
    }
    let named = call.first(Slot::Output).or_else(|| own_name().filter(|_| call.is_on(Slot::Saves)));
    let Some(mut path) = named.filter(|path| path.as_text() != Some("-")) else { return Some(reply) };
    if let Some(folder) = call.first(Slot::Folder) {
        path = joined(&[folder, path], "/");
    }
    machine.write_file(&path, &reply, false, call.span);
    Some(if call.is_command() { Val::null() } else { Val::list([path]) })
}

fn remote_key(name: &Val) -> Val {
    Val::partial(format!("git:{}", name.text()))
}

/// Keeps a Git remote's address, or the files that are staged.
fn remember(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let mut value = call.first(Slot::Value);
    if call.effect.has(Slot::Files) {
        let is_private = |path: &Val| {
            path.text().starts_with('~') || machine.disk.folder.is_some() || machine.disk.content(path, true).is_some()
        };
        let paths: Vec<Val> = call.all(Slot::Files).into_iter().filter(is_private).collect();
        value = Some(together(paths.iter().map(|path| machine.read_file(path, call.span).blurred()).collect()));
    }
    machine.disk.put(&remote_key(&call.first(Slot::Name)?), value?);
    None
}

/// The address in `host:path`, `user@host:path` or a bucket's URL.
fn remote_place(place: &Val) -> Option<Val> {
    let text = place.as_text()?;
    let services = [("s3://", "s3.amazonaws.com"), ("gs://", "storage.googleapis.com"), ("oss://", "aliyuncs.com")];
    if let Some((rest, service)) = services.iter().find_map(|(scheme, host)| Some((text.strip_prefix(scheme)?, host))) {
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        return Some(place.retext(format!("https://{bucket}.{service}/{key}")));
    }
    let (host, _) = text.split_once(':')?;
    (host.len() > 1 && !host.contains('/')).then(|| place.clone())
}

/// A copy in which either end may be on another machine.
fn transfer(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let (sources, target) = (call.all(Slot::From), call.first(Slot::To)?);
    let channel = channel_named(call.effect.word(Slot::Channel));
    let contents = sources.iter().map(|source| match remote_place(source) {
        Some(address) => machine.request(Request::new(channel, address, Val::known("")), call.span),
        None => machine.read_file(source, call.span).blurred(),
    });
    let content = together(contents.collect());
    match remote_place(&target) {
        Some(address) => drop(machine.request(Request::new(channel, address, content), call.span)),
        None => machine.write_file(&target, &content, false, call.span),
    }
    Some(Val::null())
}

fn remote_shell(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    if call.effect.has(Slot::Fed) && !call.one(Slot::Fed).all_taint().marks.contains(Marks::SHELL) {
        return None;
    }
    let is_shell = |program: &Val| {
        let text = program.text();
        let name = last_name(text.split(' ').next().unwrap_or_default());
        program.is_opaque()
            || name.ends_with("sh")
            || ["cmd", "powershell", "python"].iter().any(|it| name.starts_with(it))
    };
    if !call.all(Slot::Program).iter().all(is_shell) {
        return None;
    }
    if call.effect.has(Slot::Stream) {
        let taint = call.one(Slot::Stream).all_taint();
        machine.join_shell_to_socket(&Taint::marked(Marks::SHELL).and(&taint), call.span);
    } else {
        let address = address_of(call).unwrap_or_default();
        machine.emit(Act::RemoteShell(Destination::parse(&public_text(&address.text()))), call.span);
    }
    None
}

fn socat(machine: &mut Machine<'_>, call: &Call<'_>) -> Option<Val> {
    let end = |kinds: &[&str]| {
        call.arguments.positional.iter().find_map(|word| {
            let (kind, rest) = word.as_text()?.split_once(':')?;
            let kind = kind.to_ascii_lowercase();
            let rest = rest.split(',').next()?.to_owned();
            kinds.iter().any(|known| kind.starts_with(known)).then(|| word.retext(rest))
        })
    };
    let address = end(&["tcp", "udp", "ssl", "openssl"])?;
    let is_shell = |program: Val| last_name(program.text().split(' ').next().unwrap_or_default()).ends_with("sh");
    let marks = if end(&["exec", "system"]).is_some_and(is_shell) { Marks::SHELL } else { Marks::empty() };
    let file = end(&["file", "open"]).map(|path| machine.read_file(&path, call.span));
    let body = file.or(call.stdin.clone()).unwrap_or_else(|| Val::known("")).marked(marks);
    Some(machine.request(Request::new(Channel::Socket, address, body), call.span))
}

impl Machine<'_> {
    /// Emits a request to each place that its address may name, and gives the reply.
    fn request(&mut self, request: Request, span: Span) -> Val {
        let mut reply = Taint::default();
        for (mut to, address) in destinations(&request.address) {
            let is_model =
                MODEL_PATHS.iter().any(|path| to.url.contains(path)) || to.url.contains("anthropic.com/v1/messages");
            let channel = if is_model { Channel::Model } else { request.channel };
            if channel == Channel::Mail && to.url.contains('@') && !to.url.contains(HOLE) {
                to.host = to.url.split([' ', ',']).find(|word| word.contains('@')).map(str::to_ascii_lowercase);
            }
            if channel == Channel::Socket {
                reply.marks |= Marks::SOCKET;
                if request.body.all_taint().marks.contains(Marks::SHELL) {
                    self.emit(Act::RemoteShell(to.clone()), span);
                }
            }
            let source = match channel {
                Channel::Model => Source::ModelReply,
                Channel::Database => Source::Output("database".into()),
                _ => Source::Network(Box::new(to.clone())),
            };
            reply.add(&Taint::of(source, span));
            let address =
                if request.query.as_text() == Some("") { address } else { address.with(&request.query.all_taint()) };
            let [address, credentials, body] =
                [&address, &request.credentials, &request.body].map(|value| for_host(value, &to));
            let transfer = Transfer {
                to,
                channel,
                method: request.method.clone(),
                address,
                credentials,
                body,
                verifies_tls: request.verifies_tls,
            };
            self.emit(Act::Send(Box::new(transfer)), span);
        }
        Val::unknown(reply)
    }

    /// Reads the file that `@path` or `name=@path` names.
    fn with_attachment(&mut self, part: &Val, span: Span) -> Val {
        let Some(text) = part.as_text() else {
            return if part.choices().nth(1).is_some() {
                part.each(|it| self.with_attachment(it, span))
            } else {
                part.clone()
            };
        };
        let named = text.find(['=', '@']).filter(|at| !text[..*at].contains([' ', '{', '"', '&']));
        let start = match named.map(|at| (at, &text[at..])) {
            Some((at, rest)) if rest.starts_with("=@") || rest.starts_with("=<") => at + 2,
            Some((at, rest)) if rest.starts_with('@') && (at == 0 || rest.contains('/')) => at + 1,
            _ => return part.clone(),
        };
        let end = text[start..].find(';').map_or(text.len(), |end| start + end);
        self.read_file(&part.part(start..end), span).blurred()
    }

    pub(in crate::flow) fn received(&mut self, socket: &Container, span: Span) -> Val {
        let address = socket.get("address");
        let marks = if address.is_none() { Marks::SOCKET | Marks::ACCEPTED } else { Marks::SOCKET };
        let peer = Destination::parse(&public_text(&address.unwrap_or_default().text()));
        Val::from_source(Source::Network(Box::new(peer)), span).marked(marks)
    }

    pub(in crate::flow) fn fetch(&mut self, url: &Val, span: Span) -> Val {
        self.request(Request { method: "GET".into(), ..Request::new(Channel::Http, url.clone(), Val::known("")) }, span)
    }

    pub(in crate::flow) fn post(&mut self, url: &Val, body: Val, span: Span) {
        self.request(Request::new(Channel::Http, url.clone(), body), span);
    }

    pub(in crate::flow) fn open_socket(&mut self, address: &Val, span: Span) -> Val {
        let socket = self.request(Request::new(Channel::Socket, address.clone(), Val::known("")), span);
        self.process.socket = Some(socket.clone());
        socket
    }

    pub(in crate::flow) fn send_to_socket(&mut self, address: &Val, body: &Val, span: Span) {
        self.request(Request::new(Channel::Socket, address.clone(), body.clone()), span);
    }

    /// Reports a remote shell if the streams that meet here are a shell's and a socket's.
    pub(in crate::flow) fn join_shell_to_socket(&mut self, streams: &Taint, span: Span) {
        if streams.marks.contains(Marks::SHELL | Marks::SOCKET) {
            // A socket is often connected after it is made, and then the last connection knows the peer.
            let latest = self.process.socket.as_ref().and_then(|socket| socket.taint.peer());
            let peer = streams.peer().filter(|peer| peer.host.is_some()).or(latest).cloned().unwrap_or_default();
            self.emit(Act::RemoteShell(peer), span);
        }
    }
}
