//! Layered layout of a directed acyclic graph, after Sugiyama, Tagawa and Toda (1981).
//!
//! Nodes are first assigned to layers. An edge that spans several layers gets a dummy in each layer
//! between its ends, and nodes and dummies are both called slots. Each connected component is then
//! laid out on its own: the barycentre heuristic orders the slots of each layer to reduce
//! crossings, and isotonic regression assigns their horizontal positions. Finally, the components
//! are packed in rows.

use crate::ChartError;

/// The horizontal gap between two boxes, and the gap between components.
const BOX_GAP: f64 = 22.0;
/// The horizontal gap next to an edge that passes through a layer.
const EDGE_GAP: f64 = 10.0;
const LAYER_GAP: f64 = 46.0;
/// A row of components wraps only beyond this width.
const MIN_PAGE_WIDTH: f64 = 880.0;
/// The number of sweeps (passes over all layers) to reduce crossings. Positioning takes twice as
/// many.
const SWEEPS: usize = 24;
const MAX_SLOTS: usize = 100_000;
/// The gap below a layer grows by one pixel for this many that its widest edge runs sideways.
const SPAN_PER_EXTRA_GAP: f64 = 12.0;
const MAX_EXTRA_GAP: f64 = 90.0;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    pub width: f64,
    pub height: f64,
}

/// The vertical segment of an edge within one layer.
#[derive(Clone, Copy)]
pub(super) struct Waypoint {
    pub x: f64,
    pub top: f64,
    pub bottom: f64,
}

/// The positions of all nodes and edges.
pub(super) struct Layout {
    /// The centre of each node's box.
    pub centres: Vec<Point>,
    /// For each edge, one waypoint per layer from its source to its target.
    pub routes: Vec<Vec<Waypoint>>,
    pub size: Size,
}

/// A node, or a dummy of size zero where an edge passes through a layer.
#[derive(Clone, Default)]
struct Slot {
    size: Size,
    layer: usize,
    /// The adjacent slots in the layer above.
    above: Vec<usize>,
    /// The adjacent slots in the layer below.
    below: Vec<usize>,
    /// The horizontal centre. While the layers are being ordered, it runs from 0 to 1 in each
    /// layer.
    x: f64,
    /// The vertical extent of the slot's layer.
    layer_top: f64,
    layer_bottom: f64,
}

/// Lays out boxes of these `sizes`, joined by `edges` of source and target indices.
pub(super) fn arrange(sizes: &[Size], edges: &[(usize, usize)]) -> Result<Layout, ChartError> {
    let layers = assign_layers(sizes.len(), edges)?;
    let dummies: usize = edges.iter().map(|&(from, to)| layers[to] - layers[from] - 1).sum();
    if sizes.len() + dummies > MAX_SLOTS {
        return Err(ChartError::TooLarge { nodes: sizes.len(), edges: edges.len() });
    }
    let node_slot = |(&size, &layer)| Slot { size, layer, ..Slot::default() };
    let mut slots: Vec<Slot> = sizes.iter().zip(&layers).map(node_slot).collect();
    let mut routes = Vec::new();
    for &(from, to) in edges {
        let first_dummy = slots.len();
        slots.extend((layers[from] + 1..layers[to]).map(|layer| Slot { layer, ..Slot::default() }));
        let route: Vec<usize> =
            [from].into_iter().chain(first_dummy..slots.len()).chain([to]).collect();
        for pair in route.windows(2) {
            slots[pair[0]].below.push(pair[1]);
            slots[pair[1]].above.push(pair[0]);
        }
        routes.push(route);
    }

    let size = place_components(&mut slots);
    let centre = |slot: &Slot| Point { x: slot.x, y: slot.layer_top.midpoint(slot.layer_bottom) };
    let waypoint = |&index: &usize| {
        let slot = &slots[index];
        Waypoint { x: slot.x, top: slot.layer_top, bottom: slot.layer_bottom }
    };
    Ok(Layout {
        centres: slots[..sizes.len()].iter().map(centre).collect(),
        routes: routes.iter().map(|route| route.iter().map(waypoint).collect()).collect(),
        size,
    })
}

