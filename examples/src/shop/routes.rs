//! From HTTP to the modules.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::body::{Bytes, to_bytes};
use axum::extract::{Query, Request};
use axum::middleware::map_request;
use axum::routing::{MethodFilter, MethodRouter, on};
use axum::{Json, RequestExt, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::failure::Failure;
use super::pages::{Business, Page, Visit};

const MAX_BODY_BYTES: usize = 16 << 10;

pub(super) type Shared = Arc<Mutex<Business>>;

pub(super) fn lock(business: &Shared) -> MutexGuard<'_, Business> {
    business.lock().unwrap_or_else(PoisonError::into_inner)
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

/// A request, taken apart.
struct Asked {
    /// The path's one variable, if it has one.
    id: String,
    parameters: Parameters,
    body: Bytes,
}

impl Asked {
    async fn from(mut request: Request) -> Result<Self, Failure> {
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

type Handler = fn(&mut Visit<'_>, Asked) -> Page;

#[rustfmt::skip]
const ROUTES: [(MethodFilter, &str, Handler); 16] = [
    (MethodFilter::GET, "/cart", |visit, _| visit.cart_page()),
    (MethodFilter::POST, "/cart/items", |visit, it| visit.cart().add(it.json()?).and_then(|()| visit.cart_page())),
    (MethodFilter::PUT, "/cart/items/{sku}", |visit, it| visit.cart().update(&it.id, it.quantity()?).and_then(|()| visit.cart_page())),
    (MethodFilter::DELETE, "/cart/items/{sku}", |visit, it| visit.cart().remove(&it.id).and_then(|()| visit.cart_page())),
    (MethodFilter::DELETE, "/cart/unavailable", |visit, _| visit.cart().remove_unavailable().and_then(|()| visit.cart_page())),
    (MethodFilter::GET, "/catalogue", |visit, it| visit.catalogue(&it.parameters.search, it.parameters.page)),
    (MethodFilter::POST, "/catalogue/{sku}", |visit, it| visit.buy(it.id)),
    (MethodFilter::GET, "/products/{sku}", |visit, it| visit.product(&it.id)),
    (MethodFilter::POST, "/products/{sku}", |visit, it| visit.choose(it.id.clone(), it.quantity()?)),
    (MethodFilter::GET, "/preview", |visit, _| visit.preview()),
    (MethodFilter::DELETE, "/preview/{sku}", |visit, it| visit.cart().remove(&it.id).and_then(|()| visit.preview())),
    (MethodFilter::POST, "/checkout", |visit, it| visit.checkout(it.json()?)),
    (MethodFilter::GET, "/", |visit, _| visit.home()),
    (MethodFilter::GET, "/orders", |visit, _| visit.orders()),
    (MethodFilter::POST, "/orders/{number}/repeat", |visit, it| visit.repeat_order(it.id.parse().or(Err(Failure::BadAddress))?)),
    (MethodFilter::PUT, "/stock/{sku}", |visit, it| visit.restock(&it.id, it.quantity()?)),
];

fn serve(business: Shared, method: MethodFilter, handler: Handler) -> MethodRouter {
    on(method, move |request: Request| async move {
        let asked = Asked::from(request).await?;
        let mut business = lock(&business);
        handler(&mut business.visit(&asked.parameters.visitor)?, asked).map(Json)
    })
}

pub(super) fn router(business: Shared) -> Router {
    let route = |router: Router, (method, path, handler)| {
        router.route(path, serve(business.clone(), method, handler))
    };
    let router = ROUTES.into_iter().fold(Router::new(), route);
    router.fallback(async || Failure::NoSuchPage).layer(map_request(read_body))
}

/// An answer that leaves the body unread would close the connection under the client's next request.
async fn read_body(request: Request) -> Result<Request, Failure> {
    let (head, body) = request.into_parts();
    let body = to_bytes(body, MAX_BODY_BYTES).await.or(Err(Failure::BodyTooLarge))?;
    Ok(Request::from_parts(head, body.into()))
}
