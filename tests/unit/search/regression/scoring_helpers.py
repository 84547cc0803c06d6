"""A scorer under ordinary least squares, for formulas over the inputs a, b and c."""

import numpy as np

from semdeap.objectives.noise import GaussianNoise
from semdeap.search.regression.dataset import Dataset
from semdeap.search.regression.selection.description_length import DescriptionLengthScorer
from unit.search.regression.formula_helpers import FUNCTION_SET, X, parse_text


def create_dataset(X, y, weights=None):
    return Dataset(X, y, np.ones(len(y)) if weights is None else weights, np.arange(len(y)))


def create_scorer(y, X=X):
    return DescriptionLengthScorer(FUNCTION_SET, create_dataset(X, y), [GaussianNoise()])


def fit_text(scorer, text):
    return scorer.fit_and_score(parse_text(text), GaussianNoise())
