"""The best formulas of a search so far, scored on all of its rows."""

from collections.abc import Sequence

from semdeap.jit.arrays import Array
from semdeap.objectives.noise import NoiseModel
from semdeap.search.regression.selection.description_length import (
    DescriptionLengthScorer,
    ScoredFormula,
    select_best_model,
)


class IncumbentTracker:
    """Keeps the formula with the minimum description length under each noise model of `scorer`.

    Args:
        initial_formulas: At least one formula.

    Attributes:
        best_by_noise: The best formula under each noise model.
        incumbent: The best of those.
    """

    incumbent: ScoredFormula

    def __init__(self, scorer: DescriptionLengthScorer, initial_formulas: Sequence[Array]) -> None:
        self.best_by_noise: dict[NoiseModel, ScoredFormula] = {}
        self._scorer = scorer
        self._config = scorer.config.scheduler
        self._scored_keys: set[bytes] = set()
        self.score_candidates(initial_formulas)

    @property
    def best_formulas(self) -> list[Array]:
        """The formulas of `best_by_noise`."""
        return [scored.formula for scored in self.best_by_noise.values()]

    @property
    def is_solved(self) -> bool:
        """Whether the incumbent is exact on every row, without outliers."""
        noise_fit = self.incumbent.noise_fit
        return noise_fit.is_exact and bool(noise_fit.weights.all())

    def score_candidates(self, formulas: Sequence[Array]) -> None:
        """Rank those `formulas` that are new, fit the best under every noise model, and update the incumbent."""
        formulas_by_key = {formula.tobytes(): formula for formula in formulas}
        new_formulas = [formula for key, formula in formulas_by_key.items() if key not in self._scored_keys]
        self._scored_keys.update(formulas_by_key)
        margin = self._config.skip_margin + self._config.skip_margin_per_row * self._scorer.data.row_count
        for candidate in self._scorer.rank_formulas(new_formulas)[: self._config.fitted_candidate_count]:
            if self.best_by_noise and candidate.description_length > self.incumbent.description_length + margin:
                break
            for noise in self._scorer.noise_models:
                fitted = self._scorer.fit_and_score(candidate.formula, noise)
                best = self.best_by_noise.get(noise)
                if best is None or fitted.description_length < best.description_length:
                    self.best_by_noise[noise] = fitted
            self.incumbent = select_best_model(self.best_by_noise.values(), self._scorer)

    def score_front(self, front: Sequence[Array]) -> None:
        """Score the first formulas of a subpopulation's `front`, which is sorted by description length."""
        self.score_candidates(front[: self._config.scored_front_count])
