//! The modules' tests, which talk to the shop over HTTP.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Shop, routes};

/// Each module's tests, as scripts. The first lines of the file explain their format.
const SCRIPTS: &str = include_str!("suites.txt");

/// The paper's seven modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are self-explanatory")]
pub enum Module {
    Cart,
    Catalogue,
    ProductPage,
    CartPreview,
    Checkout,
    HomePage,
    Account,
}

/// How one test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TestOutcome {
    /// The test's name.
    pub name: &'static str,
    /// Whether every reply was as expected.
    pub passed: bool,
    /// The number of its requests, which measures its effort.
    pub requests: usize,
}

impl Module {
    /// Each module with its name, in the paper's order.
    pub const ALL: [(Self, &str); 7] = [
        (Self::Cart, "cart"),
        (Self::Catalogue, "catalogue"),
        (Self::ProductPage, "product page"),
        (Self::CartPreview, "cart preview"),
        (Self::Checkout, "checkout"),
        (Self::HomePage, "home page"),
        (Self::Account, "account"),
    ];

    /// Runs the module's tests, each on a freshly reset shop. The first is its smoke test.
    ///
    /// # Errors
    /// The shop did not answer.
    pub fn test(self, shop: &Shop) -> Result<Vec<TestOutcome>> {
        let (_, name) = Self::ALL[self as usize];
        let strip_module = |script: &'static str| script.strip_prefix(name)?.strip_prefix(": ");
        SCRIPTS
            .split("\n\n")
            .filter_map(strip_module)
            .map(|script| run_script(script, shop))
            .collect()
    }
}

/// Resets the shop, sends the requests of one test, and checks the replies.
fn run_script(script: &'static str, shop: &Shop) -> Result<TestOutcome> {
    routes::lock(&shop.state).reset();
    let mut lines = script.lines();
    let mut outcome = TestOutcome { name: lines.next().unwrap_or(""), passed: true, requests: 0 };
    for line in lines.map(str::trim) {
        let (request, expected) = line.split_once(" => ").unwrap_or((line, "{}"));
        let mut words = request.splitn(3, ' ');
        let method = words.next().unwrap_or("");
        let target = words.next().unwrap_or("");
        let body = words.next().unwrap_or("");
        let separator = if target.contains('?') { '&' } else { '?' };
        let reply = shop.send(method, &format!("{target}{separator}visitor=tester"), body)?;
        let expected: Value =
            serde_json::from_str(expected).with_context(|| format!("in {line}"))?;
        outcome.passed &= (reply.status == 200) == expected["error"].is_null()
            && matches_expected(&reply.body, &expected);
        outcome.requests += 1;
    }
    Ok(outcome)
}

/// Returns whether `found` equals `expected`, ignoring the fields that `expected` does not have.
fn matches_expected(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, value)| matches_expected(&found[name], value))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len()
                && found.iter().zip(expected).all(|(a, b)| matches_expected(a, b))
        }
        _ => found == expected,
    }
}

#[cfg(test)]
mod tests {
    use super::super::CartMethod;
    use super::*;

    fn failing(shop: &Shop) -> Vec<&'static str> {
        let outcomes = Module::ALL.into_iter().flat_map(|(module, _)| module.test(shop).unwrap());
        outcomes.filter(|test| !test.passed).map(|test| test.name).collect()
    }

    #[test]
    fn a_shop_without_defects_passes_and_each_defect_fails_a_test() {
        let shop = Shop::start().unwrap();
        assert_eq!(failing(&shop), [""; 0]);
        for defect in CartMethod::ALL.into_iter().flat_map(|(method, _)| method.defects()) {
            shop.reset(&[defect]);
            assert!(!failing(&shop).is_empty(), "{defect:?}");
        }
    }

    #[test]
    fn bad_requests_get_their_own_errors() {
        let shop = Shop::start().unwrap();
        for (target, body, status, code) in [
            ("/cart/items", "[]", 401, "no_visitor"),
            ("/cart/items?visitor=a", "[", 400, "cut_off_json"),
            ("/cart/items?visitor=a", "]", 400, "bad_json"),
            ("/cart/items?visitor=a", "[1]", 400, "wrong_shape"),
            ("/cart/items?visitor=a", "[]", 422, "no_items"),
            ("/cart/items?visitor=a", &" ".repeat(20_000), 413, "body_too_large"),
            ("/orders/x/repeat?visitor=a", "", 400, "bad_address"),
            ("/nowhere", "", 404, "no_such_page"),
        ] {
            let reply = shop.send("POST", target, body).unwrap();
            assert_eq!((reply.status, reply.body["error"].as_str()), (status, Some(code)));
        }
    }
}
