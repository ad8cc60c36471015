Feature: Predictions on the model pairs, and the constructed case

  @description @source:9
  Scenario: C Metric C, on constructed data: where A is 1, a constant preference leaves r undefined, and not 0
    This is arithmetic, and no evidence. The earlier length check, M5, flags a sense if |r| is 0.5 or more.

    Given the table "constructed" is
      | delta | constant | one_tie | graded |
      | -5    | 1        | 1       | 0.5    |
      | -10   | 1        | 1       | 0.5    |
      | -15   | 1        | 1       | 0.6    |
      | -20   | 1        | 1       | 0.6    |
      | -25   | 1        | 1       | 0.7    |
      | -30   | 1        | 0.5     | 0.7    |
      | -35   | 1        | 1       | 0.8    |
      | -40   | 1        | 1       | 0.8    |
      | -45   | 1        | 1       | 0.9    |
      | -50   | 1        | 1       | 0.9    |
      | -55   | 1        | 1       | 1      |
      | -60   | 1        | 1       | 1      |
    And the column "is_larger" is 1 if delta > 0 else 0 if delta < 0 else 0.5
    When "A" is computed as greatest(mean(is_larger), 1 - mean(is_larger))
    And the columns "constant", "one_tie" and "graded" are stacked as "preference" by "case"
    And the outcome "preference" and "delta"
    And for each "case"
    And "r" is the Pearson correlation
    And "M5_flags_it" is computed as abs(r) >= 0.5

  @hypothesis @source:11
  Scenario: P1 Word counts do not identify the arms of TEMP
    When "A_words" is computed as A_TEMP.A
    And "pairs" is computed as A_TEMP.n_pos + A_TEMP.n_neg + A_TEMP.n_tie
    Then it is confirmed if A_words < 0.75
    And it is refuted as "falsified" if A_words >= 0.75

  @hypothesis @post-hoc @source:11
  Scenario: P2 Characters identify the arms of MAIN too. A check of consistency, and never a met prediction
    Given the table "pairs"
    When "A_chars" is computed as only(A2_MAIN.A, where=cue == "chars")
    And "pairs" is computed as sum(A2_MAIN.n_pos + A2_MAIN.n_neg + A2_MAIN.n_tie, where=cue == "chars")
    Then it is confirmed as "consistent" if A_chars >= 0.75
    And it is refuted as "not consistent" otherwise

  @decision @post-hoc @source:11
  Scenario: P4 The downgrade rule for candidate 12. A decision, and so neither met nor unmet
    Then the decision is "confounded as well as inadmissible" if A_MAIN.A >= 0.76 and greatest(Bp_MAIN.smaller["naturalness"], Bp_MAIN.larger["naturalness"]) >= 0.65
    And the decision is "not recorded as confounded" otherwise

  @hypothesis @source:11
  Scenario: P5 The null: no cue identifies the arms of either set
    Given the table "pairs"
    When "highest" is computed as greatest(A2_MAIN.A_star, A2_TEMP.A_star)
    And "rates" is computed as count(where=count(by=(set, cue)) > 0)
    Then it is refuted as "the null is not reached" if highest >= 0.6
    And it is confirmed as "the null" if rates == 10
    And it is ambiguous as "a cue has no pair left" otherwise