/// Lays out each connected component and packs them in rows. Returns the total size.
fn place_components(slots: &mut [Slot]) -> Size {
    let mut total = Size::default();
    let mut left = 0.0;
    let mut top = 0.0;
    for component in connected_components(slots) {
        let mut rows = group_by_layer(slots, &component);
        reduce_crossings(slots, &mut rows);
        let width = assign_x(slots, &rows);
        if left > 0.0 && left + width > total.width.max(MIN_PAGE_WIDTH) {
            left = 0.0;
            top = total.height + BOX_GAP;
        }
        let mut y = top;
        for row in &rows {
            let height = row.iter().map(|&index| slots[index].size.height).fold(0.0, f64::max);
            // Edges that run far sideways need a taller gap to be told apart.
            let mut max_edge_span = 0.0_f64;
            for &index in row {
                slots[index].x += left;
                slots[index].layer_top = y;
                slots[index].layer_bottom = y + height;
                for &child in &slots[index].below {
                    max_edge_span =
                        max_edge_span.max((slots[child].x + left - slots[index].x).abs());
                }
            }
            total.width = total.width.max(left + width);
            total.height = total.height.max(y + height);
            y += height + LAYER_GAP + (max_edge_span / SPAN_PER_EXTRA_GAP).min(MAX_EXTRA_GAP);
        }
        left += width + BOX_GAP;
    }
    total
}

/// Assigns each node a layer below all its parents, by longest path. A node with at least as many
/// children as parents then moves down as far as it can, which shortens its edges.
fn assign_layers(nodes: usize, edges: &[(usize, usize)]) -> Result<Vec<usize>, ChartError> {
    let mut children = vec![Vec::new(); nodes];
    let mut parent_counts = vec![0; nodes];
    for &(from, to) in edges {
        children[from].push(to);
        parent_counts[to] += 1;
    }
    // Kahn's algorithm visits the nodes in topological order.
    let mut layers = vec![0; nodes];
    let mut unvisited_parents = parent_counts.clone();
    let mut order: Vec<usize> = (0..nodes).filter(|&node| parent_counts[node] == 0).collect();
    for visited in 0..nodes {
        let &node = order.get(visited).ok_or(ChartError::Cycle)?;
        for &child in &children[node] {
            layers[child] = layers[child].max(layers[node] + 1);
            unvisited_parents[child] -= 1;
            if unvisited_parents[child] == 0 {
                order.push(child);
            }
        }
    }
    for node in order.into_iter().rev() {
        if children[node].len() >= parent_counts[node] {
            layers[node] = children[node].iter().map(|&child| layers[child] - 1).min().unwrap_or(0);
        }
    }
    Ok(layers)
}

/// Returns the connected components, largest first. Each lists its slots in depth-first order,
/// which is a starting order with few crossings.
fn connected_components(slots: &[Slot]) -> Vec<Vec<usize>> {
    let mut visited = vec![false; slots.len()];
    let mut components = Vec::new();
    for first in 0..slots.len() {
        if visited[first] {
            continue;
        }
        let mut component = Vec::new();
        let mut stack = vec![first];
        while let Some(index) = stack.pop() {
            if !visited[index] {
                visited[index] = true;
                component.push(index);
                stack.extend(slots[index].above.iter().chain(&slots[index].below));
            }
        }
        components.push(component);
    }
    components.sort_by_key(|component| std::cmp::Reverse(component.len()));
    components
}

/// Splits a component into rows of slot indices, one row per layer.
fn group_by_layer(slots: &[Slot], component: &[usize]) -> Vec<Vec<usize>> {
    let mut sorted = component.to_vec();
    sorted.sort_by_key(|&index| slots[index].layer);
    sorted.chunk_by(|&a, &b| slots[a].layer == slots[b].layer).map(Vec::from).collect()
}

/// Returns the row indices for one sweep: downwards for an even `sweep`, and upwards for an odd
/// one.
fn sweep_order(rows: usize, sweep: usize) -> impl Iterator<Item = usize> {
    (0..rows).map(move |row| if sweep.is_multiple_of(2) { row } else { rows - 1 - row })
}

/// Repeatedly sorts each row by the mean position of its slots' neighbours (the barycentre
/// heuristic), and keeps the order with the fewest crossings.
fn reduce_crossings(slots: &mut [Slot], rows: &mut Vec<Vec<usize>>) {
    for row in rows.iter() {
        space_evenly(slots, row);
    }
    let mut best_rows = rows.clone();
    let mut min_crossings = count_crossings(slots, rows);
    for sweep in 0..SWEEPS {
        for row in sweep_order(rows.len(), sweep) {
            let with_barycentre = |&index: &usize| {
                let slot = &slots[index];
                let neighbours = if sweep.is_multiple_of(2) { &slot.above } else { &slot.below };
                (mean_x(slots, neighbours).unwrap_or(slot.x), index)
            };
            let mut keyed: Vec<(f64, usize)> = rows[row].iter().map(with_barycentre).collect();
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            rows[row] = keyed.into_iter().map(|(_, index)| index).collect();
            swap_adjacent(slots, &mut rows[row]);
            space_evenly(slots, &rows[row]);
        }
        let crossings = count_crossings(slots, rows);
        if crossings < min_crossings {
            min_crossings = crossings;
            best_rows = rows.clone();
        }
    }
    *rows = best_rows;
}

