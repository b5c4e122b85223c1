from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, final

from ._options import Path, Position, Time
from ._repair import RepairFields

__all__ = ["VERSION", "Answer", "Engine", "Stream", "main", "verify"]

VERSION: str

@final
class Answer:
    def field(self, name: str) -> object: ...
    def proof(self, time: Time) -> str: ...
    def tree(self, time: Time, pieces: str) -> dict[str, Any]: ...

@final
class Stream:
    def __iter__(self) -> Stream: ...
    def __next__(self) -> Any: ...
    def close(self) -> None: ...

@final
class Engine:
    @staticmethod
    def solver(threads: int | None, hash_mb: int | None, tables: Path | None, is_repeatable: bool) -> Engine: ...
    @staticmethod
    def cluster(url: str, token: str | None, trusted: bytes | None) -> Engine: ...
    def submit(self, positions: Iterable[Position], options: Mapping[str, object], time: Time) -> list[int]: ...
    def results(self, job: int) -> list[Answer | Exception]: ...
    def manage(self, action: str, job: int) -> str: ...
    def solve(
        self,
        position: Position,
        options: Mapping[str, object],
        time: Time,
        nodes: int | None,
        progress: Callable[[Answer | None, int, float], object] | None,
    ) -> Answer: ...
    def solve_many(
        self,
        positions: Iterable[Position],
        options: Mapping[str, object],
        time: Time,
        nodes: int | None,
    ) -> Stream: ...
    def solve_file(
        self, path: Path, options: Mapping[str, object], time: Time, nodes: int | None
    ) -> Stream: ...
    def repair(
        self,
        position: Position,
        options: Mapping[str, object],
        time: Time,
        progress: Callable[[RepairFields], object] | None,
    ) -> RepairFields: ...
    def scan(
        self,
        path: Path,
        mate: int,
        puzzles: bool,
        time: Time,
        nodes: int | None,
        encoding: str | None,
        language: str | None,
    ) -> Stream: ...

def verify(proof: bytes) -> dict[str, Any]: ...
def main(arguments: list[str]) -> NoReturn: ...
