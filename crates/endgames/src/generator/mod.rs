//! Retrograde analysis on bitmaps, one slice of pawns at a time.
//!
//! A capture or a pawn move, a *conversion*, leaves the slice for a place that is solved already.
//! So each position starts with the value of its best conversion (`conversions`), and then the
//! quiet moves (`quiet`) are worked backwards from the mates (`retrograde`).

mod conversions;
mod memory;
mod plane;
mod quiet;
mod retrograde;
mod row;
mod slice;
mod vector;

use std::sync::Arc;

use deepmate_board::Color;
use rayon::prelude::*;

use self::{conversions::Conversions, memory::Zeroed, plane::PlaneCodes, slice::Slice};
use crate::{
    file::{self, TableFile},
    layout::Layout,
    material::Material,
    progress::{BuildError, Meter},
    table::Table,
};

/// The parts of a table's time, for the progress bar.
const CONVERSIONS_SHARE: f64 = 0.2;
const WHITE_WINS_SHARE: f64 = 0.35;
const BLACK_WINS_SHARE: f64 = 0.15;
const ENCODING_SHARE: f64 = 0.3;

/// The bytes of a table's file, given the tables of the material's successors.
/// It runs on the threads of the current rayon pool.
pub(crate) fn generate(
    material: Material,
    successors: &[Arc<TableFile>],
    meter: &Meter,
) -> Result<Vec<u8>, BuildError> {
    let layout = Layout::new(material);
    let slice_planes = 2 * layout.side_rows() / 64;
    let mut codes = Zeroed::<PlaneCodes>::new(layout.slices.len() * slice_planes, material)?;
    let mut solved_planes = 0;
    let same_stage = |a: &_, b: &_| layout.steps_to_promote(a) == layout.steps_to_promote(b);
    for stage in layout.slices.chunk_by(same_stage) {
        // The next stage needs other parts of the sub-tables, so this one's are not kept.
        let sub_tables: Vec<_> = successors.iter().map(|f| Table::new(f.clone(), None)).collect();
        let (solved, rest) = codes.split_at_mut(solved_planes);
        let conversions = Conversions::new(&layout, solved, &sub_tables);
        (stage.par_iter().zip(rest.par_chunks_mut(slice_planes))).try_for_each(
            |(pawns, codes)| {
                let share = 1.0 / layout.slices.len() as f64;
                solve(&Slice::new(&layout, *pawns), &conversions, codes, meter, share)
            },
        )?;
        solved_planes += stage.len() * slice_planes;
    }
    file::encode(&layout, codes, meter, ENCODING_SHARE)
}

fn solve(
    slice: &Slice,
    conversions: &Conversions,
    codes: &mut [PlaneCodes],
    meter: &Meter,
    share: f64,
) -> Result<(), BuildError> {
    let (white, black) = codes.split_at_mut(slice.planes);
    let white_legal = conversions.start(slice, Color::White, white, meter)?;
    meter.advance(share * CONVERSIONS_SHARE / 2.0);
    let black_legal = conversions.start(slice, Color::Black, black, meter)?;
    meter.advance(share * CONVERSIONS_SHARE / 2.0);
    let (white_share, black_share) = (share * WHITE_WINS_SHARE, share * BLACK_WINS_SHARE);
    retrograde::find_wins(slice, Color::White, white_legal, [white, black], meter, white_share)?;
    retrograde::find_wins(slice, Color::Black, black_legal, [black, white], meter, black_share)
}
