//! Compares the products with triple loops. The cells are small integers, so the results are exact.

use faultwise_math::ndarray::Array2;
use faultwise_math::product::{
    Factors, Left, Start, add_lower_gram, combine_rows, multiply, multiply_rows,
    multiply_skipping_zeros,
};
use faultwise_math::strategies::seeded;
use faultwise_math::{Float, Matrix, MatrixView, Seed, SparseRows, transpose, vector};
use proptest::prelude::*;

fn small_integers<F: Float>(rows: usize, columns: usize, seed: Seed) -> Matrix<F> {
    Matrix::from_fn(rows, columns, |row, column| {
        let draw = seed.derive((row * columns + column) as u64).0 % 10;
        F::of(if draw < 5 { draw as f64 - 2.0 } else { 0.0 })
    })
}

fn cells<F: Float>(view: MatrixView<'_, F>) -> Vec<Vec<F>> {
    (0..view.rows()).map(|row| view.row(row).to_vec()).collect()
}

fn transposed<F: Float>(view: MatrixView<'_, F>) -> Matrix<F> {
    Matrix::from_fn(view.columns(), view.rows(), |row, column| view.row(column)[row])
}

fn check_products<F: Float>(rows: usize, depth: usize, columns: usize, seed: Seed) {
    let a = small_integers::<F>(rows, depth, seed.derive(0));
    let b = small_integers::<F>(depth, columns, seed.derive(1));
    let old = small_integers::<F>(rows, columns, seed.derive(2));
    let a = a.view();
    let b = b.view();
    let a_transposed = transposed(a);
    let b_transposed = transposed(b);
    let product = Matrix::from_fn(rows, columns, |row, column| {
        (0..depth).map(|term| a.row(row)[term] * b.row(term)[column]).sum()
    });
    let product_plus = |start: &dyn Fn(usize, usize) -> F| {
        cells(Matrix::from_fn(rows, columns, |i, j| start(i, j) + product.view().row(i)[j]).view())
    };
    let run = |work: &dyn Fn(&mut Matrix<F>)| {
        let mut out = old.clone();
        work(&mut out);
        cells(out.view())
    };

    let product_only = cells(product.view());
    let added = product_plus(&|i, j| old.view().row(i)[j]);
    let bias: Vec<F> = (0..rows).map(|row| F::of(row as f64)).collect();
    for left in [Left::Plain(a), Left::Transposed(a_transposed.view())] {
        assert_eq!(run(&|out| multiply(left, b, Start::Zero, out.view_mut())), product_only);
        assert_eq!(run(&|out| multiply(left, b, Start::Existing, out.view_mut())), added);
        let biased = run(&|out| multiply(left, b, Start::PerRow(&bias), out.view_mut()));
        assert_eq!(biased, product_plus(&|row, _| bias[row]));
    }
    for (add, expected) in [(false, &product_only), (true, &added)] {
        assert_eq!(&run(&|out| multiply_skipping_zeros(a, b, add, out.view_mut())), expected);
        assert_eq!(
            &run(&|out| multiply_rows(a, b_transposed.view(), add, out.view_mut())),
            expected
        );
    }

    let first_row = Array2::from_shape_fn((1, depth), |(_, term)| a.row(0)[term]);
    let sparse = SparseRows::from_dense(first_row.view()).unwrap();
    for factors in [Factors::Dense(a.row(0)), Factors::Sparse(sparse.row(0))] {
        assert_eq!(run(&|out| combine_rows(factors, b, out.cells_mut()))[0], added[0]);
    }

    let mut transpose_output = Matrix::zeros(depth, rows);
    transpose(a, transpose_output.view_mut());
    assert_eq!(transpose_output, a_transposed);

    let mut gram = Matrix::zeros(rows, rows);
    add_lower_gram(a, gram.view_mut());
    for (i, j) in (0..rows).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let plain: F = a.row(i).iter().zip(a.row(j)).map(|(&x, &y)| x * y).sum();
        assert_eq!((gram.view().row(i)[j], vector::dot(a.row(i), a.row(j))), (plain, plain));
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn products_equal_plain_loops(
        rows in 1..30_usize, depth in 1..140_usize, columns in 1..190_usize, seed: u64,
    ) {
        check_products::<f32>(rows, depth, columns, Seed(seed));
        check_products::<f64>(rows, depth, columns, Seed(seed));
    }
}

#[test]
fn products_large_enough_for_cache_blocks_and_threads_equal_plain_loops() {
    check_products::<f32>(139, 601, 203, Seed(1));
    check_products::<f64>(7, 300, 2_101, Seed(2));
}

#[test]
#[should_panic = "the shapes of a product must fit"]
fn shapes_that_do_not_fit_never_reach_the_unchecked_loop() {
    let a = Matrix::<f32>::zeros(2, 3);
    let mut out = Matrix::zeros(2, 3);
    multiply(Left::Plain(a.view()), a.view(), Start::Zero, out.view_mut());
}

#[test]
#[should_panic = "rows must be padded"]
fn a_view_without_padding_is_refused() {
    MatrixView::new(&[0.0_f32; 6], 2, 3, 3);
}

#[test]
fn all_finite_sees_every_position() {
    for (position, bad) in (0..37).zip([f32::NAN, f32::INFINITY, -f32::INFINITY].iter().cycle()) {
        let mut cells = [f32::MAX; 37];
        assert!(vector::all_finite(&cells));
        cells[position] = *bad;
        assert!(!vector::all_finite(&cells));
    }
}

#[test]
#[should_panic = "overflow"]
fn a_size_that_would_wrap_round_is_refused() {
    Matrix::<f32>::zeros(usize::MAX / 8 + 1, 16);
}
