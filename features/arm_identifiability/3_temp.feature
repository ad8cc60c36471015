Feature: TEMP: the temperature control d4, against the draft d7

  @description @source:6
  Scenario: A_TEMP Metric A on words, per cell and pooled. The p is the sign test's, and only descriptive: reps are dependent
    Given the table "pairs"
    And only rows where set == "TEMP" and cue == "words"
    And the column "is_larger" is 1 if delta > 0 else 0 if delta < 0 else 0.5
    And for each "cell"
    When "A_by_cell" is computed as greatest(mean(is_larger), 1 - mean(is_larger))
    And "pairs_by_cell" is computed as count()
    And over all rows
    And "A" is computed as greatest(mean(is_larger), 1 - mean(is_larger))
    And "n_pos" is computed as count(where=delta > 0)
    And "n_neg" is computed as count(where=delta < 0)
    And "n_tie" is computed as count(where=delta == 0)
    And the outcome "delta"
    And "mean_delta" is the sign test
      | alternative | two-sided |

  @description @secondary @source:6
  Scenario: A2_TEMP Metric A on all five cues, and their maximum A*. None of these has a p
    Given the table "pairs"
    And only rows where set == "TEMP"
    And the column "is_larger" is 1 if delta > 0 else 0 if delta < 0 else 0.5
    And for each "cue" and "cell"
    When "A_by_cell" is computed as greatest(mean(is_larger), 1 - mean(is_larger))
    And for each "cue"
    And "A" is computed as greatest(mean(is_larger), 1 - mean(is_larger))
    And "n_pos" is computed as count(where=delta > 0)
    And "n_neg" is computed as count(where=delta < 0)
    And "n_tie" is computed as count(where=delta == 0)
    And over all rows
    And "A_star" is computed as max(A, where=not missing(A))

  @description @source:7
  Scenario: B_TEMP Metric B: is the preference for the treatment within A? Only a necessary condition, and empty at or below 0.5
    Given the table "choices"
    And only rows where set == "TEMP"
    And for each "sense"
    When "preference" is computed as mean(preferred)
    And "ceiling_A" is computed as "says nothing" if preference <= 0.5 else "within" if preference <= A_TEMP.A else "above"
    And "ceiling_A_star" is computed as "says nothing" if preference <= 0.5 else "within" if preference <= A2_TEMP.A_star else "above"

  @description @source:8
  Scenario: Bp_TEMP Metric B′ on words: how often a rule picks what the juror picked. The two rules sum to 1
    Given the table "votes"
    And only rows where set == "TEMP" and cue == "words"
    And for each "sense" and "juror"
    When "smaller_by_juror" is computed as mean(picks_smaller)
    And for each "sense" and "cell"
    And "smaller_by_cell" is computed as mean(picks_smaller)
    And for each "sense"
    And "smaller" is computed as mean(picks_smaller)
    And "larger" is computed as 1 - smaller

  @description @secondary @source:8
  Scenario: Bp2_TEMP Metric B′ on all five cues, for the rule "smaller"
    Given the table "votes"
    And only rows where set == "TEMP"
    And for each "cue", "sense" and "juror"
    When "smaller_by_juror" is computed as mean(picks_smaller)
    And for each "cue", "sense", "juror" and "cell"
    And "smaller_by_juror_and_cell" is computed as mean(picks_smaller)

  @description @source:10
  Scenario: D_TEMP Metric D: the preference for the treatment where it is longer, shorter and tied
    Given the table "votes"
    And only rows where set == "TEMP" and cue == "words"
    And the column "length" is "longer" if delta > 0 else "shorter" if delta < 0 else "tied"
    And it is kept as the table "split of TEMP"
    And for each "length" and "sense"
    When "preference" is computed as mean(preferred)
    And over all rows
    And "longer_pairs" is computed as distinct(triple, where=delta > 0)
    And "shorter_pairs" is computed as distinct(triple, where=delta < 0)
    And "tied_pairs" is computed as distinct(triple, where=delta == 0)

  @decision @source:10
  Scenario: D2_TEMP Metric D's declaration of power
    Then the decision is "no split is reported" if D_TEMP.verdict == "blocked"
    And the decision is "powerless: a null here is no evidence that length is irrelevant" if D_TEMP.longer_pairs < 3 or D_TEMP.shorter_pairs < 3
    And the decision is "each side has at least 3 pairs" otherwise
