//! What a result says of a composed problem.

use deepmate_board::Move;
use deepmate_model::analysis::Analysis;
use serde::{Serialize, Serializer, ser::SerializeMap};

use crate::solution::{Json, uci_line};

#[derive(Clone, Copy)]
pub struct Analysed<'a> {
    pub analysis: &'a Analysis,
    /// Whether the composer's test was asked for.
    pub has_tree: bool,
}

impl<'a> Analysed<'a> {
    /// The analysis, unless it is of a direct mate.
    pub(super) fn stipulated(self) -> Option<&'a Analysis> {
        Some(self.analysis).filter(|analysis| !analysis.stipulation.is_direct_mate())
    }

    /// Every solution in one text, with commas between them.
    pub(super) fn solutions(
        self,
        notation: fn(&Analysis, &[Move]) -> Vec<String>,
    ) -> Option<String> {
        let analysis = self.stipulated()?;
        let lines =
            analysis.solutions().into_iter().map(|line| notation(analysis, &line).join(" "));
        Some(lines.collect::<Vec<_>>().join(", "))
    }

    /// For EPD and PGN: the stipulation, the solutions, whether they are all, and the soundness.
    pub(super) fn fields(self) -> [Option<String>; 4] {
        [
            self.stipulated().map(|analysis| analysis.stipulation.to_string()),
            self.solutions(uci_line).filter(|solutions| !solutions.is_empty()),
            self.stipulated().map(|analysis| analysis.complete.to_string()),
            Some(self.analysis.soundness().name().into()),
        ]
    }
}

impl Serialize for Analysed<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(None)?;
        if let Some(analysis) = self.stipulated() {
            let uci = |lines: &[Vec<Move>]| {
                lines.iter().map(|it| uci_line(analysis, it)).collect::<Vec<_>>()
            };
            object.serialize_entry("stip", &analysis.stipulation.to_string())?;
            object.serialize_entry("solutions", &uci(&analysis.solutions()))?;
            object.serialize_entry("complete", &analysis.complete)?;
            object.serialize_entry("short", &analysis.short())?;
            if !analysis.set_lines.is_empty() {
                object.serialize_entry("set_play", &uci(&analysis.set_lines))?;
            }
        }
        object.serialize_entry("soundness", self.analysis.soundness().name())?;
        if self.has_tree {
            object.serialize_entry("composer", &Json(self.analysis))?;
        }
        object.end()
    }
}
