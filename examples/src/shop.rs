//! A small web shop on loopback, with defects that can be switched on.
//!
//! Its cart has the five methods of the change-risk paper, and its seven [`Module`]s use them.
//! Bodies and replies are JSON, and an error is `{"error": CODE}` with a matching HTTP status.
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
pub use self::pages::Health;
use self::pages::ShopState;
pub use self::suites::{Module, TestOutcome};

/// A running shop. Dropping it stops the server.
#[derive(Debug)]
pub struct Shop {
    address: SocketAddr,
    state: routes::SharedState,
    client: ureq::Agent,
    server: Option<Server>,
}

#[derive(Debug)]
struct Server {
    /// Dropping this makes the thread end.
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

/// The shop's response to a request.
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
    /// No port or thread is available.
    pub fn start() -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)));
        let listener = listener.context("cannot listen on loopback")?;
        let address = listener.local_addr()?;
        let state = Arc::new(Mutex::new(ShopState::new(&[])));
        runtime.spawn(axum::serve(listener, routes::router(state.clone())).into_future());
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || _ = runtime.block_on(stopped))?;
        // A proxy from the environment would take the requests off this machine.
        let client = ureq::Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_recv_response(Some(Duration::from_secs(60)));
        Ok(Self {
            address,
            state,
            client: client.build().into(),
            server: Some(Server { stop, thread }),
        })
    }

    /// Empties the carts, restocks the shelves, and switches on exactly these defects.
    pub fn reset(&self, defects: &[Defect]) {
        *routes::lock(&self.state) = ShopState::new(defects);
    }

    /// Inspects the stock and the carts directly, without a request.
    pub fn health(&self) -> Health {
        routes::lock(&self.state).health()
    }

    /// Sends one request over HTTP. `target` is a path, optionally with a query.
    ///
    /// # Errors
    /// The request is not valid HTTP, or got no answer.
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
        if let Some(Server { stop, thread }) = self.server.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
