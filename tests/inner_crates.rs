//! A program that was written against the first release's crates, before there was one library.
//! It must keep compiling as it is.

use deepmate_board::{Board, Color, Rules};
use deepmate_formats::{certificate, input::Reader};
use deepmate_model::{Answer, Goal, Problem, Verdict};
use deepmate_search::{Control, STACK_BYTES, Solver, Unlimited};

struct Budget(u64);

impl Control for Budget {
    fn should_stop(&self, nodes: u64) -> bool {
        nodes > self.0
    }

    fn report(&self, _: &Answer) {}
}

fn program() -> Result<(), Box<dyn std::error::Error>> {
    let file = "kbK5/pp6/1P6/8/8/8/8/R7 w - - dm 2;\n";
    let record = Reader::new(file.as_bytes(), Default::default())?.next().ok_or("no record")??;
    let game = record.puzzle(Board::Standard, None)?.game;
    let problem = Problem {
        game,
        rules: Rules::Problem,
        limit: Some(2),
        goal: Goal::AllKeys,
        first_moves: Vec::new(),
    };
    let solver = Solver::new(16, 1)?;
    let answer = solver.solve(&problem, &Budget(1_000_000));
    let mate = match answer.verdict {
        Verdict::Mate => answer.mate(),
        Verdict::Mated | Verdict::NoMate | Verdict::Unknown | Verdict::GameOver(_) => None,
    };
    assert_eq!((mate, answer.keys.len()), (Some(2), 1));
    assert_eq!(problem.game.position().san(answer.keys[0].first), "Ra6");

    let strategy = solver.strategy(&problem.root(Color::White), 2, &Unlimited).ok_or("stopped")?;
    let proof = certificate::write(&problem, Color::White, &strategy)?;
    assert_eq!(deepmate_proof::verify(proof.as_bytes())?.claim.within, 2);
    Ok(())
}

#[test]
fn a_program_of_the_first_release_compiles_and_runs() {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    thread.spawn(|| program().unwrap()).unwrap().join().unwrap();
}

#[test]
fn a_solver_may_be_used_inside_catch_unwind() {
    let solver = deepmate_search::Solver::new(1, 1).unwrap();
    let start = deepmate_board::Position::initial();
    let problem = deepmate_model::Problem::new(start, deepmate_board::Rules::Problem);
    let solve = || solver.solve(&problem, &deepmate_search::NodeLimit(1000)).mate();
    assert_eq!(std::panic::catch_unwind(solve).unwrap(), None);

    fn is_unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    is_unwind_safe::<deepmate_play::Engine>();
}
