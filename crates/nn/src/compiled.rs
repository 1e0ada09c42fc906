//! A table of function pointers through which the generic API calls the numerical code.
//!
//! The table makes this crate compile that code once for `f32` and once for `f64`. Otherwise every
//! calling crate would compile it again, for every instruction set, after each edit, and at its own
//! optimization level. This is why this module and the public types refer to each other.

use faultwise_core::Monitor;
use faultwise_math::Float;
#[cfg(feature = "factor")]
use faultwise_math::NormalEquations;
use ndarray::Array2;

use crate::data::RawData;
use crate::engine::Outputs;
use crate::network::Network;
use crate::{InputView, LossSurface, Mlp, NnError, RowPredictor, SparseRow};

/// `f32` or `f64`.
pub trait Real: Float + Compiled {}

impl<F: Float + Compiled> Real for F {}

/// Gives access to the function table. It is not exported, which seals [`Real`].
pub trait Compiled: Clone + 'static {
    /// The functions for this precision.
    fn compiled() -> &'static Functions<Self>;
}

/// The implementations of the public methods. The first argument of each is the method's `self`.
#[derive(Debug)]
#[expect(clippy::type_complexity, reason = "aliases would only hide the signatures")]
pub struct Functions<F: Clone + 'static> {
    pub(crate) fit: fn(&Mlp, RawData<'_, F>, &dyn Monitor) -> Result<Network<F>, NnError>,
    pub(crate) surface: for<'a> fn(&Mlp, RawData<'a, F>) -> Result<LossSurface<'a, F>, NnError>,
    pub(crate) evaluate: fn(&LossSurface<'_, F>, &[f64], Option<&mut [f64]>) -> f64,
    #[cfg(feature = "factor")]
    pub(crate) linearize: fn(&LossSurface<'_, F>, &[f64], &mut NormalEquations),
    pub(crate) predict: fn(&Network<F>, InputView<'_, F>, Outputs) -> Result<Array2<F>, NnError>,
    pub(crate) predict_row: fn(&mut RowPredictor<'_, F>, &[F]) -> Result<(), NnError>,
    pub(crate) predict_sparse_row:
        fn(&mut RowPredictor<'_, F>, SparseRow<'_, F>) -> Result<(), NnError>,
}

macro_rules! compile {
    ($float:ty) => {
        impl Compiled for $float {
            fn compiled() -> &'static Functions<Self> {
                static FUNCTIONS: Functions<$float> = Functions {
                    fit: crate::train::fit,
                    surface: crate::surface::build,
                    evaluate: crate::surface::evaluate,
                    #[cfg(feature = "factor")]
                    linearize: crate::surface::linearize,
                    predict: crate::engine::predict,
                    predict_row: crate::row_predictor::predict_dense_row,
                    predict_sparse_row: crate::row_predictor::predict_sparse_row,
                };
                &FUNCTIONS
            }
        }
    };
}
compile!(f32);
compile!(f64);
