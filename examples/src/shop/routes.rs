//! Routes HTTP requests to the shop's pages.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::{Bytes, to_bytes};
use axum::extract::{Query, Request};
use axum::middleware::map_request;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Json, RequestExt, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::pages::{Page, ShopState, Visit};

const MAX_BODY_BYTES: usize = 16 << 10;

pub(super) type SharedState = Arc<Mutex<ShopState>>;

pub(super) fn lock(state: &SharedState) -> MutexGuard<'_, ShopState> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Parameters {
    visitor: String,
    search: String,
    page: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Amount {
    quantity: u32,
}

/// The parts of a request that the handlers use.
struct Input {
    /// The path's one variable, if it has one.
    id: String,
    parameters: Parameters,
    body: Bytes,
}

impl Input {
    async fn parse(mut request: Request) -> Result<Self, Failure> {
        let path = request.extract_parts::<axum::extract::Path<Vec<String>>>().await;
        let id = path.or(Err(Failure::BadAddress))?.0.concat();
        let Query(parameters) = Query::try_from_uri(request.uri()).or(Err(Failure::BadAddress))?;
        let body = request.extract().await;
        Ok(Self { id, parameters, body: body.or(Err(Failure::BodyTooLarge))? })
    }

    fn json<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        Ok(serde_json::from_slice(&self.body)?)
    }

    fn quantity(&self) -> Result<u32, Failure> {
        self.json().map(|Amount { quantity }| quantity)
    }
}

type Handler = fn(&mut Visit<'_>, Input) -> Page;

#[rustfmt::skip]
const ROUTES: [(MethodFilter, &str, Handler); 16] = [
    (MethodFilter::GET, "/cart", |visit, _| visit.cart_page()),
    (MethodFilter::POST, "/cart/items", |visit, input| visit.cart().add(input.json()?).and_then(|()| visit.cart_page())),
    (MethodFilter::PUT, "/cart/items/{sku}", |visit, input| visit.cart().update(&input.id, input.quantity()?).and_then(|()| visit.cart_page())),
    (MethodFilter::DELETE, "/cart/items/{sku}", |visit, input| visit.cart().remove(&input.id).and_then(|()| visit.cart_page())),
    (MethodFilter::DELETE, "/cart/unavailable", |visit, _| visit.cart().remove_unavailable().and_then(|()| visit.cart_page())),
    (MethodFilter::GET, "/catalogue", |visit, input| visit.catalogue(&input.parameters.search, input.parameters.page)),
    (MethodFilter::POST, "/catalogue/{sku}", |visit, input| visit.buy(input.id)),
    (MethodFilter::GET, "/products/{sku}", |visit, input| visit.product(&input.id)),
    (MethodFilter::POST, "/products/{sku}", |visit, input| visit.choose(input.id.clone(), input.quantity()?)),
    (MethodFilter::GET, "/preview", |visit, _| visit.preview()),
    (MethodFilter::DELETE, "/preview/{sku}", |visit, input| visit.cart().remove(&input.id).and_then(|()| visit.preview())),
    (MethodFilter::POST, "/checkout", |visit, input| visit.checkout(input.json()?)),
    (MethodFilter::GET, "/", |visit, _| visit.home()),
    (MethodFilter::GET, "/orders", |visit, _| visit.orders()),
    (MethodFilter::POST, "/orders/{number}/repeat", |visit, input| visit.repeat_order(input.id.parse().or(Err(Failure::BadAddress))?)),
    (MethodFilter::PUT, "/stock/{sku}", |visit, input| visit.restock(&input.id, input.quantity()?)),
];

/// Wraps a handler as a route, which parses the request and locks the shop's state.
fn serve(state: SharedState, method: MethodFilter, handler: Handler) -> MethodRouter {
    on(method, move |request: Request| async move {
        let input = Input::parse(request).await?;
        let mut state = lock(&state);
        handler(&mut state.visit(&input.parameters.visitor)?, input).map(Json)
    })
}

pub(super) fn router(state: SharedState) -> Router {
    let mut router = Router::new();
    for (method, path, handler) in ROUTES {
        router = router.route(path, serve(state.clone(), method, handler));
    }
    router.fallback(async || Failure::NoSuchPage).layer(map_request(read_body))
}

/// Reads the whole body first. A response that leaves it unread would close the connection, and break
/// the client's next request.
async fn read_body(request: Request) -> Result<Request, Failure> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY_BYTES).await.or(Err(Failure::BodyTooLarge))?;
    Ok(Request::from_parts(head, body.into()))
}
