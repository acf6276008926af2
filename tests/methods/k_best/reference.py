"""A scikit-learn reference implementation of the sweep, and a seeded test table."""

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler


def generate_table(row_count=200, column_count=6, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(row_count, column_count)) * rng.uniform(0.5, 3, column_count) + rng.normal(size=column_count)
    y = x[:, 1] - 0.7 * x[:, 2] + 0.3 * x[:, 1] * x[:, 2] + rng.normal(size=row_count)
    return pd.DataFrame(x, columns=[f"x{i}" for i in range(column_count)]).assign(y=y)


def get_split_arrays(study):
    view = study.complete
    return np.column_stack([view.get_variable(name).values for name in study.features]), view.response.values


def predict_reference(study, k, degree=2, alpha=0.1, standardize=True, fold=None, model=None):
    """Return the actual and predicted values on the held-out rows, or on one fold of the training rows."""
    x, y = get_split_arrays(study)
    folds = study.complete.get_folds(5, training_only=True)
    if standardize:
        x = StandardScaler().fit(x[folds >= 0]).transform(x)
    is_test = folds == (-1 if fold is None else fold)
    is_training = (folds >= 0) & ~is_test
    model = model or (Ridge(alpha) if alpha else LinearRegression(tol=1e-10))
    pipeline = make_pipeline(SelectKBest(f_regression, k=k), PolynomialFeatures(degree, include_bias=False), model)
    return y[is_test], pipeline.fit(x[is_training], y[is_training]).predict(x[is_test])


def compute_rmse(actual, predicted):
    return np.sqrt(np.mean((actual - predicted) ** 2))


def compute_cv_rmse(study, k, **options):
    folds = [predict_reference(study, k, fold=fold, **options) for fold in range(5)]
    return compute_rmse(*map(np.concatenate, zip(*folds, strict=True)))


class ScaledLeastSquares(Ridge):
    """Ridge by an orthogonal factorisation of equilibrated columns, which avoids squaring the condition number."""

    def fit(self, x, y):
        centered = x - x.mean(axis=0)
        stacked = np.vstack([centered, np.sqrt(self.alpha) * np.eye(x.shape[1])])
        norms = np.linalg.norm(stacked, axis=0)
        norms[norms == 0] = 1
        rhs = np.append(y - y.mean(), np.zeros(x.shape[1]))
        self.coef_ = np.linalg.lstsq(stacked / norms, rhs, rcond=1e-13)[0] / norms
        self.intercept_ = y.mean() - x.mean(axis=0) @ self.coef_
        return self


def generate_class_table(row_count=400, column_count=5):
    """x1 marks the commonest class, and x2 separates the other two."""
    rng = np.random.default_rng(2)
    x, codes = rng.normal(size=(row_count, column_count)), rng.choice(3, row_count, p=[0.5, 0.25, 0.25])
    x[:, 1] += 3 * (codes == 0)
    x[:, 2] += np.array([0, -1.5, 1.5])[codes]
    return pd.DataFrame(x).add_prefix("x").assign(y=np.array(list("abc"))[codes])


def generate_count_table(row_count=400, column_count=5):
    rng = np.random.default_rng(3)
    x, exposures = rng.normal(size=(row_count, column_count)), rng.uniform(0.2, 8, row_count)
    counts = rng.poisson(exposures * np.exp(0.4 * x[:, 1] - 0.3 * x[:, 2]))
    return pd.DataFrame(x).add_prefix("x").assign(years=exposures, y=counts)
