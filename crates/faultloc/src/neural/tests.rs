//! Tests that merging equal rows and columns changes no result.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use faultwise_core::ndarray::{Array2, Axis};
use faultwise_core::strategies::seeded;
use faultwise_core::{Dataset, Learner, Objective, Seed, Silent};
use faultwise_nn::ClassWeights;
use proptest::prelude::*;
use rand::RngExt;

use super::backprop::Backprop;
use super::merged::{MergedSpectrum, TrainingData};
use super::rbfn::on_unit_sphere;
use crate::{NetworkSettings, Outcome, Spectrum, strategies};

/// Having few tests and many elements gives equal columns, and repeating some tests gives equal
/// rows.
fn repetitive_spectrum() -> impl Strategy<Value = Spectrum> {
    strategies::spectrum(2..=5, 40..=300).prop_map(|mut spectrum| {
        for test in spectrum.clone().tests().iter().step_by(2) {
            spectrum.add_test(None, test.outcome(), test.covered()).unwrap();
        }
        spectrum
    })
}

/// Returns a row for each test and a column for each element.
fn unmerged_data(spectrum: &Spectrum) -> TrainingData {
    let mut inputs = Array2::zeros((spectrum.tests().len(), spectrum.elements().len()));
    for (row, test) in spectrum.tests().iter().enumerate() {
        for element in test.covered() {
            inputs[[row, element]] = 1.0;
        }
    }
    let failed = spectrum.tests().iter().map(|test| test.outcome() == Outcome::Failed);
    Dataset::new(inputs, failed.collect())
}

/// For each element, its virtual test in the merged columns.
fn virtual_tests(merged: &MergedSpectrum<'_>, columns: usize) -> Array2<f32> {
    let column = |column_index: usize| {
        let ranking = merged.rank(|inputs| Ok(inputs.select(Axis(1), &[column_index]))).unwrap();
        ranking.scores().to_vec()
    };
    let columns: Vec<_> = (0..columns).map(column).collect();
    Array2::from_shape_fn((columns[0].len(), columns.len()), |(row, column_index)| {
        columns[column_index][row] as f32
    })
}

fn learner(spectrum: &Spectrum) -> Backprop {
    let settings = NetworkSettings { widths: vec![4, 3], learning_rate: 0.02, epochs: 15, l2: 0.3 };
    Backprop { settings, test_count: spectrum.tests().len(), seed: Seed(1) }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn the_loss_and_its_penalty_stay_the_same(spectrum in repetitive_spectrum()) {
        let merged = MergedSpectrum::new(&spectrum).unwrap();
        let merged_data = merged.all_training_data();
        let full_data = unmerged_data(&spectrum);
        let columns = merged_data.inputs.ncols();
        prop_assert!(columns < full_data.inputs.ncols() && merged_data.inputs.nrows() < full_data.inputs.nrows());

        let surface = learner(&spectrum).mlp(columns).unwrap().surface(&merged_data).unwrap();
        let mut rng = Seed(2).rng();
        let weights: Vec<f64> = surface.start().iter().map(|_| rng.random_range(-0.3..0.3)).collect();
        let (first, others) = weights.split_at(columns * 4);
        let first = Array2::from_shape_vec((columns, 4), first.to_vec()).unwrap();
        let expanded = virtual_tests(&merged, columns).mapv(f64::from).dot(&first);
        let expanded: Vec<f64> = expanded.iter().chain(others).copied().collect();

        let unmerged = learner(&spectrum).mlp(full_data.inputs.ncols()).unwrap();
        let unmerged = unmerged.class_weights(ClassWeights::Balanced).surface(&full_data).unwrap();
        assert_relative_eq!(surface.value(&weights), unmerged.value(&expanded), max_relative = 1e-5);
    }

    #[test]
    fn a_virtual_test_covers_one_element_and_not_its_group(spectrum in repetitive_spectrum()) {
        let mut full_data = unmerged_data(&spectrum);
        let class = |failed| if failed { spectrum.failing() } else { spectrum.passing() };
        full_data.weights = Some(full_data.targets.iter().map(|&failed| 1.0 / class(failed) as f64).collect());
        let identity = Array2::eye(full_data.inputs.ncols());
        let expected = learner(&spectrum).fit(&full_data).unwrap().logits(&identity).unwrap();

        let ranking = learner(&spectrum).rank(&MergedSpectrum::new(&spectrum).unwrap(), &Silent).unwrap();
        let expected: Vec<f64> = expected.into_iter().map(f64::from).collect();
        assert_abs_diff_eq!(ranking.scores(), &expected[..], epsilon = 1e-4);
    }

    #[test]
    fn rbfn_sees_the_angles_of_the_unmerged_rows(spectrum in repetitive_spectrum()) {
        let merged = MergedSpectrum::new(&spectrum).unwrap();
        let full_data = unmerged_data(&spectrum);
        let test = on_unit_sphere(&merged.training_data([0], 1).inputs);
        let virtual_tests = on_unit_sphere(&virtual_tests(&merged, test.ncols() - 1));
        let length = full_data.inputs.row(0).sum().sqrt();
        prop_assume!(length > 0.0);
        for (point, covered) in virtual_tests.rows().into_iter().zip(full_data.inputs.row(0)) {
            let difference = &point - &test.row(0);
            assert_abs_diff_eq!(difference.dot(&difference), 2.0 - 2.0 * covered / length, epsilon = 2e-3);
        }
    }
}
