//! The arithmetic between scroll positions and the rows of a long table, which are all of one height.

use std::ops::Range;

/// A row of one line. It matches `--row` in `base.css`.
pub(crate) const ROW_PX: f64 = 28.0;
/// Browsers cap an element's height, so past this a pixel of scrolling moves more than a pixel of rows.
const MAX_SCROLL_PX: f64 = 8_000_000.0;
const SPARE_ROWS: usize = 8;

/// In its methods, `top` is the first row in sight, with the part of it that is scrolled past.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Scale {
    pub count: usize,
    pub row_px: f64,
    pub sight_px: f64,
}

impl Scale {
    pub(crate) fn in_sight(self) -> f64 {
        self.sight_px / self.row_px
    }

    fn height(self) -> f64 {
        (self.count as f64 * self.row_px).min(MAX_SCROLL_PX)
    }

    fn last_top(self) -> f64 {
        (self.count as f64 - self.in_sight()).max(0.0)
    }

    /// The height that the cap cuts off above a point, on a way whose ends are not stretched, so that spare rows fit.
    fn cut_above(self, px: f64, way_px: f64) -> f64 {
        let (cut, end) = (self.count as f64 * self.row_px - self.height(), (SPARE_ROWS + 1) as f64 * self.row_px);
        if cut > 0.0 { cut * ((px - end) / (way_px - 2.0 * end)).clamp(0.0, 1.0) } else { 0.0 }
    }

    pub(crate) fn row_at(self, scrolled: f64) -> f64 {
        (scrolled.max(0.0) + self.cut_above(scrolled, self.height() - self.sight_px)) / self.row_px
    }

    pub(crate) fn scrolled(self, top: f64) -> f64 {
        let px = top.min(self.last_top()) * self.row_px;
        px - self.cut_above(px, self.last_top() * self.row_px)
    }

    /// The nearest to `top` with all of the row in sight, or at least its start.
    pub(crate) fn top_that_shows(self, row: usize, top: f64) -> f64 {
        top.max(row as f64 + 1.0 - self.in_sight()).min(row as f64)
    }

    /// The rows to draw.
    pub(crate) fn window(self, top: f64) -> Range<usize> {
        let top = top.min(self.last_top());
        (top as usize).saturating_sub(SPARE_ROWS)..((top + self.in_sight()) as usize + SPARE_ROWS).min(self.count)
    }

    /// The empty heights above and below those rows.
    pub(crate) fn margins(self, top: f64) -> (f64, f64) {
        let window = self.window(top);
        let above = (self.scrolled(top) - (top.min(self.last_top()) - window.start as f64) * self.row_px).max(0.0);
        (above.round(), (self.height() - above - window.len() as f64 * self.row_px).max(0.0).round())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::test;

    #[test]
    fn the_last_of_a_million_rows_can_be_scrolled_to_whatever_their_height() {
        for row_px in [ROW_PX, 64.0] {
            let scale = Scale { count: 1_000_000, row_px, sight_px: 392.0 };
            assert_eq!((scale.window(0.0).start, scale.margins(0.0).0), (0, 0.0));
            let top = scale.row_at(MAX_SCROLL_PX - scale.sight_px);
            assert!((scale.top_that_shows(999_999, 0.0) - top).abs() < 0.01);
            let (window, (above, below)) = (scale.window(top), scale.margins(top));
            assert_eq!((window.end, above + window.len() as f64 * row_px, below), (1_000_000, MAX_SCROLL_PX, 0.0));
            for top in [0.5, 8.5, 20.5, 500_000.5, 999_970.5] {
                let drawn_at = scale.margins(top).0 + (top - scale.window(top).start as f64) * row_px;
                assert!((scale.row_at(drawn_at) - top).abs() < 0.1, "{top}");
            }
        }
    }
}
