//! A small real shop on loopback, with defects that can be switched on.
//!
//! Its cart has the five methods of the change-risk paper, and its seven [`Module`]s use them.
//! Bodies and replies are JSON, and a refusal is `{"error": CODE}` with a fitting status.
//!
//! | Module | Requests, each with `?visitor=NAME` |
//! |---|---|
//! | cart | `GET /cart`, `POST /cart/items`, `PUT` and `DELETE /cart/items/SKU`, `DELETE /cart/unavailable` |
//! | catalogue | `GET /catalogue` with `search` and `page`, `POST /catalogue/SKU` |
//! | product page | `GET` and `POST /products/SKU` |
//! | cart preview | `GET /preview`, `DELETE /preview/SKU` |
//! | checkout | `POST /checkout` |
//! | home page | `GET /` |
//! | account | `GET /orders`, `POST /orders/NUMBER/repeat` |
//! | the warehouse | `PUT /stock/SKU` |
//!
//! ```
//! use faultwise_examples::shop::{Defect, Module, Shop};
//!
//! let shop = Shop::start()?;
//! assert_eq!(shop.send("GET", "/products/pen?visitor=ann", "")?.status, 404);
//! shop.reset(&[Defect::TotalIgnoresQuantity]);
//! assert!(!Module::Checkout.test(&shop)?.iter().all(|test| test.passed));
//! # Ok::<(), anyhow::Error>(())
//! ```

mod cart;
mod defect;
mod failure;
mod pages;
mod routes;
mod suites;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use tokio::sync::oneshot;

pub use self::defect::{CartMethod, Defect};
use self::pages::Business;
pub use self::pages::Health;
pub use self::suites::{Module, Verdict};

/// A running shop. Dropping it stops the server.
#[derive(Debug)]
pub struct Shop {
    address: SocketAddr,
    business: routes::Shared,
    client: ureq::Agent,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

/// What the shop answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The HTTP status.
    pub status: u16,
    /// The body, or null if it has none.
    pub body: Value,
}

impl Shop {
    /// Starts a shop without defects on a free loopback port.
    ///
    /// # Errors
    /// No port or thread can be had.
    pub fn start() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.context("cannot listen on loopback")?;
        let address = listener.local_addr()?;
        let business = Arc::new(Mutex::new(Business::new(&[])));
        runtime.spawn(axum::serve(listener, routes::router(business.clone())).into_future());
        let (stop, stopped) = oneshot::channel();
        let server = std::thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        // A proxy from the environment would take the requests off this machine.
        let client = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_recv_response(Some(Duration::from_secs(60)));
        Ok(Self { address, business, client: client.build().into(), running: Some((stop, server)) })
    }

    /// Empties the carts, restocks the shelves, and switches on just these defects.
    pub fn reset(&self, defects: &[Defect]) {
        *routes::lock(&self.business) = Business::new(defects);
    }

    /// Looks at the shelves and the carts, as no visitor can.
    pub fn health(&self) -> Health {
        routes::lock(&self.business).health()
    }

    /// Sends one request over HTTP. `target` is a path, perhaps with a query.
    ///
    /// # Errors
    /// The request is no valid HTTP, or got no answer.
    pub fn send(&self, method: &str, target: &str, body: impl AsRef<[u8]>) -> Result<Reply> {
        let url = format!("http://{}/{}", self.address, target.trim_start_matches('/'));
        let request = ureq::http::Request::builder().method(method).uri(url).body(body.as_ref())?;
        let mut response = self.client.run(request).context("the shop did not answer")?;
        let body = serde_json::from_slice(&response.body_mut().read_to_vec()?).unwrap_or_default();
        Ok(Reply { status: response.status().as_u16(), body })
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        if let Some((stop, server)) = self.running.take() {
            drop(stop);
            _ = server.join();
        }
    }
}
