Feature: Agreement between LLM annotators

  @description @source:2.3
  Scenario: D2 The replies as marks, one for each coder, trace and cell
    Given the table "frame readings"
    And each row is repeated for each row of the table "numbered cells"
    And the column "marked" is contains(vector, cell)
    And it is kept as the table "all marks"
    And only rows where stratum != "contrast"
    And it is kept as the table "marks"

  @gate @source:6
  Scenario: G7 Every admitted coder ran once over the whole frame, and no other did
    Given the table "panel"
    When "coders" is computed as count()
    And the table "marks"
    And one row per "coder", "trace" and "cell"
    And it is joined to the table "panel" on "coder"
    And "traces" is computed as distinct(trace)
    Then it passes if traces == 24 and count() == coders * traces * 14
    And it fails otherwise

  @gate @source:6
  Scenario: G8 No coder misses more than 20% of the frame
    Given the table "marks"
    And for each "coder"
    When "missed" is computed as mean(missing(marked))
    Then it is flagged as "underpowered" if any(missed > 0.20)
    And it passes otherwise

  @gate @source:6
  Scenario: G9 The substrate audit
    Given the table "marks"
    And traces with the same block of "marked" are judged against the marginals of each cell
    When "duplicated" is computed as distinct(trace) - distinct(content)
    And "colliding" is computed as distinct(trace, where=sharing > 1)
    And "copied" is computed as distinct(trace, where=chance < 0.05)
    And for each "coder"
    And "vectors" is computed as distinct(vector, where=not missing(vector))
    Then it fails as "duplicated content" if duplicated > 0
    And it fails as "copied labels" if copied > 0
    And it is flagged as "constant coders" if any(vectors == 1)
    And it passes otherwise

  @description @source:2.2,B3
  Scenario: D3 Both instruments, for the subset and the coders admitted under both
    Given the table "per-cell panel"
    When "coders" is computed as count()
    And the table "marks"
    And it is joined to the table "per-cell panel" on "coder"
      | match rate | 0 |
    And only rows where in_subset and not missing(in_both)
    And the column "instrument" is "free-form"
    And it is kept as the table "subset marks"
    And the table "cell marks"
    And the column "instrument" is "per-cell"
    And for each "coder"
    And "missed" is computed as mean(missing(marked))
    And the rows of the table "subset marks" are added
    And it is kept as the table "both instruments"

  @hypothesis @source:5,B1
  Scenario: B1 Admitted coders agree, with a pooled alpha of at least 0.40
    Given the table "marks"
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And 2000 bootstrap draws of "trace" with seed 20260810
    When "statistic" is the Krippendorff alpha
      | level | nominal |
    And for each "cell"
    And "alpha" is the Krippendorff alpha
      | level | nominal |
    And over all rows
    And "mean_per_cell" is computed as mean(alpha, where=not missing(alpha))
    Then it is underpowered if any(G8.missed > 0.20)
    And it is ambiguous if statistic.low < 0.40 <= statistic.high
    And it is refuted if statistic < 0.40
    And it is confirmed otherwise

  @hypothesis @source:B2
  Scenario: B2 Agreement is a family effect, and not Alibaba's alone
    Given the table "marks"
    And it is joined to the table "panel" on "coder"
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And 2000 bootstrap draws of "trace" with seed 20260810
    And for each pair of "coder"
    When "alpha" is the Krippendorff alpha
      | level | nominal |
    And over all rows
    And "between" is computed as mean(alpha, where=family_a != family_b)
    And "statistic" is computed as mean(alpha, where=family_a == family_b) - between
    And "within" is computed as mean(alpha, where=family_a == family_b, by=family_a)
    And "clearing" is computed as count(where=coalesce(within - between >= 0.15, false))
    And "alibaba_only" is computed as clearing == 1 and any(family_a == "Alibaba" and coalesce(within - between >= 0.15, false))
    Then it is underpowered if any(G8.missed > 0.20)
    And it is ambiguous as "under-determined" if any(F0.unavailable) or missing(statistic)
    And it is ambiguous if statistic.low < 0.05 <= statistic.high
    And it is refuted if statistic < 0.05
    And it is refuted as "an Alibaba effect" if alibaba_only
    And it is confirmed if statistic >= 0.15 and clearing >= 2
    And it is ambiguous otherwise

  @hypothesis @source:B3
  Scenario: B3 The two instruments give alphas within 0.15 of each other
    Given the table "both instruments"
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And 2000 bootstrap draws of "trace" with seed 20260810
    And for each "instrument"
    When "alpha" is the Krippendorff alpha
      | level | nominal |
    And over all rows
    And "statistic" is computed as mean(alpha, where=instrument == "free-form") - mean(alpha, where=instrument == "per-cell")
    Then it is underpowered if D3.coders < 3 or any(G8.missed > 0.20) or any(D3.missed > 0.20)
    And it is ambiguous if statistic.low <= 0.15 < statistic.high
    And it is ambiguous if statistic.low < -0.15 <= statistic.high
    And it is refuted if abs(statistic) > 0.15
    And it is confirmed otherwise

  @exclusion @source:B4
  Scenario: X2 A coder that marks under 5% or over 60% of cells is left out of B4's mean
    Given the table "marks"
    And for each "coder"
    When "marking_rate" is computed as mean(marked, where=not missing(marked))
    And the table "panel"
    And over all rows
    And the column "in_range" is true
    And it is kept as the table "concordance panel"
    And rows where missing(marking_rate) or not 0.05 <= marking_rate <= 0.60 are excluded as "marking rate"

  @hypothesis @source:B4
  Scenario: B4 Coders agree with each other more than with the published labels
    Given the table "marks"
    And it is joined to the table "labels" on "trace" and "cell"
    And it is joined to the table "concordance panel" on "coder"
      | match rate | 0 |
    And the column "counted" is not missing(in_range)
    And the outcome "marked" and "published"
    And 2000 bootstrap draws of "trace" with seed 20260810
    And for each "coder"
    When "concordance" is the Krippendorff alpha
      | level | nominal |
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And over all rows
    And "pooled" is the Krippendorff alpha
      | level | nominal |
    And "statistic" is computed as pooled - mean(concordance, where=counted)
    Then it is underpowered if any(G8.missed > 0.20)
    And it is underpowered as "no coder is in range" if not any(0.05 <= X2.marking_rate <= 0.60)
    And it is ambiguous if statistic.low <= 0.05 < statistic.high
    And it is refuted if statistic <= 0.05
    And it is confirmed if statistic >= 0.15
    And it is ambiguous otherwise

  @hypothesis @source:B5
  Scenario: B5 Agreement is uneven, with an interquartile range over the cells above 0.30
    Given the table "marks"
    And the outcome "marked"
    And ratings of "trace" by "coder"
    And 2000 bootstrap draws of "trace" with seed 20260810
    And for each "cell"
    When "alpha" is the Krippendorff alpha
      | level | nominal |
    And over all rows
    And "undefined_cells" is computed as count(where=missing(alpha))
    And "statistic" is computed as iqr(alpha, where=not missing(alpha), type=6)
    Then it is underpowered if any(G8.missed > 0.20)
    And it is ambiguous if statistic.low <= 0.30 < statistic.high
    And it is refuted if statistic <= 0.30
    And it is confirmed otherwise

  @description @secondary @source:5.1
  Scenario: D4 Length (S1 against S2) and system (S2 against S3)
    Given the table "marks"
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And 2000 bootstrap draws of "trace" within "stratum" with seed 20260810
    And for each "stratum"
    When "alpha" is the Krippendorff alpha
      | level | nominal |
    And over all rows
    And "length_contrast" is computed as alpha["S1"] - alpha["S2"]
    And "system_contrast" is computed as alpha["S2"] - alpha["S3"]

  @description @secondary @source:5.1,3.3
  Scenario: D5 B4 again, with the six traces whose labels are replicated
    Given the table "all marks"
    And it is joined to the table "labels" on "trace" and "cell"
    And it is joined to the table "concordance panel" on "coder"
      | match rate | 0 |
    And the column "counted" is not missing(in_range)
    And the outcome "marked" and "published"
    And 2000 bootstrap draws of "trace" with seed 20260810
    And for each "coder"
    When "concordance" is the Krippendorff alpha
      | level | nominal |
    And the outcome "marked"
    And ratings of "trace" and "cell" by "coder"
    And over all rows
    And "pooled" is the Krippendorff alpha
      | level | nominal |
    And "statistic" is computed as pooled - mean(concordance, where=counted)
