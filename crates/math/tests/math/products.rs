//! The products against triple loops. Cells are small whole numbers, so the answers are exact.

use faultwise_math::ndarray::Array2;
use faultwise_math::product::{
    Factors, Left, Start, add_lower_gram, combine_rows, multiply, multiply_rows,
    multiply_skipping_zeros,
};
use faultwise_math::strategies::seeded;
use faultwise_math::{Float, Grid, Matrix, Seed, SparseRows, transpose, vector};
use proptest::prelude::*;

fn whole_numbers<F: Float>(rows: usize, columns: usize, seed: Seed) -> Matrix<F> {
    Matrix::from_fn(rows, columns, |row, column| {
        let draw = seed.derive((row * columns + column) as u64).0 % 10;
        F::of(if draw < 5 { draw as f64 - 2.0 } else { 0.0 })
    })
}

fn cells<F: Float>(grid: Grid<'_, F>) -> Vec<Vec<F>> {
    (0..grid.rows()).map(|row| grid.row(row).to_vec()).collect()
}

fn flipped<F: Float>(grid: Grid<'_, F>) -> Matrix<F> {
    Matrix::from_fn(grid.columns(), grid.rows(), |row, column| grid.row(column)[row])
}

fn check_products<F: Float>(rows: usize, depth: usize, columns: usize, seed: Seed) {
    let a = whole_numbers::<F>(rows, depth, seed.derive(0));
    let b = whole_numbers::<F>(depth, columns, seed.derive(1));
    let old = whole_numbers::<F>(rows, columns, seed.derive(2));
    let (a, b) = (a.grid(), b.grid());
    let (a_flipped, b_flipped) = (flipped(a), flipped(b));
    let product = Matrix::from_fn(rows, columns, |row, column| {
        (0..depth).map(|term| a.row(row)[term] * b.row(term)[column]).sum()
    });
    let plus = |start: &dyn Fn(usize, usize) -> F| {
        cells(Matrix::from_fn(rows, columns, |i, j| start(i, j) + product.grid().row(i)[j]).grid())
    };
    let run = |work: &dyn Fn(&mut Matrix<F>)| {
        let mut out = old.clone();
        work(&mut out);
        cells(out.grid())
    };

    let (alone, added) = (cells(product.grid()), plus(&|i, j| old.grid().row(i)[j]));
    let bias: Vec<F> = (0..rows).map(|row| F::of(row as f64)).collect();
    for left in [Left::Plain(a), Left::Transposed(a_flipped.grid())] {
        assert_eq!(run(&|out| multiply(left, b, Start::Zero, out.grid_mut())), alone);
        assert_eq!(run(&|out| multiply(left, b, Start::Existing, out.grid_mut())), added);
        let biased = run(&|out| multiply(left, b, Start::PerRow(&bias), out.grid_mut()));
        assert_eq!(biased, plus(&|row, _| bias[row]));
    }
    for (add, expected) in [(false, &alone), (true, &added)] {
        assert_eq!(&run(&|out| multiply_skipping_zeros(a, b, add, out.grid_mut())), expected);
        assert_eq!(&run(&|out| multiply_rows(a, b_flipped.grid(), add, out.grid_mut())), expected);
    }

    let first_row = Array2::from_shape_fn((1, depth), |(_, term)| a.row(0)[term]);
    let sparse = SparseRows::from_dense(first_row.view()).unwrap();
    for factors in [Factors::Dense(a.row(0)), Factors::Sparse(sparse.row(0))] {
        assert_eq!(run(&|out| combine_rows(factors, b, out.cells_mut()))[0], added[0]);
    }

    let mut turned = Matrix::zeros(depth, rows);
    transpose(a, turned.grid_mut());
    assert_eq!(turned, a_flipped);

    let mut gram = Matrix::zeros(rows, rows);
    add_lower_gram(a, gram.grid_mut());
    for (i, j) in (0..rows).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        let plain: F = a.row(i).iter().zip(a.row(j)).map(|(&x, &y)| x * y).sum();
        assert_eq!((gram.grid().row(i)[j], vector::dot(a.row(i), a.row(j))), (plain, plain));
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn products_equal_plain_loops(
        rows in 1..30_usize, depth in 1..140_usize, columns in 1..190_usize, seed: u64,
    ) {
        check_products::<f32>(rows, depth, columns, Seed(seed));
        check_products::<f64>(rows, depth, columns, Seed(seed));
    }
}

#[test]
fn products_large_enough_for_sweeps_and_threads_equal_plain_loops() {
    check_products::<f32>(139, 601, 203, Seed(1));
    check_products::<f64>(7, 300, 2_101, Seed(2));
}

#[test]
#[should_panic = "the shapes of a product must fit"]
fn shapes_that_do_not_fit_never_reach_the_unchecked_loop() {
    let (a, mut out) = (Matrix::<f32>::zeros(2, 3), Matrix::zeros(2, 3));
    multiply(Left::Plain(a.grid()), a.grid(), Start::Zero, out.grid_mut());
}

#[test]
#[should_panic = "rows must be padded"]
fn a_grid_without_padding_is_refused() {
    Grid::new(&[0.0_f32; 6], 2, 3, 3);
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
