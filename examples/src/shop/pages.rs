//! The shop's state, and the pages of its modules.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Defect;
use super::cart::{Cart, Contents, Item, Product, product_index};
use super::failure::Failure;

const MAX_VISITORS: usize = 10_000;
const PAGE_SIZE: usize = 4;
const INITIAL_PRODUCTS: [Product; 6] = [
    Product { sku: "tea", cents: 450, stock: 20 },
    Product { sku: "mug", cents: 900, stock: 5 },
    Product { sku: "kettle", cents: 3500, stock: 1 },
    Product { sku: "teapot", cents: 2400, stock: 3 },
    Product { sku: "honey", cents: 650, stock: 10 },
    Product { sku: "spoon", cents: 150, stock: 50 },
];

/// The JSON body of a reply, or the reason why there is none.
pub(super) type Page = Result<Value, Failure>;

#[derive(Debug, Default)]
struct Visitor {
    lines: Vec<Item>,
    orders: Vec<Contents>,
}

/// Counts of the problems in the shop's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health {
    /// The number of products that are out of stock.
    pub sold_out: usize,
    /// The number of cart lines whose quantity is zero, or more than the stock.
    pub bad_lines: usize,
}

/// The whole state of the shop.
#[derive(Debug)]
pub(super) struct ShopState {
    products: Vec<Product>,
    visitors: HashMap<String, Visitor>,
    defects: Vec<Defect>,
}

impl ShopState {
    pub(super) fn new(defects: &[Defect]) -> Self {
        Self {
            products: INITIAL_PRODUCTS.into(),
            visitors: HashMap::new(),
            defects: defects.into(),
        }
    }

    /// Resets everything except the defects.
    pub(super) fn reset(&mut self) {
        *self = Self::new(&self.defects);
    }

    pub(super) fn health(&self) -> Health {
        let stock =
            |sku| product_index(&self.products, sku).map_or(0, |index| self.products[index].stock);
        let lines = self.visitors.values().flat_map(|visitor| &visitor.lines);
        Health {
            sold_out: self.products.iter().filter(|product| product.stock == 0).count(),
            bad_lines: lines
                .filter(|line| !(1..=stock(&line.sku)).contains(&line.quantity))
                .count(),
        }
    }

    /// Starts a request by the visitor with this name, who is created if necessary.
    pub(super) fn visit(&mut self, name: &str) -> Result<Visit<'_>, Failure> {
        if !(1..=32).contains(&name.len()) || !name.chars().all(char::is_alphanumeric) {
            return Err(Failure::NoVisitor);
        }
        if self.visitors.len() >= MAX_VISITORS && !self.visitors.contains_key(name) {
            return Err(Failure::ShopIsFull);
        }
        let visitor = self.visitors.entry(name.into()).or_default();
        Ok(Visit { visitor, products: &mut self.products, defects: &self.defects })
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Payment {
    email: String,
    /// `SAVE` and a percentage from 1 to 50.
    coupon: Option<String>,
}

fn coupon_percent(code: &str) -> Option<u32> {
    code.strip_prefix("SAVE")?.parse().ok().filter(|percent| (1..=50).contains(percent))
}

/// The part of the shop's state that one visitor's request can use.
pub(super) struct Visit<'a> {
    visitor: &'a mut Visitor,
    products: &'a mut [Product],
    defects: &'a [Defect],
}

impl Visit<'_> {
    pub(super) fn cart(&mut self) -> Cart<'_> {
        Cart { lines: &mut self.visitor.lines, products: self.products, defects: self.defects }
    }

    pub(super) fn cart_page(&mut self) -> Page {
        Ok(json!(self.cart().get()?))
    }

    pub(super) fn catalogue(&mut self, search: &str, page: usize) -> Page {
        let cart = self.cart().get()?;
        let found: Vec<_> =
            self.products.iter().filter(|product| product.sku.contains(search)).collect();
        let shown = found.chunks(PAGE_SIZE).nth(page).ok_or(Failure::NoSuchPage)?;
        Ok(shown
            .iter()
            .map(|product| json!({"sku": product.sku, "in_cart": cart.quantity(product.sku)}))
            .collect())
    }

    /// Handles the catalogue's button, which adds one piece.
    pub(super) fn buy(&mut self, sku: String) -> Page {
        self.cart().add(vec![Item { sku: sku.clone(), quantity: 1, note: String::new() }])?;
        Ok(json!({"in_cart": self.cart().get()?.quantity(&sku)}))
    }

    pub(super) fn product(&mut self, sku: &str) -> Page {
        let in_cart = self.cart().get()?.quantity(sku);
        let Product { cents, stock, .. } = self.products[product_index(self.products, sku)?];
        Ok(json!({"cents": cents, "in_cart": in_cart, "can_add": stock.saturating_sub(in_cart)}))
    }

    /// Handles the product page's field for the quantity.
    pub(super) fn choose(&mut self, sku: String, quantity: u32) -> Page {
        if self.cart().get()?.quantity(&sku) > 0 {
            self.cart().update(&sku, quantity)?;
        } else {
            self.cart().add(vec![Item { sku: sku.clone(), quantity, note: String::new() }])?;
        }
        self.product(&sku)
    }

    /// Shows the cart's first two lines and its totals.
    pub(super) fn preview(&mut self) -> Page {
        let Contents { lines, count, cents } = self.cart().get()?;
        let first: Vec<&str> = lines.iter().take(2).map(|line| &*line.sku).collect();
        Ok(json!({"first": first, "count": count, "cents": cents}))
    }

    pub(super) fn checkout(&mut self, Payment { email, coupon }: Payment) -> Page {
        let is_valid_email = email
            .split_once('@')
            .is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
        if !is_valid_email {
            return Err(Failure::BadEmail);
        }
        let discount = match coupon {
            Some(code) => coupon_percent(&code).ok_or(Failure::BadCoupon)?,
            None => 0,
        };
        self.cart().remove_unavailable()?;
        let mut order = self.cart().get()?;
        if order.lines.is_empty() {
            return Err(Failure::CartIsEmpty);
        }
        for line in &order.lines {
            let stock = &mut self.products[product_index(self.products, &line.sku)?].stock;
            *stock = stock.checked_sub(line.quantity).ok_or(Failure::NegativeStock)?;
        }
        order.cents -= order.cents * discount / 100;
        self.visitor.lines.clear();
        self.visitor.orders.push(order.clone());
        Ok(json!({"order": self.visitor.orders.len(), "cents": order.cents}))
    }

    /// Shows the number of pieces in the cart, and offers a product that is not in it.
    pub(super) fn home(&mut self) -> Page {
        let cart = self.cart().get()?;
        let offer = self
            .products
            .iter()
            .find(|product| product.stock > 0 && cart.quantity(product.sku) == 0);
        Ok(json!({"badge": cart.count, "offer": offer.map(|product| product.sku)}))
    }

    pub(super) fn orders(&self) -> Page {
        Ok(self.visitor.orders.iter().map(|order| json!({"lines": order.lines.len()})).collect())
    }

    pub(super) fn repeat_order(&mut self, number: usize) -> Page {
        let order = number.checked_sub(1).and_then(|index| self.visitor.orders.get(index));
        let items = order.ok_or(Failure::NoSuchOrder)?.lines.clone();
        self.cart().add(items)?;
        Ok(json!({"lines": self.cart().get()?.lines.len()}))
    }

    pub(super) fn restock(&mut self, sku: &str, stock: u32) -> Page {
        self.products[product_index(self.products, sku)?].stock = stock;
        Ok(json!({ "stock": stock }))
    }
}
