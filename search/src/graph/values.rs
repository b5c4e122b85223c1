//! What a vertex's edges say of its mate and of its cost.

use deepmate_board::FIFTY_MOVES;
use deepmate_model::Distance;

use super::{
    store::{Edge, Graph, Mate, Vertex, VertexId},
    variant::Variant,
};
use crate::{
    cost::{Cost, HOPELESS, exp, log, open, scaled},
    settings::Settings,
};

#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub settings: &'a Settings,
    pub variant: &'a Variant,
    pub game_rules: bool,
    /// The longest mate from the root that is still of use.
    pub limit: Distance,
}

impl Values<'_> {
    /// Whether the mate holds with the fifty-move counter at `counter`.
    #[inline(always)]
    pub fn holds(game_rules: bool, mate: Mate, counter: u8) -> bool {
        mate.is_proven() && !(game_rules && counter.saturating_add(mate.rise) >= FIFTY_MOVES)
    }

    #[inline(always)]
    fn mate_through(&self, graph: &Graph, edge: Edge, attacks: bool) -> Mate {
        let (below, _) = graph.beyond(edge);
        let rise = if edge.resets() { 0 } else { below.rise.saturating_add(1) };
        let mate = Mate::new(below.within().saturating_add(attacks.into()), rise);
        let holds = |mate| Values::holds(self.game_rules, mate, 0);
        if holds(below) && holds(mate) { mate } else { Mate::NONE }
    }

    /// Gives the vertex the mate that its edges prove, and says whether that is news.
    #[inline(always)]
    pub fn improve_mate(&self, graph: &mut Graph, id: VertexId) -> bool {
        let Vertex { attacks, closed, mate: old, .. } = graph[id];
        let (mut mate, mut best) = (old, None);
        if attacks {
            for &edge in graph.edges(id) {
                let through = self.mate_through(graph, edge, true);
                if through < mate {
                    (mate, best) = (through, edge.m());
                }
            }
        } else if !graph.edges(id).is_empty() {
            mate = Mate::of_length(closed.into(), false);
            for &edge in graph.edges(id) {
                let through = self.mate_through(graph, edge, false);
                if !through.is_proven() {
                    return false;
                }
                mate = Mate::new(mate.within().max(through.within()), mate.rise.max(through.rise));
            }
        }
        if mate < old {
            (graph[id].mate, graph[id].best) = (mate, best);
        }
        mate < old
    }

    /// Whether anything that is found below the vertex could matter.
    #[inline(always)]
    pub fn is_open(vertex: &Vertex) -> bool {
        !vertex.is_exact() && vertex.at_least().max(1) <= vertex.wanted().into()
    }

    /// What it costs to improve an attacker's vertex through an edge with this mate and cost.
    #[inline(always)]
    pub fn attack_cost(&self, vertex: &Vertex, (mate, cost): (Mate, Cost)) -> Cost {
        let extra = if !vertex.mate.is_proven() {
            0
        } else if mate.is_proven() {
            let excess = i32::from(mate.within()) + 1 - i32::from(vertex.mate.within());
            self.settings.graph_excess * excess.max(0)
        } else {
            self.settings.graph_novelty
        };
        if cost == HOPELESS { HOPELESS } else { open(cost + extra) }
    }

    /// Whether a defender's vertex cannot improve unless the position with this mate does.
    #[inline(always)]
    pub fn is_critical(vertex: &Vertex, mate: Mate) -> bool {
        mate.within() >= vertex.mate.within()
    }

    /// The attacker's cheapest edge; or the dearest critical defence, and a part of the others.
    #[inline(always)]
    pub fn cost(&self, graph: &Graph, id: VertexId) -> Cost {
        let vertex = &graph[id];
        if !Values::is_open(vertex) {
            return HOPELESS;
        }
        let below = graph.edges(id).iter().map(|&edge| graph.beyond(edge));
        if vertex.attacks {
            return below.map(|below| self.attack_cost(vertex, below)).min().unwrap_or(HOPELESS);
        }
        let critical = below.filter(|&(mate, _)| Values::is_critical(vertex, mate));
        let Some(dearest) = critical.clone().map(|(_, cost)| cost).max() else { return HOPELESS };
        if dearest == HOPELESS {
            return HOPELESS;
        }
        let shares = critical.map(|(_, cost)| exp(cost - dearest)).sum();
        open(dearest + scaled(log(shares), self.settings.graph_summing))
    }
}
