"""Limits on work and memory. Work is counted, never timed, so the same input always gives the same result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ResourceLimits:
    """`_work` is in the units of `Model.work`, about a nanosecond, and `_seconds` comes from the k-best cost model.

    Cache keys omit the limits, so all calls on one table must use the same ones.
    """

    # The size to which an archive, a workbook or a Parquet file may expand.
    max_decompressed_bytes: int = 2**30

    max_stepwise_work: float = 8e10
    # Above this work per step, AIC and BIC refit only the candidates with the best score or Wald statistics.
    max_refit_work: float = 1.5e8
    # For indicator columns, beyond the memory of the variables themselves.
    max_indicator_bytes: int = 2**30
    # Rows × coefficients held at once; a larger model takes several passes over the rows.
    max_robust_cells: int = 25_000_000

    max_subset_work: float = 3e10
    # Above this size of its queue, the branch and bound goes depth-first.
    max_subset_bytes: int = 2**27

    max_sweep_seconds: float = 60
    max_sweep_bytes: int = 2**30

    # Rows × columns × classes. The scale "class_minmax" sorts once per class.
    max_separation_cells: float = 2e10
    max_class_minmax_cells: float = 2e9
    # In values sorted.
    max_derived_work: float = 3e9

    # For one method on one training set; a comparison has six.
    max_fold_work: float = 2e9
    max_fold_glm_work: float = 8e8
    # With fewer rows than terms, the limit is on terms × rows.
    max_comparison_terms: int = 2_000
    # Above these, rows are sampled. At 25,000 rows, a gain of 0.001 in R² still has a χ² of 25.
    max_comparison_rows: int = 25_000
    max_nonlinear_rows: int = 50_000
    max_sample_cells: float = 2_500_000
    max_stability_work: float = 3e10
    max_permutation_work: float = 2e10
    # Entries of all block factors together.
    max_block_cells: int = 2**25
