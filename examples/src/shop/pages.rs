//! What the modules do with the cart.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use super::Defect;
use super::cart::{Cart, Contents, Item, Product, position};
use super::failure::Failure;

const MAX_VISITORS: usize = 10_000;
const PAGE_SIZE: usize = 4;
const SHELVES: [(&str, u32, u32); 6] = [
    ("tea", 450, 20),
    ("mug", 900, 5),
    ("kettle", 3500, 1),
    ("teapot", 2400, 3),
    ("honey", 650, 10),
    ("spoon", 150, 50),
];

pub(super) type Page = Result<Value, Failure>;

#[derive(Debug, Default)]
struct Visitor {
    lines: Vec<Item>,
    orders: Vec<Contents>,
}

/// What is amiss in the shop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Health {
    /// The products that nobody can buy.
    pub sold_out: usize,
    /// The lines in carts that hold no piece, or more than the stock.
    pub bad_lines: usize,
}

/// All that the shop knows.
#[derive(Debug)]
pub(super) struct Business {
    products: Vec<Product>,
    visitors: HashMap<String, Visitor>,
    defects: Vec<Defect>,
}

impl Business {
    pub(super) fn new(defects: &[Defect]) -> Self {
        let products = SHELVES.map(|(sku, cents, stock)| Product { sku, cents, stock }).into();
        Self { products, visitors: HashMap::new(), defects: defects.into() }
    }

    /// Forgets all but the defects.
    pub(super) fn start_afresh(&mut self) {
        *self = Self::new(&self.defects);
    }

    pub(super) fn health(&self) -> Health {
        let stock = |sku| position(&self.products, sku).map_or(0, |at| self.products[at].stock);
        let lines = self.visitors.values().flat_map(|visitor| &visitor.lines);
        Health {
            sold_out: self.products.iter().filter(|product| product.stock == 0).count(),
            bad_lines: lines
                .filter(|line| !(1..=stock(&line.sku)).contains(&line.quantity))
                .count(),
        }
    }

    pub(super) fn visit(&mut self, name: &str) -> Result<Visit<'_>, Failure> {
        if !(1..=32).contains(&name.len()) || !name.chars().all(char::is_alphanumeric) {
            return Err(Failure::NoVisitor);
        } else if self.visitors.len() >= MAX_VISITORS && !self.visitors.contains_key(name) {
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

/// One visitor's request.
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
        let found: Vec<_> = self.products.iter().filter(|it| it.sku.contains(search)).collect();
        let shown = found.chunks(PAGE_SIZE).nth(page).ok_or(Failure::NoSuchPage)?;
        Ok(shown
            .iter()
            .map(|it| json!({"sku": it.sku, "in_cart": cart.quantity(it.sku)}))
            .collect())
    }

    /// The catalogue's button, which adds one piece.
    pub(super) fn buy(&mut self, sku: String) -> Page {
        self.cart().add(vec![Item { sku: sku.clone(), quantity: 1, note: String::new() }])?;
        Ok(json!({"in_cart": self.cart().get()?.quantity(&sku)}))
    }

    pub(super) fn product(&mut self, sku: &str) -> Page {
        let in_cart = self.cart().get()?.quantity(sku);
        let Product { cents, stock, .. } = self.products[position(self.products, sku)?];
        Ok(json!({"cents": cents, "in_cart": in_cart, "can_add": stock.saturating_sub(in_cart)}))
    }

    /// The product page's field for the quantity.
    pub(super) fn choose(&mut self, sku: String, quantity: u32) -> Page {
        if self.cart().get()?.quantity(&sku) > 0 {
            self.cart().update(&sku, quantity)?;
        } else {
            self.cart().add(vec![Item { sku: sku.clone(), quantity, note: String::new() }])?;
        }
        self.product(&sku)
    }

    pub(super) fn preview(&mut self) -> Page {
        let Contents { lines, count, cents } = self.cart().get()?;
        let first: Vec<&str> = lines.iter().take(2).map(|line| &*line.sku).collect();
        Ok(json!({"first": first, "count": count, "cents": cents}))
    }

    pub(super) fn checkout(&mut self, Payment { email, coupon }: Payment) -> Page {
        let address =
            email.split_once('@').filter(|(user, host)| !user.is_empty() && host.contains('.'));
        address.ok_or(Failure::BadEmail)?;
        let percent = |code: String| {
            code.strip_prefix("SAVE")?.parse().ok().filter(|it| (1..=50).contains(it))
        };
        let discount: u32 = coupon.map_or(Some(0), percent).ok_or(Failure::BadCoupon)?;
        self.cart().remove_unavailable()?;
        let mut order = self.cart().get()?;
        if order.lines.is_empty() {
            return Err(Failure::CartIsEmpty);
        }
        for line in &order.lines {
            let stock = &mut self.products[position(self.products, &line.sku)?].stock;
            *stock = stock.checked_sub(line.quantity).ok_or(Failure::NegativeStock)?;
        }
        order.cents -= order.cents * discount / 100;
        self.visitor.lines.clear();
        self.visitor.orders.push(order.clone());
        Ok(json!({"order": self.visitor.orders.len(), "cents": order.cents}))
    }

    pub(super) fn home(&mut self) -> Page {
        let cart = self.cart().get()?;
        let offer = self.products.iter().find(|it| it.stock > 0 && cart.quantity(it.sku) == 0);
        Ok(json!({"badge": cart.count, "offer": offer.map(|it| it.sku)}))
    }

    pub(super) fn orders(&self) -> Page {
        Ok(self.visitor.orders.iter().map(|order| json!({"lines": order.lines.len()})).collect())
    }

    pub(super) fn repeat_order(&mut self, number: usize) -> Page {
        let order = number.checked_sub(1).and_then(|at| self.visitor.orders.get(at));
        let items = order.ok_or(Failure::NoSuchOrder)?.lines.clone();
        self.cart().add(items)?;
        Ok(json!({"lines": self.cart().get()?.lines.len()}))
    }

    pub(super) fn restock(&mut self, sku: &str, stock: u32) -> Page {
        self.products[position(self.products, sku)?].stock = stock;
        Ok(json!({ "stock": stock }))
    }
}