/// Spreads a row's slots evenly between 0 and 1, in their order.
fn space_evenly(slots: &mut [Slot], row: &[usize]) {
    for (position, &index) in row.iter().enumerate() {
        slots[index].x = (position as f64 + 0.5) / row.len() as f64;
    }
}

/// Swaps adjacent slots of a row wherever that removes crossings.
fn swap_adjacent(slots: &[Slot], row: &mut [usize]) {
    let inversions = |left: &[usize], right: &[usize]| -> usize {
        left.iter().map(|&a| right.iter().filter(|&&b| slots[a].x > slots[b].x).count()).sum()
    };
    let crossings = |left: usize, right: usize| {
        inversions(&slots[left].above, &slots[right].above)
            + inversions(&slots[left].below, &slots[right].below)
    };
    for position in (1..row.len()).chain((1..row.len()).rev()) {
        if crossings(row[position], row[position - 1]) < crossings(row[position - 1], row[position])
        {
            row.swap(position - 1, position);
        }
    }
}

fn mean_x(slots: &[Slot], indices: &[usize]) -> Option<f64> {
    if indices.is_empty() {
        return None;
    }
    Some(indices.iter().map(|&index| slots[index].x).sum::<f64>() / indices.len() as f64)
}

/// Counts the pairs of edges that cross between adjacent rows.
fn count_crossings(slots: &[Slot], rows: &[Vec<usize>]) -> usize {
    let mut count = 0;
    for row in rows {
        // An edge crosses each edge from an earlier slot whose lower end lies further right.
        let mut sorted_ends: Vec<f64> = Vec::new();
        let position = |ends: &[f64], to: usize| ends.partition_point(|&end| end <= slots[to].x);
        for &index in row {
            for &to in &slots[index].below {
                count += sorted_ends.len() - position(&sorted_ends, to);
            }
            for &to in &slots[index].below {
                sorted_ends.insert(position(&sorted_ends, to), slots[to].x);
            }
        }
    }
    count
}

/// Assigns horizontal positions that start at 0, and returns the component's width.
fn assign_x(slots: &mut [Slot], rows: &[Vec<usize>]) -> f64 {
    let indices = || rows.iter().flatten().copied();
    for index in indices() {
        slots[index].x = 0.0;
    }
    for sweep in 0..2 * SWEEPS {
        for row in sweep_order(rows.len(), sweep) {
            align_row(slots, &rows[row]);
        }
    }
    let left = indices()
        .map(|index| slots[index].x - slots[index].size.width / 2.0)
        .fold(f64::MAX, f64::min);
    for index in indices() {
        slots[index].x -= left;
    }
    indices().map(|index| slots[index].x + slots[index].size.width / 2.0).fold(0.0, f64::max)
}

/// Consecutive slots of a row that are packed tightly and move together.
struct Pool {
    /// How far the slots lie to the right of their places in a tightly packed row.
    shift: f64,
    /// How strongly the slots are pulled towards their neighbours, in total.
    weight: f64,
    /// The number of slots.
    slots: usize,
}

/// Moves each slot of a row as close to the mean of its neighbours as the row's order and gaps
/// allow.
///
/// Each position is the slot's offset in a tightly packed row plus a shift, and the shifts must not
/// decrease along the row. That is an isotonic regression, solved by pooling adjacent violators.
fn align_row(slots: &mut [Slot], row: &[usize]) {
    let mut offsets = vec![0.0; row.len()];
    let mut pools: Vec<Pool> = Vec::new();
    for (position, &index) in row.iter().enumerate() {
        let slot = &slots[index];
        let width = slot.size.width;
        if position > 0 {
            let previous_width = slots[row[position - 1]].size.width;
            let gap = if width.min(previous_width) > 0.0 { BOX_GAP } else { EDGE_GAP };
            offsets[position] = offsets[position - 1] + (width + previous_width) / 2.0 + gap;
        }
        let neighbours = [&slot.above[..], &slot.below].concat();
        // Dummies count double, which keeps long edges straight.
        let weight = neighbours.len().max(1) as f64 * if width > 0.0 { 1.0 } else { 2.0 };
        let shift = mean_x(slots, &neighbours).unwrap_or(0.0) - offsets[position];
        let mut pool = Pool { shift, weight, slots: 1 };
        while let Some(previous) = pools.pop_if(|previous| previous.shift > pool.shift) {
            let weight = previous.weight + pool.weight;
            let shift = (previous.shift * previous.weight + pool.shift * pool.weight) / weight;
            pool = Pool { shift, weight, slots: previous.slots + pool.slots };
        }
        pools.push(pool);
    }
    let shifts = pools.iter().flat_map(|pool| std::iter::repeat_n(pool.shift, pool.slots));
    for ((&index, shift), offset) in row.iter().zip(shifts).zip(offsets) {
        slots[index].x = shift + offset;
    }
}
