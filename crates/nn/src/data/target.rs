//! The types that targets can have.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use faultwise_core::encode_labels;
use faultwise_core::metrics::Number;
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Loss;

/// A type that targets can have. It chooses the default loss: floats are regression targets,
/// `bool`s are binary labels, and integers and [`Label`]s are classes.
#[diagnostic::on_unimplemented(
    note = "to use a type of your own as a class label, add `impl faultwise_nn::Label for {Self} {{}}`"
)]
pub trait Target: Sized {
    /// The default loss for this type.
    const LOSS: Loss;

    /// The labels that a model stores: this type for a [`Label`], and otherwise [`Numeric`].
    type Label;

    /// Converts targets to numbers. For a [`Label`], they are positions in the returned list.
    fn encode(targets: ArrayView2<'_, Self>) -> (Array2<f64>, Vec<Self::Label>);
}

/// A class label that is not a number, such as a string.
///
/// Any ordered type of your own becomes one with `impl Label for MyType {}`. Rust allows no
/// implementation for all ordered types beside that for floats.
pub trait Label: Ord + Clone {}

impl Label for char {}
impl Label for &str {}
impl Label for String {}
impl Label for Box<str> {}
impl Label for Rc<str> {}
impl Label for Arc<str> {}
impl Label for Cow<'_, str> {}
impl Label for PathBuf {}
impl Label for Ordering {}
impl Label for i128 {}
impl Label for u128 {}
impl<T: Ord> Label for &T {}
impl<T: Ord + Clone> Label for Option<T> {}
impl<T: Ord + Clone> Label for Vec<T> {}
impl<A: Ord + Clone, B: Ord + Clone> Label for (A, B) {}

impl<L: Label> Target for L {
    const LOSS: Loss = Loss::SoftmaxCrossEntropy;
    type Label = Self;

    fn encode(targets: ArrayView2<'_, Self>) -> (Array2<f64>, Vec<Self>) {
        let (classes, indices) = encode_labels(targets);
        let index = |(row, column)| indices[row * targets.ncols() + column] as f64;
        (Array2::from_shape_fn(targets.dim(), index), classes)
    }
}

/// The label type of a model whose targets were numbers or `bool`s. It has no values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Numeric {}

impl<'de> Deserialize<'de> for Numeric {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        let advice = "its classes have labels: name their type, as in `Perceptron<f64, String>`";
        Err(serde::de::Error::custom(advice))
    }
}

/// A type in which a model of [`Numeric`] targets can give its classes: `bool` or an integer.
pub trait WholeNumber: Sized {
    /// Converts a class, if this type can hold it.
    fn from_class(class: i64) -> Option<Self>;
}

impl WholeNumber for bool {
    fn from_class(class: i64) -> Option<Self> {
        (0..=1).contains(&class).then_some(class == 1)
    }
}

macro_rules! numeric_targets {
    ($loss:ident: $($cell:ty),*) => {$(
        impl Target for $cell {
            const LOSS: Loss = Loss::$loss;
            type Label = Numeric;

            fn encode(targets: ArrayView2<'_, Self>) -> (Array2<f64>, Vec<Numeric>) {
                (targets.mapv(Number::to_f64), Vec::new())
            }
        }
    )*};
}
numeric_targets!(SquaredError: f32, f64);
numeric_targets!(BinaryCrossEntropy: bool);

macro_rules! integer_targets {
    ($($cell:ty),*) => {$(
        numeric_targets!(SoftmaxCrossEntropy: $cell);

        impl WholeNumber for $cell {
            fn from_class(class: i64) -> Option<Self> {
                Self::try_from(class).ok()
            }
        }
    )*};
}
integer_targets!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
