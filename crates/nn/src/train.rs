//! Training a perceptron.
//!
//! [`fit`] builds the loss surface, and passes it to `stochastic` (SGD and Adam) or `second_order`
//! (BFGS, L-BFGS and Levenberg-Marquardt). Both report each epoch to an [`EpochTracker`], which
//! keeps the history and decides when to stop. If no setting says when to stop, SGD and Adam go to
//! `automatic` instead.

mod automatic;
mod descent;
mod history;
mod lazy_updates;
mod second_order;
mod stochastic;
mod trainer;
mod update;

use faultwise_core::Monitor;

use self::history::EpochTracker;
pub use self::history::History;
pub use self::trainer::{Adam, Sgd, Trainer};
use self::update::UpdateRule;
use crate::data::RawData;
use crate::engine::Evaluator;
use crate::network::Network;
use crate::{Mlp, NnError, Real};

pub(crate) fn fit<F: Real>(
    mlp: &Mlp,
    raw: RawData<'_, F>,
    monitor: &dyn Monitor,
) -> Result<Network<F>, NnError> {
    let surface = crate::surface::build(mlp, raw)?;
    let rows = surface.training_rows.len();
    let is_automatic = mlp.stops_automatically() && rows >= automatic::MIN_ROWS;
    let default_adam =
        if is_automatic { Adam::new(automatic::LEARNING_RATE) } else { Adam::default() };
    let (rule, rows_per_step) = match mlp.trainer.unwrap_or(default_adam.into()) {
        Trainer::Sgd(sgd) => (Some(UpdateRule::Sgd(sgd)), mlp.batch_size.min(rows)),
        Trainer::Adam(adam) => (Some(UpdateRule::Adam(adam)), mlp.batch_size.min(rows)),
        _ => (None, rows),
    };
    let train = || {
        let (weights, history) = match rule {
            Some(rule) if is_automatic => automatic::train(mlp, rule, &surface, monitor)?,
            _ => {
                let mut tracker = EpochTracker::new(mlp, &surface, monitor);
                let (weights, stop) = match rule {
                    Some(rule) => stochastic::train(mlp, rule, &surface, &mut tracker)?,
                    None => second_order::train(mlp, &surface, &mut tracker)?,
                };
                tracker.finish(weights, stop)
            }
        };
        Ok(Network { history: Some(history), ..surface.network(&weights)? })
    };
    // Training moves onto a pool thread, where distributing a step costs microseconds. From outside
    // the pool, each step would put this thread to sleep and wake it again.
    if (is_automatic || Evaluator::<F>::uses_threads(&surface.layout, rows_per_step))
        && rayon::current_num_threads() > 1
    {
        rayon::scope(|_| train())
    } else {
        train()
    }
}
