//! The terms of one search, and what a vertex's edges say of its mate under them.

use deepmate_board::FIFTY_MOVES;
use deepmate_model::Distance;

use super::{
    edge::Edge,
    store::Graph,
    vertex::{Mate, VertexId},
};
use crate::{cost::scaled, settings::Settings};

/// The weights that change with each pass over the whole graph. Some problems need the narrowest
/// proof and others the surest, and two searches that take turns on one graph repeat no work.
#[derive(Clone, Copy)]
pub(super) struct Phase {
    pub summing: i32,
    pub easier: i32,
    pub excess: i32,
}

impl Phase {
    fn new(settings: &Settings, is_narrow: bool) -> Phase {
        let percent = 100 + if is_narrow { settings.graph_swing } else { -settings.graph_swing };
        Phase {
            summing: scaled(settings.graph_summing, percent),
            easier: scaled(settings.graph_easier, percent),
            excess: scaled(settings.graph_excess, percent),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub settings: &'a Settings,
    pub phase: Phase,
    pub game_rules: bool,
    /// The longest mate from the root that is still of use.
    pub limit: Distance,
}

impl<'a> Values<'a> {
    pub fn new(settings: &'a Settings, game_rules: bool, limit: Distance) -> Values<'a> {
        Values { settings, phase: Phase::new(settings, false), game_rules, limit }
    }

    pub fn in_phase(self, is_narrow: bool) -> Values<'a> {
        Values { phase: Phase::new(self.settings, is_narrow), ..self }
    }

    /// Whether the mate holds with the fifty-move counter at `counter`.
    #[inline(always)]
    pub fn holds(game_rules: bool, mate: Mate, counter: u8) -> bool {
        mate.is_proven() && !(game_rules && counter.saturating_add(mate.rise) >= FIFTY_MOVES)
    }

    #[inline(always)]
    fn mate_through(&self, graph: &Graph, edge: Edge, attacks: bool) -> Mate {
        let below = graph.beyond(edge).mate;
        let rise = if edge.resets() { 0 } else { below.rise.saturating_add(1) };
        let mate = Mate::new(below.within().saturating_add(attacks.into()), rise);
        let holds = |mate| Values::holds(self.game_rules, mate, 0);
        if holds(below) && holds(mate) { mate } else { Mate::NONE }
    }

    /// Gives the vertex the mate that its edges prove, and says whether that is news.
    #[inline(always)]
    pub fn improve_mate(&self, graph: &Graph, id: VertexId) -> bool {
        let vertex = &graph[id];
        let (mut mate, mut best) = (Mate::NONE, None);
        if vertex.attacks() {
            for edge in graph.edges(id) {
                let through = self.mate_through(graph, edge, true);
                if through < mate {
                    (mate, best) = (through, edge.m());
                }
            }
        } else if !graph.cells(id).is_empty() {
            // A defence that allows a mate in one has no edge.
            mate = Mate::of_length(vertex.at_least().min(1), false);
            for edge in graph.edges(id) {
                let through = self.mate_through(graph, edge, false);
                if !through.is_proven() {
                    return false;
                }
                mate = Mate::new(mate.within().max(through.within()), mate.rise.max(through.rise));
            }
        }
        vertex.improve(mate, best)
    }
}
