//! The modules' tests, which talk to the shop over HTTP.

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Shop, routes};

/// Each module's tests, as scripts. The file's head explains them.
const SCRIPTS: &str = include_str!("suites.txt");

/// The paper's seven modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it all")]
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
pub struct Verdict {
    /// The test.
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

    /// Runs the module's tests, each on fresh shelves. The first is its smoke test.
    ///
    /// # Errors
    /// The shop did not answer.
    pub fn test(self, shop: &Shop) -> Result<Vec<Verdict>> {
        let own = |script: &'static str| {
            script.strip_prefix(Self::ALL[self as usize].1)?.strip_prefix(": ")
        };
        SCRIPTS.split("\n\n").filter_map(own).map(|script| run(script, shop)).collect()
    }
}

fn run(script: &'static str, shop: &Shop) -> Result<Verdict> {
    routes::lock(&shop.business).start_afresh();
    let mut lines = script.lines();
    let mut verdict = Verdict { name: lines.next().unwrap_or(""), passed: true, requests: 0 };
    for line in lines.map(str::trim) {
        let (request, expected) = line.split_once(" => ").unwrap_or((line, "{}"));
        let mut words = request.splitn(3, ' ');
        let [method, target, body] = [(); 3].map(|()| words.next().unwrap_or(""));
        let joint = if target.contains('?') { '&' } else { '?' };
        let reply = shop.send(method, &format!("{target}{joint}visitor=tester"), body)?;
        let expected: Value =
            serde_json::from_str(expected).with_context(|| format!("in {line}"))?;
        verdict.passed &=
            (reply.status == 200) == expected["error"].is_null() && holds(&reply.body, &expected);
        verdict.requests += 1;
    }
    Ok(verdict)
}

/// Whether `found` is `expected`, apart from fields that are not mentioned.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, value)| holds(&found[name], value)),
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| holds(a, b))
        }
        _ => found == expected,
    }
}

#[cfg(test)]
mod tests {
    use super::super::CartMethod;
    use super::*;

    fn failing(shop: &Shop) -> Vec<&'static str> {
        let verdicts = Module::ALL.into_iter().flat_map(|(module, _)| module.test(shop).unwrap());
        verdicts.filter(|test| !test.passed).map(|test| test.name).collect()
    }

    #[test]
    fn a_sound_shop_passes_and_each_defect_fails_a_test() {
        let shop = Shop::start().unwrap();
        assert_eq!(failing(&shop), [""; 0]);
        for defect in CartMethod::ALL.into_iter().flat_map(|(method, _)| method.defects()) {
            shop.reset(&[defect]);
            assert!(!failing(&shop).is_empty(), "{defect:?}");
        }
    }

    #[test]
    fn bad_requests_get_their_own_refusals() {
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
