//! Popeye's keywords in its three languages, and how they may be cut short.

use crate::notation::Pieces;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    German,
    French,
}

/// Each entry has the English, the German and the French word. The English one names it.
pub type Vocabulary = [&'static str];

pub const BEGIN: &Vocabulary = &["BeginProblem AnfangProblem DebutProbleme"];
pub const ENDS: &Vocabulary =
    &["EndProblem EndeProblem FinProbleme", "NextProblem WeiteresProblem ASuivre"];
pub const TWINS: &Vocabulary = &["Twin Zwilling Jumeau", "ZeroPosition NullStellung ZeroPosition"];
pub const COMMANDS: &Vocabulary = &[
    "Remark Bemerkung Remarque",
    "SStipulation SForderung SEnonce",
    "Author Autor Auteur",
    "Origin Quelle Source",
    "Pieces Steine Pieces",
    "Condition Bedingung Condition",
    "Option Option Option",
    "Stipulation Forderung Enonce",
    "Protocol Protokoll Protocol",
    "Title Titel Titre",
    "LaTeX LaTeX LaTeX",
    "LaTeXPieces LaTeXSteine PiecesLaTeX",
    "Award Auszeichnung Prix",
    "InitialGameArray PartieAnfangsStellung PositionInitialePartie",
    "Forsyth Forsyth Forsyth",
];
pub const COLORS: &Vocabulary = &[
    "White Weiss Blanc",
    "Black Schwarz Noir",
    "Neutral Neutral Neutre",
    "TotalInvisible TotalUnsichtbar TotalInvisible",
];
pub const CHANGES: &Vocabulary = &[
    "move versetze deplacement",
    "exchange tausche echange",
    "stipulation Forderung enonce",
    "sstipulation SForderung senonce",
    "add hinzufuegen ajoute",
    "remove entferne ote",
    "continued ferner enplus",
    "rotate Drehung rotation",
    "condition Bedingung condition",
    "PolishType Farbwechsel CouleurEchange",
    "mirror Spiegelung miroir",
    "shift Verschiebung translation",
    "substitute ersetze remplace",
];
pub const OPTIONS: &Vocabulary = &[
    "Defence Widerlegung Defense",
    "SetPlay Satzspiel Apparent",
    "WhiteToPlay WeissBeginnt ApparentSeul",
    "Variations Varianten Variantes",
    "MoveNumbers Zugnummern Trace",
    "StartMoveNumber StartZugnummer Enroute",
    "NoWk OhneWk SansRB",
    "Duplex Duplex Duplex",
    "NoBk OhneSk SansRN",
    "Threat Drohung Menace",
    "NoThreat OhneDrohung SansMenace",
    "Try Verfuehrung Essais",
    "MaxSolutions MaxLoesungen MaxSolutions",
    "MaxFlightsquares MaxFluchtFelder MaxCasesFuites",
    "Search Suchen Search",
    "MultiSolutions MehrereLoesungen MultiSolutions",
    "NoSymmetry KeineSymmetrie NonSymetrique",
    "NonTrivial NichtTrivial NonTrivial",
    "KeepMatingPiece HalteMattsetzendenStein RetiensPieceMatante",
    "EnPassant EnPassant EnPassant",
    "NoBoard OhneBrett SansEchiquier",
    "NoShortVariations OhneKurzVarianten SansVariantesCourtes",
    "HalfDuplex HalbDuplex DemiDuplex",
    "PostKeyPlay NachSchluessel ApresCle",
    "Intelligent Intelligent Intelligent",
    "MaxTime MaxZeit MaxTemps",
    "NoCastling KeineRochade SansRoquer",
    "Quodlibet Quodlibet Quodlibet",
    "StopOnShortSolutions StopNachKurzloesungen FinApresSolutionsCourtes",
    "Beep Pieps Bip",
    "SuppressGrid OhneGitter SansGrille",
    "WriteGrid ZeichneGitter AjouteGrille",
    "CastlingMutuallyExclusive RochadenGegenseitigAusschliessend RoquesMutuellementExclusifs",
    "GoalIsEnd ZielIstEnde ButEstFin",
    "NullMoves NullZuege CoupsVides",
    "UpToMoveNumber BisZugnummer JusquAuCoup",
    "TrivialTriesAvoid TrivialeFehlversucheUnterdruecken TrivialEssaiSupprimer",
    "MatesIn1 MattsIn1 MatsEn1",
];

impl Language {
    /// The language whose `BeginProblem` a word is.
    pub fn begun_by(word: &str) -> Option<Language> {
        let mut all = [Language::English, Language::German, Language::French].into_iter();
        all.find(|language| word.len() >= 3 && language.has(BEGIN, word))
    }

    pub fn letters(self) -> Pieces {
        match self {
            Language::English => Pieces::S,
            Language::German => Pieces::German,
            Language::French => Pieces::French,
        }
    }

    fn spelling(self, entry: &'static str) -> &'static str {
        entry.split(' ').nth(self as usize).unwrap_or(entry)
    }

    /// The word in this language for the entry of this name.
    pub fn translate(self, table: &Vocabulary, name: &'static str) -> &'static str {
        let entry = table.iter().find(|entry| Language::English.spelling(entry) == name);
        entry.map_or(name, |entry| self.spelling(entry))
    }

    /// The name of the entry that a word is, or is the start of.
    pub fn find(self, table: &Vocabulary, word: &str) -> Result<Option<&'static str>, String> {
        let starts = |entry: &&'static str| {
            let start = self.spelling(entry).get(..word.len());
            !word.is_empty() && start.is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        let mut found = table.iter().copied().filter(starts);
        match (found.next(), found.next()) {
            (Some(first), Some(second)) if self.spelling(first).len() > word.len() => {
                Err(format!("{word} may be {} or {}", self.spelling(first), self.spelling(second)))
            }
            (first, _) => Ok(first.map(|entry| Language::English.spelling(entry))),
        }
    }

    pub fn has(self, table: &Vocabulary, word: &str) -> bool {
        matches!(self.find(table, word), Ok(Some(_)))
    }
}
