//! The cart, with the five methods that every module depends on.
//!
//! A *line* is one product in the cart, with its quantity in *pieces*. A *SKU* (stock-keeping unit)
//! is the name of a product.

use serde::{Deserialize, Serialize};

use super::Defect::{self, *};
use super::failure::Failure;

const MAX_PIECES: u32 = 99;
const MAX_NOTE_LENGTH: usize = 20;

#[derive(Clone, Debug)]
pub(super) struct Product {
    pub sku: &'static str,
    pub cents: u32,
    pub stock: u32,
}

pub(super) fn product_index(products: &[Product], sku: &str) -> Result<usize, Failure> {
    products.iter().position(|product| product.sku == sku).ok_or(Failure::NoSuchProduct)
}

/// A line of a cart, or a request to add one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Item {
    pub sku: String,
    pub quantity: u32,
    #[serde(default)]
    pub note: String,
}

/// A cart as a page shows it, with its number of pieces and its total price.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Contents {
    pub lines: Vec<Item>,
    pub count: u32,
    pub cents: u32,
}

impl Contents {
    pub(super) fn quantity(&self, sku: &str) -> u32 {
        self.lines.iter().find(|line| line.sku == sku).map_or(0, |line| line.quantity)
    }
}

/// One visitor's cart, with the shop's products and its active defects.
pub(super) struct Cart<'a> {
    pub lines: &'a mut Vec<Item>,
    pub products: &'a [Product],
    pub defects: &'a [Defect],
}

impl Cart<'_> {
    /// Whether this defect is switched on.
    fn has(&self, defect: Defect) -> bool {
        self.defects.contains(&defect)
    }

    fn product(&self, sku: &str) -> Result<&Product, Failure> {
        Ok(&self.products[product_index(self.products, sku)?])
    }

    fn line_index(&self, sku: &str) -> Result<usize, Failure> {
        self.lines.iter().position(|line| line.sku == sku).ok_or(Failure::NotInCart)
    }

    /// Checks a quantity against the limit and, unless the defect `ignore_stock` is on, against the stock.
    fn check_quantity(
        &self,
        sku: &str,
        quantity: u32,
        ignore_stock: Defect,
    ) -> Result<(), Failure> {
        if quantity > MAX_PIECES {
            Err(Failure::BadQuantity)
        } else if quantity > self.product(sku)?.stock && !self.has(ignore_stock) {
            Err(Failure::OutOfStock)
        } else {
            Ok(())
        }
    }

    pub(super) fn get(&self) -> Result<Contents, Failure> {
        let mut contents = Contents { lines: Vec::new(), count: 0, cents: 0 };
        for line in self.lines.iter() {
            let product = self.product(&line.sku)?;
            if product.stock == 0 && self.has(HidesUnavailable) {
                continue;
            }
            contents.count += if self.has(CountsLines) { 1 } else { line.quantity };
            contents.cents +=
                product.cents * if self.has(TotalIgnoresQuantity) { 1 } else { line.quantity };
            contents.lines.push(line.clone());
        }
        if self.has(NewestFirst) {
            contents.lines.reverse();
        }
        Ok(contents)
    }

    /// Adds the items, and stops at the first that cannot be added.
    pub(super) fn add(&mut self, mut items: Vec<Item>) -> Result<(), Failure> {
        if items.is_empty() {
            return Err(Failure::NoItems);
        }
        if self.has(AddsOnlyFirst) {
            items.truncate(1);
        }
        for mut item in items {
            if item.quantity == 0 {
                return Err(Failure::BadQuantity);
            }
            if self.has(LongNoteCrashes) && item.note.len() > MAX_NOTE_LENGTH {
                item.note = item.note.get(..MAX_NOTE_LENGTH).ok_or(Failure::SplitCharacter)?.into();
            }
            item.note = item.note.chars().take(MAX_NOTE_LENGTH).collect();
            let line = self.line_index(&item.sku).ok();
            let quantity = match line {
                Some(index) if !self.has(AddReplaces) => {
                    self.lines[index].quantity.saturating_add(item.quantity)
                }
                _ => item.quantity,
            };
            self.check_quantity(&item.sku, quantity, AddIgnoresStock)?;
            match line {
                Some(index) => self.lines[index].quantity = quantity,
                None => self.lines.push(item),
            }
        }
        Ok(())
    }

    /// Sets the quantity of a line. A quantity of zero removes the line.
    pub(super) fn update(&mut self, sku: &str, mut quantity: u32) -> Result<(), Failure> {
        let index = self.line_index(sku)?;
        if self.has(UpdateAdds) {
            quantity = quantity.saturating_add(self.lines[index].quantity);
        }
        self.check_quantity(sku, quantity, UpdateIgnoresStock)?;
        self.lines[index].quantity = quantity;
        if self.has(UpdateDropsNote) {
            self.lines[index].note.clear();
        }
        if quantity == 0 && !self.has(ZeroStays) {
            self.lines.remove(index);
        }
        Ok(())
    }

    pub(super) fn remove(&mut self, sku: &str) -> Result<(), Failure> {
        let index = match self.line_index(sku) {
            Err(_) if self.has(RemoveHidesAbsence) => return Ok(()),
            Ok(_) if self.has(RemovesFirstLine) => 0,
            line => line?,
        };
        if self.lines.len() == 1 && self.has(LastLineCrashes) {
            return Err(Failure::MissingLine);
        }
        if self.lines[index].quantity > 1 && self.has(RemovesOnePiece) {
            self.lines[index].quantity -= 1;
        } else {
            self.lines.remove(index);
        }
        Ok(())
    }

    /// Removes the lines that ask for more than is in stock.
    pub(super) fn remove_unavailable(&mut self) -> Result<(), Failure> {
        if self.lines.is_empty() && self.has(EmptyCartCrashes) {
            return Err(Failure::MissingLine);
        }
        let mut removed_one = false;
        for line in std::mem::take(self.lines) {
            let needed = if self.has(KeepsShortLine) { 1 } else { line.quantity };
            let is_unavailable =
                self.product(&line.sku)?.stock < needed + u32::from(self.has(DropsLastPiece));
            if is_unavailable && !(removed_one && self.has(KeepsSecondSoldOut)) {
                removed_one = true;
            } else {
                self.lines.push(line);
            }
        }
        Ok(())
    }
}
